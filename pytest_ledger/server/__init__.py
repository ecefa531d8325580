"""`ledger mcp`: the checker as a server for coding agents."""
