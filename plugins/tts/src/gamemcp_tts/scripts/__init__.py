"""Scripts as text and as files: bundling, checking, comparing, and planning a change. Nothing here needs the game."""
