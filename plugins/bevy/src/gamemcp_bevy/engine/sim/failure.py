"""How a step of a script fails."""

from typing import Any


class StepFailedError(Exception):
    def __init__(self, problem: str, reason: str, **facts: Any) -> None:
        self.facts = {"problem": problem, "reason": reason, **facts}
