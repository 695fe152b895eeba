"""Runs a step and judges it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import anyio

from gamemcp import Result, ToolError, encode_json
from gamemcp._builtin.queries import run_query
from gamemcp._builtin.scenarios.steps import Step, is_literal, replace_references

UNTIL_SECONDS = 30.0
UNTIL_INTERVAL = 0.25
_SHOWN_CHARACTERS = 300


class CallTool(Protocol):
    async def __call__(self, name: str, arguments: Mapping[str, Any] | None, *, timeout: float | None) -> Result: ...


@dataclass
class Outcome:
    """What became of a step.

    Attributes:
        calls: 0 if it was skipped, or failed before its tool could be called.
        resolved: The step with its references replaced.
        checks: Each query with what was `expected` and the `actual` value.
    """

    step: Step
    status: Literal["passed", "failed", "skipped"] = "skipped"
    calls: int = 0
    seconds: float = 0.0
    resolved: Step | None = None
    result: Result | None = None
    problem: str = ""
    checks: list[dict[str, Any]] = field(default_factory=list)
    events: list[dict[str, Any]] = field(default_factory=list)

    @property
    def mismatches(self) -> list[dict[str, Any]]:
        return [check for check in self.checks if not _same(check["expected"], check["actual"])]

    def explanation(self) -> list[str]:
        """Why it failed, with what was expected beside what came."""
        lines = [
            f"{item['query']}: expected {_shown(item['expected'])}, got {_shown(item['actual'])}"
            for item in self.mismatches
        ]
        return [self.problem, *lines] if self.problem else lines


async def run_step(step: Step, call: CallTool, results: dict[str, Any]) -> Outcome:
    """`results` has the earlier results by id, and gains this one."""
    outcome = Outcome(step)
    started = anyio.current_time()
    try:
        await _run(outcome, call, results)
    except ToolError as error:
        outcome.problem = error.message
    outcome.seconds = anyio.current_time() - started
    outcome.status = "failed" if outcome.explanation() else "passed"
    # Steps that never wait would otherwise hold up every other call.
    await anyio.sleep(0)
    return outcome


async def _run(outcome: Outcome, call: CallTool, results: dict[str, Any]) -> None:
    step = outcome.step
    arguments, expect, until = (
        replace_references(part or {}, lambda query: _earlier(query, results))
        for part in (step.arguments, step.expect, step.until)
    )
    if not isinstance(arguments, dict) or not isinstance(expect, dict) or not isinstance(until, dict):
        raise ToolError("invalid_argument", "A reference that stands for all of arguments must find an object.")
    outcome.resolved = step.model_copy(update={"arguments": arguments, "expect": expect, "until": until})
    seconds = step.timeout or (UNTIL_SECONDS if until else None)
    interval = step.interval or UNTIL_INTERVAL
    deadline = anyio.current_time() + (seconds or 0)
    while True:
        result = outcome.result = await call(step.tool, arguments, timeout=seconds)
        outcome.calls += 1
        value = json.loads(encode_json(result.value))
        outcome.checks = [] if result.is_error else _checks(until, value)
        again = until and (_may_pass_later(value) if result.is_error else outcome.mismatches)
        if not again or anyio.current_time() + interval > deadline:
            break
        await anyio.sleep(interval)
    if (code := result.error_code) != step.expect_error:
        wanted = f"Expected the error {step.expect_error}, but " if step.expect_error else ""
        came = f"it failed with {code}: {message_of(value)}" if code else "it succeeded."
        outcome.problem = wanted + came if wanted else came[0].upper() + came[1:]
        return
    if step.id is not None:
        results[step.id] = value
    if outcome.mismatches:
        outcome.problem = f"The condition did not come true in {seconds:g} s ({outcome.calls} calls)."
    else:
        outcome.checks += _checks(expect, value)


def message_of(failure: Any) -> str:
    return str(failure.get("message", _shown(failure)) if isinstance(failure, dict) else failure)


def _earlier(query: str, results: dict[str, Any]) -> Any:
    if is_literal(query):
        return json.loads(query[1:-1])
    if (found := run_query(query, results)) is None and query.strip() != "`null`":
        ids = ", ".join(results) or "none"
        raise ToolError("reference_not_found", f"$from {query!r} found nothing. Ids with a result so far: {ids}.")
    return found


def _may_pass_later(failure: Any) -> bool:
    """A call that may have run is never sent again, and waiting mends neither a refusal nor a bad argument."""
    if not isinstance(failure, dict):
        return False
    hopeless = failure.get("causeClass") == "config" or failure.get("code") in ("invalid_argument", "unknown_argument")
    return not hopeless and failure.get("executed") != "unknown"


def _checks(expectations: Mapping[str, Any], value: Any) -> list[dict[str, Any]]:
    return [
        {"query": query, "expected": expected, "actual": run_query(query, value)}
        for query, expected in expectations.items()
    ]


def _same(expected: Any, actual: Any) -> bool:
    """Equal as JSON: 1 is 1.0, but not true."""
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(_same, expected, actual))
    if isinstance(expected, dict) and isinstance(actual, dict):
        return expected.keys() == actual.keys() and all(_same(item, actual[key]) for key, item in expected.items())
    return isinstance(expected, bool) == isinstance(actual, bool) and bool(expected == actual)


def _shown(value: Any) -> str:
    text = encode_json(value).decode()
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
