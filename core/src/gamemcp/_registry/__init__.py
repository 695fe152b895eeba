"""The tool registry: declaring tools, checking arguments, names, search and the listing."""
