"""Expected failures: the ones that a caller can understand and act on."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

CauseClass = Literal["call", "config", "environment", "game", "state"]
Executed = bool | Literal["unknown"]


@dataclass(frozen=True)
class NextAction:
    """A call that is worth making after a failure."""

    tool: str
    reason: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        return {"tool": self.tool, "arguments": dict(self.arguments), "reason": self.reason}


class ToolError(Exception):
    """A failure whose message reaches the caller. Any other exception is a bug: it is logged and reported as one.

    Args:
        code: A stable snake_case name for the failure.
        message: The cause and the next step, in a sentence or two.
        cause: Who can mend it: the `call`, the `config`, the `environment`, the `game`, or the `state` it is in.
        next_actions: Calls that are worth making next.
        executed: False when the call surely did not run, "unknown" when it may have, and True when it did.
        details: More fields for the result.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        cause: CauseClass = "call",
        next_actions: Iterable[NextAction] = (),
        executed: Executed | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.cause = cause
        self.next_actions = list(next_actions)
        self.details = dict(details or {})
        # A game's own refusal brings `executed` among its other fields.
        from_details = self.details.pop("executed", None)
        self.executed: Executed | None = from_details if executed is None else executed

    def as_json(self) -> dict[str, Any]:
        """The failure as the caller sees it."""
        own: dict[str, Any] = {
            "code": self.code,
            "causeClass": self.cause,
            "message": self.message,
            "nextActions": [action.as_json() for action in self.next_actions],
        }
        if self.executed is not None:
            own["executed"] = self.executed
        return own | {key: value for key, value in self.details.items() if key not in own}


def nearest(word: str, known: Iterable[str], count: int = 1) -> list[str]:
    """The known names that `word` most resembles, ignoring letter case."""
    by_folded = {name.casefold(): name for name in known}
    # difflib is quadratic in the length of the word, and no real name is longer than this.
    matches = difflib.get_close_matches(word[:100].casefold(), by_folded, n=count, cutoff=0.5)
    return [by_folded[match] for match in matches]


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, with its leading space, naming the nearest known name. Empty if none is."""
    matches = nearest(word, known)
    return f" Did you mean '{matches[0]}'?" if matches else ""


def sole_exception(error: BaseException) -> BaseException:
    """What went wrong, out of the groups that task groups wrap around a single exception."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error


def describe(error: BaseException) -> str:
    """One line about any exception."""
    error = sole_exception(error)
    return error.message if isinstance(error, ToolError) else f"{type(error).__name__}: {error}".removesuffix(": ")


def config_error(message: str) -> ToolError:
    return ToolError("config_invalid", message, cause="config")
