"""A statement's joins, aggregates, filters and values. Nothing here touches a warehouse."""
