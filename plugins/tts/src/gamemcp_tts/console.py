"""Sorts what the game says: a call's own output goes in its result, and the rest becomes events."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gamemcp import EventLog
from gamemcp_tts.link import wire
from gamemcp_tts.link.wire import FromGame, Message

Listener = Callable[[Message], bool]

_MAX_HELD = 25_000
_ECHO_SECONDS = 10
_OUTPUT = (FromGame.PRINT, FromGame.ERROR, FromGame.CUSTOM)


class Console:
    def __init__(self, events: EventLog, describe_error: Callable[[Message], Message]) -> None:
        self._events = events
        self._describe_error = describe_error
        self._held: list[Message] | None = None
        self._listeners: list[Listener] = []
        self._signals: dict[str, Callable[[Message], None]] = {}
        self._echoes: Counter[str] = Counter()
        self._echoes_expire = 0.0

    def hear(self, message: Message) -> None:
        match message:
            case {"messageID": FromGame.CUSTOM, "customMessage": {"gameMcp": str(token)} as signal}:
                if token in self._signals:
                    self._signals[token](dict(signal))
                elif "error" in signal:
                    self.emit({**signal, "messageID": FromGame.ERROR})
            case _ if self._held is not None and message["messageID"] in _OUTPUT and len(self._held) < _MAX_HELD:
                self._held.append(message)
            case _:
                self._publish(message)

    @contextmanager
    def holding(self) -> Iterator[list[Message]]:
        """Keep output back until it is known whose it is. What is left in the list is then published."""
        held = self._held = []
        try:
            yield held
        finally:
            self._held = None
            for message in held:
                self._publish(message)

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        """Offer each message to `listener`. One that it takes, by returning True, does not become an event."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    @contextmanager
    def signals(self, token: str, receive: Callable[[Message], None]) -> Iterator[None]:
        """Receive what the chunk with this token sends us after it has returned."""
        self._signals[token] = receive
        try:
            yield
        finally:
            del self._signals[token]

    def expect_echoes(self, prints: list[Any], messages: list[Any]) -> None:
        """A chunk's output is in its answer, and the game also sends it the usual way, before or after."""
        if prints or messages:
            if time.monotonic() > self._echoes_expire:
                self._echoes.clear()
            self._echoes.update(map(_fingerprint, [*prints, *messages]))
            self._echoes_expire = time.monotonic() + _ECHO_SECONDS

    def _is_echo(self, message: Message) -> bool:
        if not self._echoes or message["messageID"] not in (FromGame.PRINT, FromGame.CUSTOM):
            return False
        key = _fingerprint(message.get("message", message.get("customMessage")))
        if key not in self._echoes or time.monotonic() > self._echoes_expire:
            return False
        self._echoes[key] -= 1
        if not self._echoes[key]:
            del self._echoes[key]
        return True

    def _publish(self, message: Message) -> None:
        if self._is_echo(message):
            return
        taken = [listener(message) for listener in self._listeners]
        if not any(taken):
            self.emit(message)

    def emit(self, message: Message) -> None:
        match message["messageID"]:
            case FromGame.PRINT:
                self._events.emit("print", without_our_tag(wire.text_of(message, "message")))
            case FromGame.ERROR:
                fields = self._describe_error(message)
                self._events.emit("error", fields.pop("message"), **fields)
            case FromGame.CUSTOM:
                self._events.emit("customMessage", json.dumps(message.get("customMessage"), ensure_ascii=False))
            case FromGame.LOADED:
                self._events.emit("loaded", f"The game loaded {wire.text_of(message, 'savePath') or 'a save'}.")
            case FromGame.SAVED:
                self._events.emit("saved", "The game was saved.")
            case FromGame.CREATED:
                self._events.emit("created", "An object was created.", guid=wire.text_of(message, "guid"))


def without_our_tag(text: str) -> str:
    return text.removeprefix(f"<@{wire.ROUTE_TAG}@>")


def _fingerprint(output: Any) -> str:
    if isinstance(output, str):
        return without_our_tag(output)
    # The game writes every number as a float.
    return json.dumps(json.loads(json.dumps(output), parse_int=float), sort_keys=True)
