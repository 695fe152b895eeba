"""The game's side of GABP, for Python games. It needs only the standard library, so the folder can be copied."""

from ._server import GabpError, Server, image

__all__ = ["GabpError", "Server", "image"]
