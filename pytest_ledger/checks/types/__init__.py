"""Values that are read as another type than they hold."""
