"""The clients that `gamemcp install` knows."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Clients start servers in the user's project, and without -P a file there could stand in for one of our imports.
SERVE_ARGUMENTS = ("-P", "-m", "gamemcp", "serve")
# What a game needs to open a window on Linux, and we to find the folders that the command line uses.
_DESKTOP_VARIABLES = [
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"),
]


@dataclass(frozen=True)
class Client:
    """Where a client lists its servers.

    Attributes:
        key: The table that holds its servers.
        project_file: Relative to a project, if the client reads one.
        fields: What an entry needs besides its command.
    """

    title: str
    key: str
    user_file: Callable[[], Path]
    project_file: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _applications() -> Path:
    platform: str = sys.platform
    if platform == "win32":
        return _folder("APPDATA", Path.home() / "AppData/Roaming")
    if platform == "darwin":
        return Path.home() / "Library/Application Support"
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def _claude_desktop() -> Path:
    # The Windows Store build is shown a private copy of the roaming folder.
    packages = _folder("LOCALAPPDATA", Path.home() / "AppData/Local") / "Packages"
    private = sorted(packages.glob("Claude_*/LocalCache/Roaming"))
    return (private[0] if private else _applications()) / "Claude/claude_desktop_config.json"


def _zed() -> Path:
    folders = {"win32": _applications() / "Zed", "darwin": Path.home() / ".config/zed"}
    return folders.get(sys.platform, _applications() / "zed") / "settings.json"


CLIENTS = {
    "claude-desktop": Client("Claude Desktop", "mcpServers", _claude_desktop),
    "claude-code": Client(
        "Claude Code",
        "mcpServers",
        lambda: _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
        ".mcp.json",
        {"type": "stdio"},
    ),
    "codex": Client(
        "Codex",
        "mcp_servers",
        lambda: _folder("CODEX_HOME", Path.home() / ".codex") / "config.toml",
        ".codex/config.toml",
        # Its default of 10 s is too short for a first start, when Python compiles and a virus scanner watches.
        # Unless the server is required, Codex starts without waiting for it. It passes on only the variables named.
        {"startup_timeout_sec": 60, "required": True, "env_vars": _DESKTOP_VARIABLES},
    ),
    "vscode": Client(
        "VS Code", "servers", lambda: _applications() / "Code/User/mcp.json", ".vscode/mcp.json", {"type": "stdio"}
    ),
    "zed": Client("Zed", "context_servers", _zed, ".zed/settings.json"),
    "cursor": Client("Cursor", "mcpServers", lambda: Path.home() / ".cursor/mcp.json", ".cursor/mcp.json"),
    "windsurf": Client("Windsurf", "mcpServers", lambda: Path.home() / ".codeium/windsurf/mcp_config.json"),
    "gemini": Client(
        "Gemini CLI", "mcpServers", lambda: Path.home() / ".gemini/settings.json", ".gemini/settings.json"
    ),
}
