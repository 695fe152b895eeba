"""The words for what became of a launched game."""

import signal
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gamemcp._base.errors import CauseClass, Executed, NextAction, ToolError
from gamemcp._plugins.game import Game

# Windows gives the code of a fatal exception, which people know in hexadecimal.
_FIRST_WINDOWS_EXCEPTION = 0x80000000
_WHY_CALL = {
    "games_start": "Launch the game.",
    "games_status": "See what state it is in.",
    "games_show": "See how it is set up.",
    "games_kill": "End it by force, losing whatever is unsaved.",
}
_OUTCOMES: dict[Executed | None, str] = {
    False: " The call did not run.",
    "unknown": " The call may have run: check before repeating it.",
}


@dataclass(frozen=True)
class End:
    """How a run ended.

    Attributes:
        reason: The cause of a crash, if its output shows one.
        requested: Whether we had asked it to end.
    """

    exit_code: int | None
    output: str
    log: Path
    reason: str | None
    requested: bool

    @property
    def crashed(self) -> bool:
        return not self.requested and bool(self.exit_code or self.reason)

    def sentence(self, name: str) -> str:
        if self.requested:
            return f"{name} was stopped."
        if not self.crashed:
            return f"{name} {'quit' if self.exit_code == 0 else 'has ended'} ({self._how()})."
        reason = f": {self.reason.rstrip('.')}" if self.reason else ""
        return f"{name} crashed ({self._how()}){reason}."

    def as_json(self) -> dict[str, Any]:
        return {} if self.requested else {"exitCode": self.exit_code, "outputTail": self.output, "log": str(self.log)}

    def as_error(self, game: Game, executed: Executed | None = None) -> ToolError:
        code = "game_crashed" if self.crashed else "game_exited"
        message = self.sentence(game.name) + _OUTCOMES.get(executed, "")
        return failure(game, code, message, "games_start", cause="game", executed=executed, **self.as_json())

    def _how(self) -> str:
        code = self.exit_code
        if code is None:
            return "its exit code is not known"
        if code >= _FIRST_WINDOWS_EXCEPTION:
            return f"exit code 0x{code:X}"
        if code < 0:
            return next((f"signal {each.name}" for each in signal.Signals if each == -code), f"signal {-code}")
        return f"exit code {code}"


def failure(
    game: Game,
    code: str,
    message: str,
    next_tool: str,
    *,
    cause: CauseClass = "state",
    executed: Executed | None = False,
    **details: Any,
) -> ToolError:
    action = NextAction(next_tool, _WHY_CALL[next_tool], {"gameId": game.id})
    return ToolError(code, message, cause=cause, next_actions=[action], executed=executed, details=details)


def unresponsive(game: Game, executed: Executed | None = None) -> ToolError:
    message = f"{game.name} runs, but does not answer: it is busy, paused or stuck.{_OUTCOMES.get(executed, '')}"
    return failure(game, "unresponsive", message, "games_status", cause="game", executed=executed)


def still_running(game: Game, ended: list[Any], remaining: list[Any], refusals: list[str], next_tool: str) -> ToolError:
    names = ", ".join(f"{process['name']} (pid {process['pid']})" for process in remaining)
    message = " ".join([f"Of {game.name}, this still runs: {names}.", *refusals])
    return failure(game, "still_running", message, next_tool, executed=None, ended=ended, remaining=remaining)
