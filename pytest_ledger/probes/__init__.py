"""Building probes, and the scheduler that merges, sends and shares them."""
