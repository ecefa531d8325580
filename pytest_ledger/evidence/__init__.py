"""A run's files as pydantic models, and how they are read and written."""
