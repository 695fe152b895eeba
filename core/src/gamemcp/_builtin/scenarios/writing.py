"""Writes scenario files."""

import json
import re
from collections.abc import Sequence
from typing import Any

from gamemcp import Secrets, ToolError
from gamemcp._builtin.scenarios.steps import MAX_NESTING, REFERENCE, Step

VERSION = 2
SECRET = "$env"


def variables_in(text: str) -> list[str]:
    """The environment variables that a scenario reads its secrets from."""
    return sorted(set(re.findall(r"GAMEMCP_SECRET_\w+", text)))


def scenario_text(name: str, steps: Sequence[Step]) -> str:
    import tomlkit

    tables = tomlkit.aot()
    for step in steps:
        table = tomlkit.table()
        for key, value in step:
            if value is not None and value != {}:
                table[key] = _inline(value)
        tables.append(table)
    document = tomlkit.document()
    document.update(version=VERSION, name=name, steps=tables)
    return tomlkit.dumps(document)


def as_literal(value: Any, secrets: Secrets, *, masked_only: bool) -> Any:
    """Recorded arguments without their secrets, and guarded so that a key `$from` is not read as a reference."""

    def convert(item: Any, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise ToolError("invalid_argument", f"A step may be nested {MAX_NESTING} deep at most.")
        if isinstance(item, list):
            return [convert(child, depth + 1) for child in item]
        if isinstance(item, dict) and not {REFERENCE, SECRET} & item.keys():
            return {key: convert(child, depth + 1) for key, child in item.items()}
        if isinstance(item, dict):
            escaped = json.dumps(secrets.mask_json(item)).replace("`", "\\`")
            return {REFERENCE: f"`{escaped}`"}
        if type(item) in (str, int) and (template := secrets.as_template(str(item), masked_only=masked_only)):
            return {SECRET: template} | ({} if isinstance(item, str) else {"as": "integer"})
        return item

    return convert(value, 0)


def _inline(value: Any) -> Any:
    import tomlkit

    if value is None:
        # TOML has no null.
        value = {REFERENCE: "`null`"}
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend([_inline(item) for item in value])
        return array
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        for key, item in value.items():
            table[key] = _inline(item)
        return table
    return value
