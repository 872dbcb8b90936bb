"""A weighted sum of density models."""
