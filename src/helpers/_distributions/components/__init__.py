"""Gaussian components, and the parameters of n mixtures."""
