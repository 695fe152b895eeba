"""One module per family of things that are drawn. See `parts.drawable`."""
