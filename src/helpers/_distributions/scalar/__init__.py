"""What is asked of one target: quantiles, moments, scores and regions."""
