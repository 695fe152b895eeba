"""Scenario files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from gamemcp._arguments import Arguments, ModelValidator
from gamemcp._errors import ToolError, config_error
from gamemcp._scenarios.steps import MAX_NESTING, MAX_STEPS, REFERENCE, Step, check_ids
from gamemcp._toml import check_version, read_toml

VERSION = 1


class Scenario(Arguments):
    name: str
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)


def read_scenario(path: Path) -> Scenario:
    """Raises ToolError, naming the file and the step."""
    document = {"name": path.stem} | read_toml(path)
    check_version(path, document.pop("version", VERSION), VERSION)
    try:
        scenario: Scenario = ModelValidator(Scenario).validate(str(path), document)
    except ToolError as error:
        raise config_error(error.message.replace("Unknown argument", "Unknown key")) from None
    try:
        check_ids(scenario.steps)
    except ToolError as error:
        raise config_error(f"{path}: {error.message}") from None
    return scenario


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


def as_literal(value: Any, depth: int = 0) -> Any:
    """Recorded arguments, guarded so that a key that happens to be `$from` is not read as a reference."""
    if depth > MAX_NESTING:
        raise ToolError("invalid_argument", f"A step may be nested {MAX_NESTING} deep at most.")
    if isinstance(value, list):
        return [as_literal(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    if REFERENCE in value:
        escaped = json.dumps(value).replace("`", "\\`")
        return {REFERENCE: f"`{escaped}`"}
    return {key: as_literal(item, depth + 1) for key, item in value.items()}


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
