"""One writer for each format. They take tables, plots and documents, and know nothing of models."""
