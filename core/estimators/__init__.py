"""Ways to find the coefficients."""
