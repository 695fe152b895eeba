"""Writes scenario files."""

import re
from collections.abc import Sequence
from typing import Any

from gamemcp._builtin.scenarios.steps import Step

VERSION = 2


def scenario_text(name: str, steps: Sequence[Step]) -> str:
    import tomlkit

    tables = tomlkit.aot()
    for step in steps:
        table = tomlkit.table()
        for key in Step.model_fields:
            if (value := getattr(step, key)) is not None and value != {}:
                table[key] = _inline(value)
        tables.append(table)
    document = tomlkit.document()
    document.update(version=VERSION, name=name, steps=tables)
    # "Q:\nWhere" would be taken, on reading, for a Windows path with a stray escape.
    return re.sub(r'(?<="[A-Za-z]):(?=\\[^\\])', r"\\u003A", tomlkit.dumps(document))


def _inline(value: Any) -> Any:
    import tomlkit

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
