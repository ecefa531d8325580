"""Whether a statement may run, runs, and fits its question."""
