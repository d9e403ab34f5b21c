"""Build: from a response and some columns to a short, penalised formula that predicts well."""
