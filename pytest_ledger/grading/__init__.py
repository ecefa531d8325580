"""Evidence to parts, and parts to findings."""
