"""Whether a statement and the semantic model agree."""
