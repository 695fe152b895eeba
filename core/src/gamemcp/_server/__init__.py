"""MCP itself. This is the only package of the core that imports `mcp` when it is imported."""
