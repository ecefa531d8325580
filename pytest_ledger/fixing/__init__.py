"""Sizing a row's defects, and mending them in the statement's text."""
