"""Reaching the game: its External Editor API, and the gateway that shares it."""
