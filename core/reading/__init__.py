"""Files and DataFrames as sources of typed blocks."""
