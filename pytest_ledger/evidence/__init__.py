"""A run's files as typed records, and how they are read and written."""
