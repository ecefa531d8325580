"""Whether an aggregate counts each row once, and suits its column."""
