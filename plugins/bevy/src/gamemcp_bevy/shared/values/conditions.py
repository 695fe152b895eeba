"""The conditions of links, such as `lever.is_active AND NOT (has:key OR score.coins >= 3)`."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, Protocol

MAX_NESTING = 20
OWN_NAMES = ("source", "target")

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    ">=": operator.ge, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">": operator.gt, "<": operator.lt,
}  # fmt: skip
_SYMBOLS = {"&&": "AND", "||": "OR", "!": "NOT"}
_NAME = r"""(?:"[^"]+"|'[^']+'|[\w-]+)"""
_TOKEN = re.compile(
    rf"""\s*(?:
        score(?:\.(?P<category>{_NAME}))?\s*(?P<comparison>[<>=!]=|[<>])\s*(?P<number>-?[0-9]{{1,12}})
      | has:\s*(?P<item>{_NAME})
      | (?P<word>[()!]|&&|\|\||(?i:and|or|not)(?![\w.-]))
      | (?:(?P<entity>{_NAME})\.)?(?P<key>{_NAME})(?:\s*(?P<equal>[=!])=\s*(?P<truth>(?i:true|false)))?
    )""",
    re.VERBOSE,
)
_FORMS = "Write ENTITY.STATE, has:ITEM or score.CATEGORY >= N, joined by AND, OR, NOT and brackets"


class Facts(Protocol):
    def state(self, entity: str, key: str) -> bool: ...
    def has(self, item: str) -> bool: ...
    def score(self, category: str | None) -> int: ...


class Condition(NamedTuple):
    """`kind` is AND, OR or NOT over `operands`; state or has, of `subject`; or a comparison of a score."""

    kind: str
    operands: tuple["Condition", ...] = ()
    subject: str = ""
    key: str = ""
    number: int = 0

    def holds(self, facts: Facts, source: str, target: str) -> bool:
        outcomes = (operand.holds(facts, source, target) for operand in self.operands)
        match self.kind:
            case "AND":
                return all(outcomes)
            case "OR":
                return any(outcomes)
            case "NOT":
                return not any(outcomes)
            case "state":
                return facts.state({"source": source, "target": target}.get(self.subject, self.subject), self.key)
            case "has":
                return facts.has(self.subject)
        return _COMPARISONS[self.kind](facts.score(self.subject or None), self.number)

    def tests(self) -> Iterator["Condition"]:
        """Those that AND, OR and NOT join."""
        if not self.operands:
            yield self
        for operand in self.operands:
            yield from operand.tests()

    def entities(self) -> Iterator[str]:
        return (test.subject for test in self.tests() if test.kind == "state" and test.subject not in OWN_NAMES)


@lru_cache(maxsize=4096)
def parse_condition(text: str) -> Condition:
    """Raises ValueError, with a message fit for the user."""
    pending = list(_tokens(text.strip()))[::-1]
    condition = _joined(pending, "OR", 0)
    if pending:
        raise ValueError(f"the condition lacks an AND, an OR or an opening bracket. {_FORMS}")
    return condition


def _tokens(text: str) -> Iterator[Condition | str]:
    at = 0
    while at < len(text):
        if not (token := _TOKEN.match(text, at)):
            raise ValueError(f"the condition cannot be read from {text[at : at + 20].strip()!r} on. {_FORMS}")
        at = token.end()
        part = {name: value[1:-1] if value[:1] in "\"'" else value for name, value in token.groupdict("").items()}
        if part["word"]:
            yield _SYMBOLS.get(part["word"], part["word"].upper())
        elif part["comparison"]:
            yield Condition(part["comparison"], subject=part["category"], number=int(part["number"]))
        elif part["item"]:
            yield Condition("has", subject=part["item"])
        else:
            state = Condition("state", subject=part["entity"] or "source", key=part["key"])
            negated = (part["equal"] == "!") != (part["truth"].lower() == "false")
            yield Condition("NOT", (state,)) if negated else state


def _joined(pending: list[Condition | str], word: str, depth: int) -> Condition:
    operands = []
    while True:
        operands.append(_joined(pending, "AND", depth) if word == "OR" else _term(pending, depth))
        if not pending or pending[-1] != word:
            return operands[0] if len(operands) == 1 else Condition(word, tuple(operands))
        pending.pop()


def _term(pending: list[Condition | str], depth: int) -> Condition:
    if depth > MAX_NESTING:
        raise ValueError(f"the condition nests more than {MAX_NESTING} deep")
    token = pending.pop() if pending else "the end"
    if isinstance(token, Condition):
        return token
    if token == "NOT":
        return Condition("NOT", (_term(pending, depth + 1),))
    if token != "(":
        raise ValueError(f"the condition lacks a test before {token}. {_FORMS}")
    inner = _joined(pending, "OR", depth + 1)
    if not pending or pending.pop() != ")":
        raise ValueError("the condition lacks a closing bracket")
    return inner
