"""Shares the game's one editor port among clients: the gateway's rules, without its sockets."""

import itertools
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gamemcp_tts.link import wire
from gamemcp_tts.link.wire import FromGame, Message, ToGame

_MAX_PENDING = 10_000
_PRIVATE_SECONDS = 30
_TAGGED_FIELD: dict[int, str] = {
    FromGame.PRINT: "message",
    FromGame.ERROR: "errorMessagePrefix",
    FromGame.CUSTOM: "customMessage",
}


@dataclass(eq=False)
class Client:
    deliver: Callable[[Message], None]
    id: str | None = None
    tag: str | None = None


class Hub:
    def __init__(self, host: str, command_port: int) -> None:
        # Those that have registered, earliest first.
        self.clients: list[Client] = []
        self._game = (host, command_port)
        # Not from 1: a late answer meant for the port's previous holder must not match one of ours.
        self._return_ids = itertools.count(random.randrange(1_000_000, 1_000_000_000))
        self._pending: dict[int, tuple[Client, Any]] = {}
        # When each unanswered private fetch expires.
        self._private_fetches: list[float] = []

    def register(self, client: Client, frame: Message) -> None:
        client_id, tag = frame.get("clientId"), frame.get("routeTag")
        if not isinstance(client_id, str) or not client_id:
            client.deliver({"type": "error", "message": "register needs a clientId"})
            return
        if tag is not None and not (isinstance(tag, str) and wire.TAG_PREFIX.fullmatch(f"<@{tag}@>")):
            client.deliver({"type": "error", "message": "Invalid routeTag: use up to 32 of A-Z, 0-9 and _"})
            tag = None
        for replaced in [other for other in self.clients if other is client or other.id == client_id]:
            self.leave(replaced)
        client.id, client.tag = client_id, tag
        self.clients.append(client)
        client.deliver({"type": "registered", "clientId": client_id, **({"routeTag": tag} if tag else {})})

    def leave(self, client: Client) -> None:
        self.clients = [other for other in self.clients if other is not client]
        self._pending = {key: pending for key, pending in self._pending.items() if pending[0] is not client}

    async def forward(self, client: Client, frame: Message) -> None:
        """Send an `executeLua` or `command` frame on to the game. A failure goes back as an `error` frame."""
        reference = {"requestId": frame["requestId"]} if "requestId" in frame else {}
        try:
            await (self._execute(client, frame) if frame["type"] == "executeLua" else self._command(frame))
        except ValueError as error:
            client.deliver({"type": "error", "message": str(error), **reference})
        except wire.STREAM_ERRORS as error:
            reason = str(error) or type(error).__name__
            client.deliver({"type": "error", "message": f"{frame['type']} send failed: {reason}", **reference})

    def dispatch(self, message: Message) -> None:
        """Pass one of the game's messages to whom it concerns."""
        kind = message.get("messageID")
        if not isinstance(kind, int):
            return
        if kind == FromGame.RETURN:
            self._return(message)
            return
        audience = self._audience(kind, message)
        event = {"type": "event", "messageID": kind, "payload": message}
        for client in audience:
            client.deliver(event)

    def report_too_large(self, address: Message) -> None:
        """Tell those who wait for a message that was thrown away."""
        error = {"type": "error", "message": wire.TOO_LARGE}
        if address.get("messageID") == FromGame.LOADED:
            for client in self._audience(FromGame.LOADED, address):
                client.deliver(error)
        elif address.get("returnID") in self._pending:
            client, request_id = self._pending.pop(address["returnID"])
            client.deliver(error | {"requestId": request_id})

    async def _execute(self, client: Client, frame: Message) -> None:
        if client not in self.clients:
            raise ValueError("Not registered")
        if not isinstance(frame.get("script"), str):
            raise ValueError("executeLua needs a script")
        return_id = next(self._return_ids)
        self._pending[return_id] = (client, frame.get("requestId"))
        if len(self._pending) > _MAX_PENDING:
            del self._pending[next(iter(self._pending))]
        target = {"guid": frame.get("guid") or wire.GLOBAL, "returnID": return_id}
        await wire.send_to_game(*self._game, {"messageID": ToGame.EXECUTE, "script": frame["script"], **target})

    async def _command(self, frame: Message) -> None:
        payload = frame.get("payload")
        if not isinstance(payload, dict):
            raise ValueError("command needs a payload object")
        if payload.get("messageID") == ToGame.GET_SCRIPTS and frame.get("private"):
            self._private_fetches.append(time.monotonic() + _PRIVATE_SECONDS)
        elif payload.get("messageID") in (ToGame.GET_SCRIPTS, ToGame.SAVE_AND_PLAY):
            # Answers cannot be told apart, and this one must reach everybody.
            self._private_fetches.clear()
        try:
            await wire.send_to_game(*self._game, payload)
        except wire.STREAM_ERRORS:
            self._private_fetches.clear()
            raise

    def _return(self, message: Message) -> None:
        return_id = message.get("returnID")
        if isinstance(return_id, int | float) and return_id in self._pending:
            client, request_id = self._pending.pop(int(return_id))
            value = {"returnValue": message["returnValue"]} if "returnValue" in message else {}
            client.deliver({"type": "return", "requestId": request_id, **value})

    def _audience(self, kind: int, message: Message) -> list[Client]:
        """Who gets a message. A route tag that picks one client is taken off it."""
        if kind == FromGame.LOADED:
            self._private_fetches = [expiry for expiry in self._private_fetches if expiry > time.monotonic()]
            if self._private_fetches:
                # An editor would take it for a load, and write it over the files that its user is editing.
                self._private_fetches.pop(0)
                return [client for client in self.clients if str(client.id).startswith(wire.OUR_NAME)]
        field = _TAGGED_FIELD.get(kind, "")
        text = message.get(field)
        if isinstance(text, str) and (prefix := wire.TAG_PREFIX.match(text)):
            for client in self.clients:
                if client.tag == prefix[1]:
                    message[field] = text[prefix.end() :]
                    return [client]
        return list(self.clients)
