"""dbt's artifacts as a model."""
