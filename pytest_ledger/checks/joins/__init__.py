"""Whether tables are joined on the right columns."""
