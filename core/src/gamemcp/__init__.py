"""The public API of game-mcp: what a game plugin imports.

`gamemcp.files`, `gamemcp.processes`, `gamemcp.sockets`, `gamemcp.steam` and `gamemcp.testing` are public too. Every
module whose name starts with an underscore is private.
"""

from gamemcp._base.errors import CauseClass, NextAction, ToolError, did_you_mean
from gamemcp._base.events import EventLog
from gamemcp._base.results import Media, Result, encode_json
from gamemcp._base.settings import Settings, UserPath
from gamemcp._base.tasks import in_daemon_thread
from gamemcp._base.version import __version__
from gamemcp._capabilities.grants import Capability
from gamemcp._capabilities.secrets import Secrets, looks_secret
from gamemcp._jobs.jobs import Job
from gamemcp._plugins.context import Context
from gamemcp._plugins.game import Check, Game, GameSource, Setup
from gamemcp._plugins.hooks import SettingOption, hookimpl
from gamemcp._plugins.host import Host
from gamemcp._plugins.launched.game import LaunchedGame
from gamemcp._plugins.launched.program import Program
from gamemcp._plugins.resources import Prompt, Resource
from gamemcp._plugins.served_tools import ServedTool
from gamemcp._plugins.server import Server
from gamemcp._registry.arguments import Arguments
from gamemcp._registry.tools import Tool, tool
from gamemcp._runtime.options import Options
from gamemcp._runtime.runtime import Runtime, open_runtime
from gamemcp._transport.bridge import Bridge
from gamemcp._transport.json_lines import Endpoint, JsonLinesBridge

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
    "ServedTool",
    "Server",
    "SettingOption",
    "Settings",
    "Setup",
    "Tool",
    "ToolError",
    "UserPath",
    "__version__",
    "did_you_mean",
    "encode_json",
    "hookimpl",
    "in_daemon_thread",
    "looks_secret",
    "open_runtime",
    "tool",
]
