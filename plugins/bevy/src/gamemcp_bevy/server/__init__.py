"""What runs in the server: the game, the link to the engine, and the tools that have work of their own to do."""
