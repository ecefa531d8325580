"""The semantic model, its importers, and suggested changes to it."""
