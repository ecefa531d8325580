"""Rows and values that are lost to a NULL."""
