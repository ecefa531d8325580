"""Window functions: their frames, their ties and their partitions."""
