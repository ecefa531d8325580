"""Answers that the engine is free to choose."""
