"""One module per engine, imported only when that engine is opened."""
