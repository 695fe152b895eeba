"""Turns recorded calls into steps that can stand alone: with their checks, and without this run's ids and secrets."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gamemcp import Secrets, ToolError
from gamemcp._builtin.scenarios.recording import RecentCall
from gamemcp._builtin.scenarios.steps import MAX_NESTING, REFERENCE, SECRET, Step

_ID_KEY = re.compile(
    r"(?:^|_)(?:id|guid|uuid|index|entindex|userid|entity|ent|handle|cursor)s?$|[a-z](?:Id|Guid|ID)s?$"
)


class StepMaker:
    """Makes the steps of one scenario, in order."""

    def __init__(self, calls: Sequence[RecentCall], secrets: Secrets, workspace: Path) -> None:
        self._calls = calls
        self._secrets = secrets
        self._workspace = workspace.resolve()
        self._names: dict[RecentCall, str] = {}
        # Where each id seen so far came from: the call, and the path in its result.
        self._origins: dict[str | int, tuple[RecentCall, str]] = {}
        self._call = calls[0]

    def steps(self, *, keep_errors: bool) -> list[Step]:
        fields = [self._fields(call, keep_errors) for call in self._calls]
        return [
            Step.model_construct(id=self._names.get(call), **made)
            for call, made in zip(self._calls, fields, strict=True)
        ]

    def _fields(self, call: RecentCall, keep_errors: bool) -> dict[str, Any]:
        if call.arguments is None:
            message = f"The arguments of {call.tool} were too large to remember. Save fewer calls with `last`."
            raise ToolError("too_large", message)
        self._call = call
        given = json.loads(call.arguments)
        fields: dict[str, Any] = {"tool": call.tool, "expect_error": call.error_code if keep_errors else None}
        written, resolved = call.step, call.resolved
        fields["expect"] = self.convert(call.verdict, None)
        if written is None or resolved is None:
            fields["arguments"] = self.convert(given, None, ids=True)
        else:
            # A step may have gone through games_call_tool, whose arguments are not the call's.
            is_direct = resolved.arguments == given
            fields["arguments"] = self.convert(given, written.arguments if is_direct else None, ids=True)
            fields["expect"] |= self.convert(resolved.expect, written.expect)
            fields["until"] = self.convert(resolved.until, written.until)
            fields |= {"timeout": written.timeout, "interval": written.interval}
            fields["expect_error"] = written.expect_error or (None if written.until else fields["expect_error"])
        if call.tool == "games_events" and isinstance(fields["arguments"].get("cursor"), int):
            # It counts the events of this server, and means nothing to another.
            del fields["arguments"]["cursor"]
        self._note_ids(call, given)
        return fields

    def convert(self, value: Any, written: Any, *, ids: bool = False, key: str = "", depth: int = 0) -> Any:
        """A value as the file holds it. `written` is the same value as a batch gave it, perhaps with references."""
        if depth > MAX_NESTING:
            raise ToolError("invalid_argument", f"A step may be nested {MAX_NESTING} deep at most.")
        if isinstance(written, dict) and REFERENCE in written:
            if depth and (query := self._renamed(written[REFERENCE])):
                return {REFERENCE: query}
            written = None
        if isinstance(value, list):
            pairs = zip(value, written or [None] * len(value), strict=True)
            return [self.convert(item, was, ids=ids, key=key, depth=depth + 1) for item, was in pairs]
        if isinstance(value, dict) and {REFERENCE, SECRET} & value.keys():
            return _literal(self._secrets.mask_json(value))
        if isinstance(value, dict):
            return {
                name: self.convert(item, (written or {}).get(name), ids=ids, key=name, depth=depth + 1)
                for name, item in value.items()
            }
        if value is None:
            # TOML has no null.
            return _literal(None)
        return self._argument(value, key) if ids and type(value) in (str, int) else self._secrets.mask_json(value)

    def _argument(self, value: str | int, key: str) -> Any:
        if template := self._secrets.as_template(str(value), masked_only=self._call.tool != "games_start"):
            return {SECRET: template} | ({} if isinstance(value, str) else {"as": "integer"})
        # A small number or a short word may be an id by chance alone.
        if value in self._origins and (_ID_KEY.search(key) or len(str(value)) > 5):
            origin, path = self._origins[value]
            return {REFERENCE: self._name_of(origin) + path}
        for file in self._call.paths_read:
            if str(file) == value and file.is_relative_to(self._workspace):
                return file.relative_to(self._workspace).as_posix()
        return value

    def _note_ids(self, call: RecentCall, given: Any) -> None:
        echoed = {value for _, _, value in _leaves(given)}
        for path, key, value in _leaves(json.loads(call.result or "null")) if call.error_code is None else ():
            if _ID_KEY.search(key) and key != "gameId" and value not in echoed:
                # A place in a list is the least steady way to an id.
                known = self._origins.get(value)
                if known is None or "[" not in path or (known[0] is not call and "[" in known[1]):
                    self._origins[value] = (call, path)

    def _renamed(self, query: str) -> str | None:
        """A batch's query under the names of this scenario, or None if it needs a step that is left out."""
        used = {name: call for name, call in self._call.batch.items() if re.search(rf"\b{name}\b", query)}
        if not all(call in self._calls for call in used.values()):
            return None
        names = {name: self._name_of(call) for name, call in used.items()}
        if all(old == new for old, new in names.items()):
            return query if names else None
        return f"{{{', '.join(f'{old}: {new}' for old, new in names.items())}}} | {query}"

    def _name_of(self, call: RecentCall) -> str:
        if call not in self._names:
            name = (call.step and call.step.id) or re.sub(r"[^A-Za-z0-9]+", "_", call.tool).lstrip("0123456789")
            while name in self._names.values():
                name += f"_{self._calls.index(call) + 1}"
            self._names[call] = name
        return self._names[call]


def _literal(value: Any) -> dict[str, str]:
    text = json.dumps(value).replace("`", "\\u0060")
    return {REFERENCE: f"`{text}`"}


def _leaves(value: Any, path: str = "", key: str = "") -> Iterator[tuple[str, str, str | int]]:
    """Each text and whole number, with its JMESPath and the key that it is under."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            step = name if name.isascii() and name.isidentifier() else json.dumps(name)
            yield from _leaves(item, f"{path}.{step}", name)
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _leaves(item, f"{path}[{position}]", key)
    elif type(value) in (str, int) and value != "":
        yield path, key, value
