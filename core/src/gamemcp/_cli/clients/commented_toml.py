"""Edits one entry of a TOML table, keeping the file's comments and line ends."""

import difflib
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.items import InlineTable


def with_fields(text: str, table: str, name: str, fields: Mapping[str, Any]) -> str:
    """Set these fields of `table.name`, making both if need be."""
    document = tomlkit.parse(text)
    # A header put among dotted keys would take in every key below it. Inline tables need none.
    is_dotted = any(key is not None and key.key == table and key.is_dotted() for key, _ in document.body)
    entries = document.setdefault(table, tomlkit.table(is_super_table=True))
    values = {key: _inline(value) if isinstance(value, dict) else value for key, value in fields.items()}
    if name in entries:
        for key, value in values.items():
            if isinstance(value, dict) and isinstance(entries[name].get(key), dict):
                entries[name][key].update(value)
            else:
                entries[name][key] = value
    else:
        entries[name] = _inline(values) if is_dotted else values
    return _with_line_ends_of(text, tomlkit.dumps(document))


def without(text: str, table: str, name: str) -> str:
    """Remove `table.name`, which must exist."""
    document: Any = tomlkit.parse(text)
    del document[table][name]
    # To tomlkit, the comments above the next header are part of the table before it.
    before, after = text.splitlines(keepends=True), tomlkit.dumps(document).splitlines(keepends=True)
    kept = []
    for change, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        lines = after[new_start:new_end]
        if change != "equal":
            kept += [line for line in before[start:end] if line.lstrip().startswith("#") and line not in lines]
        kept += lines
    return _with_line_ends_of(text, "".join(kept))


def _inline(fields: Mapping[str, Any]) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(fields)
    return table


def _with_line_ends_of(original: str, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in original else text
