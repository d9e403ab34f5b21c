"""From untyped cells to typed columns: how values are spelled, and what a column holds."""
