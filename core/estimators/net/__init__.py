"""The lasso, ridge and elastic net, with their path of lambdas."""
