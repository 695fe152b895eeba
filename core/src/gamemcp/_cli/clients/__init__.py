"""MCP clients: where each keeps its list of servers, and how to edit that list."""
