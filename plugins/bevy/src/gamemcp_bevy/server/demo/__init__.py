"""`gamemcp demo`: a castle, built through MCP."""
