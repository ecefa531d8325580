"""Aggregates that run, and measure something else than they seem to."""
