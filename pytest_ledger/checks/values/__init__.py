"""Whether the values that a statement names are in the data."""
