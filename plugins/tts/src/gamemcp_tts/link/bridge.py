"""Requests to the game, and finding out what became of those that get no answer."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio

from gamemcp import Bridge, NextAction, ToolError
from gamemcp_tts.link import wire
from gamemcp_tts.link.route import Route
from gamemcp_tts.link.wire import FromGame, Message, ToGame
from gamemcp_tts.settings import TtsSettings

PING_SECONDS = 5.0
# How long a request waits before the game is asked whether it is still there.
PATIENCE_SECONDS = 1.0
# Messages can overtake each other, so an answer is given this long after a later request has been answered.
LOST_AFTER_SECONDS = 3.0
UNCOMPILED_AFTER_SECONDS = 0.5
_SYNTAX_ERROR = re.compile(r" near |unfinished |malformed ")
_START = NextAction("games_start", "Start the game. The user then loads a save.", {"gameId": "tts"})


@dataclass
class _Request:
    """One request on its way.

    Attributes:
        payload: The message for the game.
        doubt: Set by an error that may mean that this chunk did not compile.
    """

    payload: Message
    id: int | None = None
    doubt: anyio.Event | None = None
    sent: anyio.Event = field(default_factory=anyio.Event)


def is_chunk_error(message: Message) -> bool:
    """Whether an error is from some editor's chunk. Errors carry no id, so it need not be ours."""
    return message.get("messageID") == FromGame.ERROR and any(
        "executeScript" in wire.text_of(message, key) for key in ("error", "errorMessagePrefix")
    )


def is_syntax_error(message: Message) -> bool:
    return is_chunk_error(message) and bool(_SYNTAX_ERROR.search(wire.text_of(message, "error")))


class TtsBridge(Bridge):
    """The four things that the game can be asked, over whichever route is open.

    Attributes:
        links: How many links were made. While it stays the same, no message was missed.
    """

    def __init__(self, settings: TtsSettings, on_message: Callable[[Message, bool], None]) -> None:
        """`on_message` gets all but returns, and whether the message answers our request for the scripts."""
        super().__init__(connect_timeout=15)
        self.route = Route(settings, self._on_frame)
        self.links = 0
        self._on_message = on_message
        self._requests: dict[int, _Request] = {}

    async def run_link(self, ready: Callable[[], None]) -> None:
        self.links += 1
        try:
            await self.route.run(ready)
        except* wire.TooLargeError:
            raise ToolError("reply_too_large", f"{wire.TOO_LARGE}.", cause="game") from None

    async def send(self, request_id: Any, method: str, params: Mapping[str, Any]) -> None:
        request: _Request = params["request"]
        request.id = request_id
        self._requests[request_id] = request
        payload = request.payload
        if payload["messageID"] == ToGame.EXECUTE:
            frame = {"type": "executeLua", "script": payload["script"], "guid": payload["guid"]}
        else:
            frame = {"type": "command", "payload": payload, "private": True}
        await self.route.post(frame | {"requestId": request_id})
        if payload["messageID"] == ToGame.CUSTOM and self.in_flight:
            # Nothing acknowledges a custom message, so an answer to the next request stands in.
            await self.route.post({"type": "executeLua", "script": "return true", "requestId": request_id})
        request.sent.set()

    def request_failed(self, error: ToolError, *, may_have_run: bool) -> ToolError:
        """With the cause apart from the outcome, for `tts_status` and `doctor`, which make no call of the user's."""
        failure = super().request_failed(error, may_have_run=may_have_run)
        failure.__cause__ = error
        return failure

    async def check(self) -> None:
        await self.ping(PING_SECONDS)

    async def ping(self, seconds: float) -> None:
        payload = {"messageID": ToGame.EXECUTE, "script": "return true", "guid": wire.GLOBAL}
        await self._ask(_Request(payload), seconds)

    async def execute(self, script: str, guid: str, seconds: float, *, may_not_compile: bool = False) -> Any:
        """What a chunk returned. None if the game has moved on without answering."""
        payload = {"messageID": ToGame.EXECUTE, "script": script, "guid": guid}
        return await self._ask_and_watch(_Request(payload, doubt=anyio.Event() if may_not_compile else None), seconds)

    async def get_scripts(self, seconds: float) -> None:
        """Returns once the scripts have gone to `on_message`."""
        await self._ask_and_watch(_Request({"messageID": ToGame.GET_SCRIPTS}), seconds)

    async def save_and_play(self, states: list[Message], seconds: float) -> None:
        """Returns at the next load."""
        await self._ask_and_watch(_Request({"messageID": ToGame.SAVE_AND_PLAY, "scriptStates": states}), seconds)

    async def send_custom(self, message: Message, seconds: float) -> None:
        await self.ping(seconds)
        await self._ask_and_watch(_Request({"messageID": ToGame.CUSTOM, "customMessage": message}), seconds)

    async def _ask(self, request: _Request, seconds: float) -> Any:
        try:
            return await self.request("send", {"request": request}, timeout=seconds)
        finally:
            if request.id is not None:
                del self._requests[request.id]

    async def _ask_and_watch(self, request: _Request, seconds: float) -> Any:
        async with anyio.create_task_group() as group:
            group.start_soon(self._watch, request)
            try:
                return await self._ask(request, seconds)
            except ToolError as error:
                # Raised out here, or the task group would wrap it.
                failure = error
            finally:
                group.cancel_scope.cancel()
        raise failure

    async def _watch(self, request: _Request) -> None:
        """The game never reports a crash or a lost answer. It takes requests in turn, so a later one shows both."""
        await request.sent.wait()
        doubt = request.doubt or anyio.Event()
        with anyio.move_on_after(PATIENCE_SECONDS):
            await doubt.wait()
        while True:
            if request.payload["messageID"] == ToGame.SAVE_AND_PLAY:
                await self._wait_while_game_is_open()
            try:
                await self.ping(PATIENCE_SECONDS * 2)
            except ToolError as error:
                if error.code == "game_not_running":
                    self.reject(request.id, _crashed())
                    return
            else:
                if request.payload["messageID"] == ToGame.EXECUTE:
                    await anyio.sleep(UNCOMPILED_AFTER_SECONDS if doubt.is_set() else LOST_AFTER_SECONDS)
                    self.resolve(request.id, None)
                    return
            await anyio.sleep(PATIENCE_SECONDS)

    async def _wait_while_game_is_open(self) -> None:
        """A game that is reloading has no script to answer with, so it is asked only if its process is not seen."""
        from gamemcp_tts import installation

        while await self.game.host.in_thread(installation.is_open):
            await anyio.sleep(PATIENCE_SECONDS)

    def _on_frame(self, frame: Message) -> None:
        match frame:
            case {"type": "return", "requestId": int(request_id)}:
                self.resolve(request_id, frame.get("returnValue"))
            case {"type": "event", "payload": {"messageID": int()} as message}:
                self._on_event(dict(message))
            case {"type": "error", "message": wire.TOO_LARGE, "requestId": int(request_id)}:
                self.reject(request_id, _too_large("It ran. Ask for less."))
            case {"type": "error", "message": wire.TOO_LARGE}:
                for request in self._waiting(ToGame.GET_SCRIPTS, ToGame.SAVE_AND_PLAY):
                    self.reject(request.id, _too_large("It holds all the mod's scripts. Use the tts_save_ tools."))
            case {"type": "error", "message": str(text), "requestId": int(request_id)} if request_id in self._requests:
                self._refuse(self._requests[request_id], text)
            case {"type": "error", "message": str(text)} if text.startswith("command") and "requestId" not in frame:
                # Other gateways do not say which command failed.
                commands = self._waiting(ToGame.GET_SCRIPTS, ToGame.SAVE_AND_PLAY, ToGame.CUSTOM)
                for request in commands:
                    self._refuse(request, text, surely_this=len(commands) == 1)

    def _on_event(self, message: Message) -> None:
        is_load = message["messageID"] == FromGame.LOADED
        if is_load and not isinstance(message.get("scriptStates"), list):
            return
        self._on_message(message, is_load and bool(self._waiting(ToGame.GET_SCRIPTS)))
        if is_load:
            for request in self._waiting(ToGame.GET_SCRIPTS, ToGame.SAVE_AND_PLAY):
                self.resolve(request.id, None)
        elif is_syntax_error(message):
            for request in self._requests.values():
                if request.doubt is not None:
                    request.doubt.set()

    def _waiting(self, *kinds: ToGame) -> list[_Request]:
        return [request for request in self._requests.values() if request.payload["messageID"] in kinds]

    def _refuse(self, request: _Request, reason: str, *, surely_this: bool = True) -> None:
        only_the_receipt = request.payload["messageID"] == ToGame.CUSTOM and reason.startswith("executeLua")
        if "refused" not in reason.lower():
            message = f"The request did not get through: {reason[:200]}. It may have run: check before repeating it."
            error = ToolError("send_failed", message, cause="environment", executed="unknown")
        elif only_the_receipt or not surely_this:
            error = _crashed()
        else:
            message = "Tabletop Simulator is not running, or has no game loaded. Start it and load a save."
            closed = ToolError("game_not_running", message, cause="environment", next_actions=[_START])
            error = self.request_failed(closed, may_have_run=False)
        self.reject(request.id, error)


def _too_large(advice: str) -> ToolError:
    return ToolError("reply_too_large", f"{wire.TOO_LARGE}. {advice}", cause="game", executed="unknown")


def _crashed() -> ToolError:
    message = "Tabletop Simulator closed or crashed during the call, which may have run. Start it and load a save."
    return ToolError("game_closed", message, cause="game", next_actions=[_START], executed="unknown")
