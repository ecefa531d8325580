"""A dbt project's models as statements."""
