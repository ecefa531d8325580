"""Graded runs, for people to read."""
