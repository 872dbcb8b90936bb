"""Regression trees, which predict only the mean."""
