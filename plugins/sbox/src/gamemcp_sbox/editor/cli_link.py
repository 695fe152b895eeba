"""An editor or a game, through `sbox-cli --connect`: JSON lines on a child's standard streams."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from gamemcp import ToolError
from gamemcp_sbox.editor.instances import Child, Instance, running_cli
from gamemcp_sbox.editor.link import (
    HANDSHAKE,
    HANDSHAKE_ID,
    MAX_REPLY_BYTES,
    STATUS,
    Link,
    encode_request,
    no_handler,
    reading_reply,
    reply_too_large,
)
from gamemcp_sbox.engine import local_path
from gamemcp_sbox.model import as_text

_CONNECT_SECONDS = 30
# Each call has a deadline of its own, so sbox-cli's is put as far off as it goes.
_TIMEOUTS = ("--startup-timeout", "5", "--request-timeout", "86400")
_INITIALIZED = b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n'
_PARSED_IN_PLACE_BYTES = 2**18
_BAD_ARGUMENT = ("Unknown argument '", "Missing required argument '", "Couldn't convert argument '")
_NOT_PICKED_UP = "TimeoutException: The main thread"
# .NET's own words, when the main thread has not come back from a call within 30 seconds.
_NO_ANSWER = "The operation has timed out"


class CliLink(Link):
    """It only ever attaches. --project and --game start an instance that is killed, unsaved, when sbox-cli ends."""

    _child: Child

    def __init__(self, cli: Path, instance: Instance) -> None:
        super().__init__(_CONNECT_SECONDS)
        self.cli = cli
        self.instance = instance
        self.has_shaken_hands = False

    def __str__(self) -> str:
        return str(self.instance)

    @property
    def address(self) -> dict[str, Any]:
        return {"instance": vars(self.instance)}

    async def list_tools(self) -> list[Mapping[str, Any]]:
        # tools/list has only a handful. An empty search has them all.
        reply = await self.call("search_tools")
        with reading_reply():
            return list(reply.json()["tools"])

    async def run_link(self, ready: Callable[[], None]) -> None:
        exchange_folder = None
        try:
            async with running_cli(self.cli, "--connect", str(self.instance.pid), *_TIMEOUTS) as child:
                lines = BufferedByteReceiveStream(child.stdout)
                connected = False
                try:
                    exchange_folder = await self._shake_hands(child, lines)
                    self._child, connected = child, True
                    ready()
                    while True:
                        self.deliver(await self._receive(lines))
                except (anyio.IncompleteRead, anyio.BrokenResourceError, ConnectionError):
                    raise self._ended(await child.last_words(), connected) from None
        finally:
            _remove_if_empty(exchange_folder)

    async def send(self, request_id: Any, method: str, params: Mapping[str, Any]) -> None:
        line = encode_request(request_id, method, params) + b"\n"
        self.unanswered = request_id
        await self._child.stdin.send(line)

    async def _shake_hands(self, child: Child, lines: BufferedByteReceiveStream) -> Path | None:
        """Gives the folder that the editor has made for this connection."""
        await child.stdin.send(encode_request(HANDSHAKE_ID, "initialize", HANDSHAKE) + b"\n")
        while (answer := await self._receive(lines)).get("id") != HANDSHAKE_ID:
            pass
        with reading_reply():
            about = answer["result"]["_meta"]
            found = Instance.from_json(about)
            folder = local_path(as_text(about["exchangeDirectory"])) if about.get("exchangeDirectory") else None
        if (found.pid, found.kind) != (self.instance.pid, self.instance.kind):
            _remove_if_empty(folder)
            raise ToolError("not_connected", f"The s&box {self.instance} has ended.", cause="environment")
        self.instance, self.has_shaken_hands = found, True
        await child.stdin.send(_INITIALIZED)
        return folder

    async def _receive(self, lines: BufferedByteReceiveStream) -> dict[str, Any]:
        line = b""
        # A wrapper script may print lines of its own.
        while not line.startswith(b"{"):
            try:
                line = await lines.receive_until(b"\n", MAX_REPLY_BYTES)
            except anyio.DelimiterNotFound:
                raise reply_too_large() from None
        with reading_reply():
            small = len(line) < _PARSED_IN_PLACE_BYTES
            message: dict[str, Any] = json.loads(line) if small else await self.game.host.in_thread(json.loads, line)
            if message.get("id") is None and "error" in message:
                # It could not parse the one request that it had, perhaps for being nested too deep.
                self.unanswered = None
                reason = as_text(message["error"]["message"])[:200]
                raise ToolError("invalid_argument", f"The editor could not read the request: {reason}")
        return message

    def _ended(self, reason: str, connected: bool) -> ToolError:
        if reason.startswith("MCP message exceeds"):
            return reply_too_large()
        if connected:
            return ToolError("connection_lost", f"The link to the s&box {self.instance} ended: {reason}", cause="game")
        return ToolError("not_connected", f"sbox-cli did not reach the {self.instance}: {reason}", cause="environment")

    def failure(self, tool: str, text: str, flagged: bool) -> ToolError | None:
        return editor_failure(tool, text) if flagged else None


def editor_failure(tool: str, text: str) -> ToolError:
    if text.startswith("Unknown tool '"):
        return no_handler(tool)
    if text.startswith((_NOT_PICKED_UP, _NO_ANSWER)):
        # The second is also the answer to a call that has begun, and holds the main thread itself.
        executed = False if text.startswith(_NOT_PICKED_UP) else None
        message = "The s&box editor is blocked, by a dialog or a long job. Ask the user to look at it."
        return ToolError("timeout", message, cause="game", next_actions=[STATUS], executed=executed)
    lines = [line for line in text.removeprefix("Exception: ").splitlines() if not line.startswith("at ")]
    message = f"The editor's {tool} failed: {' '.join(lines)[:2000]}"
    if text.startswith(_BAD_ARGUMENT):
        return ToolError("editor_error", message, executed=False)
    return ToolError("editor_error", message, cause="game")


def step_failure(tool: str, text: str) -> ToolError | None:
    """A step that fails ends its `call_tools`, and only its text shows that."""
    prefix = f"{tool} failed: "
    return editor_failure(tool, text.removeprefix(prefix)) if text.startswith(prefix) else None


def _remove_if_empty(exchange_folder: Path | None) -> None:
    if exchange_folder is not None and exchange_folder.parent.name == "sbox-cli":
        with suppress(OSError):
            exchange_folder.rmdir()
