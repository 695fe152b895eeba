"""The `where` of a query: `Health.current < 50 and Transform.translation.y > 2`."""

import json
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gamemcp import ToolError
from gamemcp_brp import fields
from gamemcp_brp.registry import Registry
from gamemcp_brp.showing import shown
from gamemcp_brp.values import from_text

_FIELD = re.compile(r"\s*([\w:]+(?:<[A-Za-z(][^=\s]*>)?)((?:\.\w+|\[[^\]]*\])*)")
_OPERATOR = re.compile(r"\s*(==|!=|<=|>=|=|<|>|contains\b)\s*")
_LOOSE_VALUE = re.compile(r"'([^']*)'|`([^`]*)`|([^\s&|]+)")
_JOINT = re.compile(r"\s*(?:(and\b|&&)|(or\b|\|\|)|$)", re.IGNORECASE)
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass
class _Condition:
    component: str
    path: str
    operator: str
    value: Any
    # Kept to tell a misspelt field from one that only some entities have, such as an enum's.
    fault: ToolError | None = None
    was_read: bool = False


class Filter:
    """Conditions joined by `and` and, more loosely, by `or`."""

    def __init__(self, registry: Registry, where: str | Mapping[str, Any] | None) -> None:
        self._registry = registry
        where = from_text(where) or {}
        if isinstance(where, Mapping):
            where = " and ".join(f"{name} == {json.dumps(value)}" for name, value in where.items())
        self._choices = self._parse(str(where)) if where else []

    @property
    def components(self) -> list[str]:
        return [condition.component for choice in self._choices for condition in choice]

    def apply(self, rows: list[Any]) -> list[Any]:
        if not self._choices:
            return rows
        kept = [row for row in rows if any(all(self._holds(c, row) for c in choice) for choice in self._choices)]
        for condition in (condition for choice in self._choices for condition in choice):
            if condition.fault is not None and not condition.was_read:
                raise condition.fault
        return kept

    def _holds(self, condition: _Condition, row: Any) -> bool:
        if condition.component not in row["components"]:
            return False
        try:
            step = fields.read(
                self._registry, condition.component, row["components"][condition.component], condition.path
            )
            holds = _compare(shown(self._registry, step.type, step.value), condition)
        except ToolError as fault:
            condition.fault = fault
            return False
        condition.was_read = True
        return holds

    def _parse(self, text: str) -> list[list[_Condition]]:
        choices: list[list[_Condition]] = [[]]
        place = 0
        while True:
            field = _expect(_FIELD, text, place)
            comparison = _expect(_OPERATOR, text, field.end())
            value, place = _literal(text, comparison.end())
            choices[-1].append(_Condition(self._registry.find(field[1], "component"), field[2], comparison[1], value))
            joint = _expect(_JOINT, text, place)
            if not joint[1] and not joint[2]:
                return choices
            if joint[2]:
                choices.append([])
            place = joint.end()


def _literal(text: str, place: int) -> tuple[Any, int]:
    try:
        return json.JSONDecoder().raw_decode(text, place)
    except (ValueError, RecursionError):
        found = _expect(_LOOSE_VALUE, text, place)
        return (found[1] if found[1] is not None else from_text(found[2] or found[3])), found.end()


def _expect(pattern: re.Pattern[str], text: str, place: int) -> re.Match[str]:
    if found := pattern.match(text, place):
        return found
    message = (
        f"where cannot be read at character {place + 1}. Write it like: Health.current < 50 and Visibility == Hidden. "
        "The comparisons are ==, !=, <, <=, >, >= and contains."
    )
    raise ToolError("invalid_argument", message, executed=False)


def _compare(found: Any, condition: _Condition) -> bool:
    wanted, comparison = condition.value, condition.operator
    if comparison in ("=", "==", "!="):
        return _equal(found, wanted) != (comparison == "!=")
    if comparison == "contains" and isinstance(found, str | list | dict):
        return str(wanted) in found if isinstance(found, str) else any(_equal(item, wanted) for item in found)
    if comparison in _ORDERS and isinstance(found, int | float) and isinstance(wanted, int | float):
        return _ORDERS[comparison](found, wanted)
    message = f"where cannot tell whether {json.dumps(found)[:200]} {comparison} {json.dumps(wanted)[:200]}."
    raise ToolError("invalid_argument", f"{message} Name a field of it.", executed=False)


def _equal(found: Any, wanted: Any) -> bool:
    if isinstance(found, dict) and len(found) == 1 and isinstance(wanted, str):
        return wanted in found  # An enum, by its variant.
    if isinstance(found, str) and isinstance(wanted, int):
        return found == str(wanted)  # An entity's id.
    if isinstance(found, float) and isinstance(wanted, float):
        return math.isclose(found, wanted, rel_tol=1e-6)
    return bool(found == wanted)
