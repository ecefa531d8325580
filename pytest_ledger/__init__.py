"""Take SQL apart, check each part against a semantic model and the data, and report it."""
