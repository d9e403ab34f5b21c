"""Maximum likelihood: the one reweighting loop, and the models that it fits."""
