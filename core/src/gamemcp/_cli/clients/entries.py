"""Adds our entry to the text of a client's config file, or takes it out."""

import contextlib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gamemcp._base.errors import ToolError, config_error
from gamemcp._cli.clients import commented_json, commented_toml

SERVER_NAME = "gamemcp"
_BOM = "\ufeff"
_INSTALL_OPTIONS = ("--only", "--tools", "--allow")


class ServerList:
    """The servers in one client's file. Raises ToolError if the file cannot be understood."""

    def __init__(self, path: Path, key: str, text: str | None = None) -> None:
        self._path = path
        self._key = key
        self._is_toml = path.suffix == ".toml"
        try:
            self.original = text if text is not None else path.read_bytes().decode() if path.exists() else ""
            # Some clients refuse a byte order mark, and none needs one.
            self._text = self.original.removeprefix(_BOM)
            if not self._is_toml:
                self._text = commented_json.with_document(self._text)
            self.entry, self._the_rest = self._read(self._text)
        except (ValueError, RecursionError) as error:
            reason = "it is not UTF-8 text" if isinstance(error, UnicodeDecodeError) else error
            raise self._untouched(f"it cannot be read: {reason}. Mend it, or paste in what --print shows") from None

    def with_entry(self, fields: Mapping[str, Any]) -> str:
        """The text with these fields set in our entry. Its other fields and options are the user's, and stay."""
        entry = self.entry or {}
        if {"url", "httpUrl", "serverUrl"} & entry.keys():
            raise self._untouched(
                f"its entry {SERVER_NAME} is for a server at a URL. To replace that, first use --remove"
            )
        if "args" in fields:
            fields = {**fields, "args": [*fields["args"], *_added_options(entry.get("args"))]}
        changed = {name: value for name, value in fields.items() if entry.get(name) != value}
        if not changed:
            return self._text
        if self._is_toml:
            return self._checked(
                commented_toml.with_fields(self._text, self._key, SERVER_NAME, changed), entry | changed
            )
        text = self._text
        for name, value in changed.items():
            text = commented_json.with_value(text, [self._key, SERVER_NAME, name], value)
        return self._checked(text, entry | changed)

    def without_entry(self) -> str:
        if self.entry is None:
            return self.original
        if self._is_toml:
            return self._checked(commented_toml.without(self._text, self._key, SERVER_NAME), None)
        return self._checked(commented_json.without(self._text, [self._key, SERVER_NAME]), None)

    def _read(self, text: str) -> tuple[dict[str, Any] | None, dict[str, Any]]:
        """Our entry, and all else."""
        document = tomllib.loads(text) if self._is_toml else commented_json.loads(text)
        servers = _table(_table(document, "the file").setdefault(self._key, {}), self._key)
        if SERVER_NAME not in servers:
            return None, document
        entry = _table(servers.pop(SERVER_NAME), SERVER_NAME)
        _table(entry.get("env") or {}, f"env of {SERVER_NAME}")
        return entry, document

    def _checked(self, text: str, entry: dict[str, Any] | None) -> str:
        """An edit must give this entry and change nothing else."""
        with contextlib.suppress(ValueError):
            if self._read(text) == (entry, self._the_rest):
                return text
        raise self._untouched(
            f"its layout cannot be edited safely. Edit {SERVER_NAME} by hand: --print shows the entry"
        )

    def _untouched(self, reason: str) -> ToolError:
        return config_error(f"{self._path} was left untouched, since {reason}.")


def _added_options(arguments: Any) -> list[Any]:
    """What the user added to `serve` by hand, such as --read-only."""
    if not isinstance(arguments, list) or "serve" not in arguments:
        return []
    added, words = [], iter(arguments[arguments.index("serve") + 1 :])
    for word in words:
        if word in _INSTALL_OPTIONS:
            next(words, None)
        elif str(word).partition("=")[0] not in _INSTALL_OPTIONS:
            added.append(word)
    return added


def _table(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} should hold an object")
    return value
