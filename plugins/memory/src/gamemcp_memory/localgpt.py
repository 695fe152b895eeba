"""Finds an existing LocalGPT's workspace and search provider."""

import os
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from gamemcp import ToolError

# LocalGPT writes this into its config on every platform, and takes it to mean "not set".
_DEFAULT_WORKSPACE = "~/.local/share/localgpt/workspace"
_CARRIED_OPTIONS = {
    "searxng": ("categories", "language", "time_range"),
    "brave": ("country", "freshness"),
    "tavily": ("search_depth", "include_answer"),
    "perplexity": (),
}


class _Config(BaseModel):
    workspace: str = Field(_DEFAULT_WORKSPACE, validation_alias=AliasPath("memory", "workspace"))
    search: dict[str, str | int | dict[str, str | bool | int]] = Field(
        {}, validation_alias=AliasPath("tools", "web_search")
    )


@dataclass(frozen=True)
class LocalGpt:
    """`search` holds our settings for its provider, and is empty if it has none."""

    config_file: Path
    workspace: Path
    search: dict[str, Any]


def find() -> LocalGpt | None:
    """Raises ToolError if its config is there but cannot be read."""
    legacy = Path.home() / ".localgpt"
    folders = (_folder("CONFIG", ".config"), legacy)
    file = next((path for folder in folders if (path := folder / "config.toml").is_file()), None)
    if file is None:
        return None
    try:
        config = _Config.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise ToolError("config_invalid", f"LocalGPT's {file} cannot be read: {error}", cause="config") from None
    default = (legacy if file.parent == legacy else _folder("DATA", ".local/share")) / "workspace"
    configured = _absolute(config.workspace) if config.workspace != _DEFAULT_WORKSPACE else None
    workspace = _absolute(os.environ.get("LOCALGPT_WORKSPACE", "")) or configured or default
    return LocalGpt(file, workspace, _search_settings(config))


def _folder(kind: str, under_home: str) -> Path:
    """LocalGPT follows XDG on macOS too."""
    variable = "APPDATA" if sys.platform == "win32" else f"XDG_{kind}_HOME"
    base = _absolute(os.environ.get(variable, "")) or Path.home() / under_home
    profile = os.environ.get("LOCALGPT_PROFILE", "").strip().lower()
    name = "localgpt" if profile in ("", "default") else f"localgpt-{profile}"
    return _absolute(os.environ.get(f"LOCALGPT_{kind}_DIR", "")) or base / name


def _absolute(text: str) -> Path | None:
    path = Path(text.strip()).expanduser()
    return path if path.is_absolute() else None


def _search_settings(config: _Config) -> dict[str, Any]:
    provider = str(config.search.get("provider", "none")).lower()
    table = config.search.get(provider)
    if provider not in _CARRIED_OPTIONS or not isinstance(table, dict):
        return {}
    options = {name: table[name] for name in _CARRIED_OPTIONS[provider] if table.get(name, "") != ""}
    settings: dict[str, Any] = {"search_provider": provider, "search_options": options}
    if provider == "searxng":
        return settings | {"searxng_url": str(table.get("base_url", ""))}
    key = str(table.get("api_key", ""))
    return settings | {"search_api_key": os.environ.get(key.strip("${}"), "") if key.startswith("$") else key}
