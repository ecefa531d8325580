"""Source packages to cells, records and facts."""
