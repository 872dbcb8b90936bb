"""The standard Gaussian, roots and quadrature."""
