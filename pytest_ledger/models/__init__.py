"""The model that a check uses: read from a file, or made from what the warehouse shows."""
