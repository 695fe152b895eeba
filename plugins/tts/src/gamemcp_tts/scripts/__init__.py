"""The Lua and XML of the loaded game: reading, bundling, pulling and pushing."""
