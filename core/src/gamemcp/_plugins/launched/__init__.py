"""A game that the server launches. `gamemcp.processes` is imported on first use, since it loads psutil."""
