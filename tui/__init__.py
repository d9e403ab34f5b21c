"""The app and the batch commands."""
