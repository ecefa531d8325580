"""An agami model tree as a model."""
