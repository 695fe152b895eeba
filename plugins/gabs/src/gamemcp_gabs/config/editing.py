"""Changing the user's config.json. Keys that we do not know stay as they are."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from gamemcp import ToolError, files
from gamemcp_gabs.config import parsing
from gamemcp_gabs.config.reading import read_within_limit
from gamemcp_gabs.settings import Folders

Games = dict[str, Any]


def edit_games(folders: Folders, change: Callable[[Games], None]) -> Path | None:
    """Apply `change` to the `games` object, unless the file would then be invalid. Gives the backup, if any."""
    path = folders.config_file
    folders.state.mkdir(parents=True, exist_ok=True)
    with FileLock(folders.state / "config.lock"):
        try:
            document = parsing.read_document(read_within_limit(path) if path.exists() else b'{"version": "1.0"}')
            key = parsing.games_key(document)
            if document.get(key) is None:
                document[key] = {}
            if isinstance(document[key], dict):
                change(document[key])
            parsing.check(document)
        except parsing.ConfigError as error:
            raise ToolError("config_invalid", f"{path} was not changed. {error}", cause="config") from None
        content = json.dumps(document, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
        try:
            backup = files.back_up(path) if path.exists() else None
            if backup is not None:
                # The file may hold an apiKey and passwords. Some file systems have no permissions.
                with contextlib.suppress(OSError):
                    backup.chmod(0o600)
            files.write_atomic(path, content, private=True)
        except OSError as error:
            raise ToolError("os_error", f"{path} was not changed: {error.strerror}.", cause="environment") from None
        return backup


def set_key(entry: dict[str, Any], key: str, value: Any) -> None:
    """Set a key under the spelling that the entry already has for it."""
    entry[next((existing for existing in entry if existing.lower() == key.lower()), key)] = value
