"""Reading statements from the files people keep them in."""
