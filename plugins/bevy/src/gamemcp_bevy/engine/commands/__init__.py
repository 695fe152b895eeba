"""One module per family of commands. See `registry.command`."""
