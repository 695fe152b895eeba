"""Tools for testing a plugin as its users meet it: through a real MCP client."""

from gamemcp.testing._checks import check_tools
from gamemcp.testing._client import Client, Reply, connect, spawn
from gamemcp.testing._fake_game import FakeGame

__all__ = ["Client", "FakeGame", "Reply", "check_tools", "connect", "spawn"]
