"""The running game: the link to it, and what has been heard over that link."""

from typing import Any

import anyio

from gamemcp import EventLog
from gamemcp_tts import lua
from gamemcp_tts.console import Console
from gamemcp_tts.link import wire
from gamemcp_tts.link.bridge import TtsBridge
from gamemcp_tts.link.wire import Message
from gamemcp_tts.live_scripts import LiveScripts
from gamemcp_tts.operations import OPERATION_SECONDS, failure, no_answer, operate
from gamemcp_tts.settings import TtsSettings


class Session:
    """Creating one opens no port.

    Attributes:
        turn: Held while the caller's Lua is on its way.
    """

    def __init__(self, settings: TtsSettings, events: EventLog) -> None:
        self.bridge = TtsBridge(settings, self._hear)
        self.scripts = LiveScripts(self.bridge)
        self.console = Console(events, self.scripts.describe_error)
        self.turn = anyio.Lock(fast_acquire=True)

    @property
    def save_path(self) -> str:
        """The loaded save, or "" until the game has named it."""
        return self.scripts.latest.save_path if self.scripts.latest else ""

    async def ask(self, operation: str, seconds: float = OPERATION_SECONDS, /, **arguments: Any) -> Any:
        """Call one of the functions in our Lua files."""
        return await operate(self.bridge, lua.operation(operation, arguments), seconds)

    async def begin(self, operation: str, seconds: float, /, **arguments: Any) -> tuple[Any, Any]:
        """Call one that answers again some frames later. Gives both answers; the second is None if it never came."""
        chunk = lua.operation(operation, arguments)
        later: Message = {}
        done = anyio.Event()

        def receive(signal: Message) -> None:
            later.update(wire.decode(f'{{"value":{wire.text_of(signal, "answer")}}}'.encode(errors="replace")) or {})
            done.set()

        with self.console.signals(chunk.token, receive):
            first = await operate(self.bridge, chunk, max(seconds, OPERATION_SECONDS))
            with anyio.move_on_after(seconds):
                await done.wait()
        if isinstance(value := later.get("value"), dict) and "raised" in value:
            raise failure(value["raised"], executed=True)
        return first, value

    async def finish(self, operation: str, seconds: float, /, **arguments: Any) -> Any:
        """Like `begin`, for one whose second answer is all that counts."""
        if (answer := (await self.begin(operation, seconds, **arguments))[1]) is None:
            raise no_answer()
        return answer

    def _hear(self, message: Message, fetched: bool) -> None:
        self.scripts.note(message, fetched=fetched)
        if not fetched:
            self.console.hear(message)
