"""Statements, a model and a warehouse to row directories."""
