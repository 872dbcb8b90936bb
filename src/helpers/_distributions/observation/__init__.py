"""How a latent value is observed: supports, transforms and intervals."""
