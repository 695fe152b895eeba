"""Where an agent can stand, and how it gets from here to there. Call these with the world's lock held."""

from gamemcp_bevy.engine.geometry.navigation.grid import Grid, grid_of
from gamemcp_bevy.engine.geometry.navigation.routes import Route, find_path

__all__ = ["Grid", "Route", "find_path", "grid_of"]
