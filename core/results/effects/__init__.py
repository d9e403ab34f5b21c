"""A model's effects as tables, charts and sentences."""
