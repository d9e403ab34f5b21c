"""Terms as columns: the encoding that is learned from training rows and replayed on others."""
