"""What a step is, and how it refers to earlier results."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from gamemcp import Arguments, ToolError
from gamemcp._builtin.queries import check_query

MAX_STEPS = 1000
MAX_NESTING = 64
REFERENCE = "$from"
SECRET = "$env"


class Step(Arguments):
    tool: str
    id: str | None = Field(None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", description="Names its result for later steps.")
    arguments: dict[str, Any] | None = Field(
        None, description='Any value may be {"$from": "JMESPath over earlier results by id"}.'
    )
    expect: dict[str, Any] | None = Field(None, description='{"JMESPath over its result": expected value}')
    until: dict[str, Any] | None = Field(None, description="Like expect, but repeats the call until it holds.")
    expect_error: str | None = Field(None, description="The error code that it must fail with.")
    timeout: float | None = Field(None, gt=0, le=3600, description="Seconds for the step. With until, 30 by default.")
    interval: float | None = Field(None, ge=0.01, le=3600, description="Seconds between repeats, 0.25 by default.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.interval is not None and not self.until:
            raise ValueError("interval is the pause between repeats, so it needs until")
        if self.until and self.expect_error:
            raise ValueError("give until or expect_error, not both")
        try:
            for query in [*(self.expect or {}), *(self.until or {})]:
                check_query(query)
            for part in (self.arguments, self.expect, self.until):
                replace_references(part, lambda query: is_literal(query) or check_query(query))
        except ToolError as error:
            raise ValueError(error.message) from None
        return self


def is_literal(query: str) -> bool:
    """Whether it is just JSON in backticks, which may be of any length."""
    try:
        json.loads(query[1:-1])
    except (ValueError, RecursionError):
        return False
    return query[0] == query[-1] == "`" and query.count("`") == 2


def check_ids(steps: Sequence[Step]) -> None:
    seen = set()
    for step in steps:
        if step.id in seen:
            raise ToolError("invalid_argument", f"Two steps have the id '{step.id}'. Give each its own.")
        if step.id is not None:
            seen.add(step.id)


def replace_references(value: Any, look_up: Callable[[str], Any], depth: int = 0) -> Any:
    """A copy of `value` with each `{"$from": query}` replaced by `look_up(query)`."""
    if depth > MAX_NESTING:
        raise ToolError("invalid_argument", f"A step may be nested {MAX_NESTING} deep at most.")
    if isinstance(value, list):
        return [replace_references(item, look_up, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    if REFERENCE not in value:
        return {key: replace_references(item, look_up, depth + 1) for key, item in value.items()}
    if len(value) > 1 or not isinstance(value[REFERENCE], str):
        raise ToolError("invalid_argument", f'Write a reference as {{"{REFERENCE}": "id.field"}}, with no other key.')
    return look_up(value[REFERENCE])
