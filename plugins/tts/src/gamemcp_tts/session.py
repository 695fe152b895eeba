"""The running game: the link to it, and what has been heard over that link."""

from typing import Any

import anyio

from gamemcp import EventLog
from gamemcp_tts import lua
from gamemcp_tts.console import Console
from gamemcp_tts.link.bridge import TtsBridge
from gamemcp_tts.link.wire import Message
from gamemcp_tts.operations import operate
from gamemcp_tts.scripts.live import LiveScripts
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

    async def ask(self, operation: str, /, **arguments: Any) -> Any:
        """Call one of the functions in our Lua files."""
        return await operate(self.bridge, lua.operation(operation, arguments))

    def _hear(self, message: Message, fetched: bool) -> None:
        self.scripts.note(message, fetched=fetched)
        if not fetched:
            self.console.hear(message)
