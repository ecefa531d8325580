"""Set operations and arrays."""
