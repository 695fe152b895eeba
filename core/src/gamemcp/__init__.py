"""The public API of game-mcp: what a game plugin imports.

`gamemcp.files`, `gamemcp.processes`, `gamemcp.sockets`, `gamemcp.steam` and `gamemcp.testing` are public too. Every
module whose name starts with an underscore is private.
"""

from gamemcp._arguments import Arguments
from gamemcp._bridge import Bridge
from gamemcp._context import Context
from gamemcp._errors import CauseClass, NextAction, ToolError, did_you_mean
from gamemcp._events import EventLog
from gamemcp._game import Capability, Check, Game, GameSource, Setup
from gamemcp._hooks import Prompt, Resource, SettingOption, hookimpl
from gamemcp._host import Host
from gamemcp._jobs import Job
from gamemcp._json_lines import Endpoint, JsonLinesBridge
from gamemcp._launched.game import LaunchedGame
from gamemcp._launched.program import Program
from gamemcp._results import Media, Result
from gamemcp._runtime import Options, Runtime, open_runtime
from gamemcp._secrets import Secrets, looks_secret
from gamemcp._settings import Settings, UserPath
from gamemcp._tools import Tool, tool
from gamemcp._version import __version__

__all__ = [
    "Arguments",
    "Bridge",
    "Capability",
    "CauseClass",
    "Check",
    "Context",
    "Endpoint",
    "EventLog",
    "Game",
    "GameSource",
    "Host",
    "Job",
    "JsonLinesBridge",
    "LaunchedGame",
    "Media",
    "NextAction",
    "Options",
    "Program",
    "Prompt",
    "Resource",
    "Result",
    "Runtime",
    "Secrets",
    "SettingOption",
    "Settings",
    "Setup",
    "Tool",
    "ToolError",
    "UserPath",
    "__version__",
    "did_you_mean",
    "hookimpl",
    "looks_secret",
    "open_runtime",
    "tool",
]
