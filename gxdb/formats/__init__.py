"""Files and DataFrames to datasets, one format to a file."""
