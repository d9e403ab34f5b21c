"""What can be concluded from estimates: their covariance, coefficient tests and term tests."""
