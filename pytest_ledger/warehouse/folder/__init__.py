"""A folder of CSV and Parquet files, as tables."""
