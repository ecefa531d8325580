"""Dates, times and periods."""
