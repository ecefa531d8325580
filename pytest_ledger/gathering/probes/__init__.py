"""Planning probes, running each once, and writing down what they showed, one family a module."""
