"""Adds our entry to the text of a client's config file, or takes it out."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from gamemcp._base.errors import config_error
from gamemcp._cli.clients import commented_json

SERVER_NAME = "gamemcp"
_BOM = "\ufeff"


class ServerList:
    """The servers in one client's file. Raises ToolError if the file cannot be understood."""

    def __init__(self, path: Path, key: str, text: str | None = None) -> None:
        self._key = key
        self._is_toml = path.suffix == ".toml"
        try:
            self.original = text if text is not None else path.read_bytes().decode() if path.exists() else ""
            # Some clients refuse a byte order mark, and none needs one.
            self._text = self.original.removeprefix(_BOM)
            if not self._is_toml and not self._text.strip():
                self._text = "{}\n"
            document = tomllib.loads(self._text) if self._is_toml else commented_json.loads(self._text)
            servers = _table(_table(document, "the file").get(key, {}), key)
            self.entry = _table(servers[SERVER_NAME], SERVER_NAME) if SERVER_NAME in servers else None
        except (ValueError, RecursionError) as error:
            reason = "it is not UTF-8 text" if isinstance(error, UnicodeDecodeError) else error
            raise config_error(
                f"{path} was left untouched, since it cannot be read: {reason}. "
                "Mend it, or paste in what --print shows."
            ) from None

    def with_entry(self, fields: Mapping[str, Any]) -> str:
        """The text with these fields set in our entry. Its other fields are the user's, and stay."""
        changed = {name: value for name, value in fields.items() if (self.entry or {}).get(name) != value}
        if not changed:
            return self._text
        if not self._is_toml:
            text = self._text
            for name, value in changed.items():
                text = commented_json.with_value(text, [self._key, SERVER_NAME, name], value)
            return text
        document = tomlkit.parse(self._text)
        servers = document.setdefault(self._key, tomlkit.table(is_super_table=True))
        if self.entry is None:
            servers[SERVER_NAME] = changed
        else:
            servers[SERVER_NAME].update(changed)
        return self._toml_text(document)

    def without_entry(self) -> str:
        if self.entry is None:
            return self.original
        if not self._is_toml:
            return commented_json.without(self._text, [self._key, SERVER_NAME])
        document: Any = tomlkit.parse(self._text)
        del document[self._key][SERVER_NAME]
        return self._toml_text(document)

    def _toml_text(self, document: tomlkit.TOMLDocument) -> str:
        text = tomlkit.dumps(document)
        return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in self._text else text


def _table(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{name} should hold an object")
    return value
