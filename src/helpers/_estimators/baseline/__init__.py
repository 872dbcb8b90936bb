"""The Bayesian linear model under every estimator."""
