"""Posting requests. Those that come in a burst share a file, since files are most of what a call costs the game."""

from collections.abc import Callable

import anyio

from gamemcp_gmod.mailbox import Mailbox

_SMALL_BYTES = 32 * 1024
_MOST_IN_FILE = 64
# A burst is over after this long with no new request.
_QUIET_SECONDS = 0.001
_LONGEST_HOLD_SECONDS = 0.015


class Poster:
    """`on_failure(request_id, error)` hears of each request that could not be written, and so will never run."""

    def __init__(self, mailbox: Mailbox, on_failure: Callable[[str, OSError], None]) -> None:
        self._mailbox = mailbox
        self._on_failure = on_failure
        self._held: dict[str, bytes] = {}
        # For each request in a shared file, all of that file's. The first names it.
        self._files: dict[str, dict[str, bytes]] = {}
        self._wake = anyio.Event()

    def post(self, request_id: str, content: bytes, *, may_share: bool) -> None:
        if may_share and len(content) <= _SMALL_BYTES:
            self._held[request_id] = content
            if len(self._held) >= _MOST_IN_FILE:
                self._flush()
            self._wake.set()
        else:
            self._flush()
            self._write({request_id: content})

    def take_back(self, request_id: str) -> bool:
        """Whether the request was removed before the game had it."""
        if self._held.pop(request_id, None) is not None:
            return True
        shared = self._files.pop(request_id, {request_id: b""})
        if not self._mailbox.take_back(next(iter(shared))):
            return False
        others = {other: content for other, content in shared.items() if self._files.pop(other, None) is not None}
        self._held = others | self._held
        self._wake.set()
        return True

    def forget(self, request_id: str) -> None:
        self._files.pop(request_id, None)

    async def run(self) -> None:
        """Write what is held, once each burst is over."""
        while True:
            if not self._held:
                self._wake = anyio.Event()
                await self._wake.wait()
            deadline, count = anyio.current_time() + _LONGEST_HOLD_SECONDS, 0
            while count != len(self._held) and anyio.current_time() < deadline:
                count = len(self._held)
                await anyio.sleep(_QUIET_SECONDS)
            self._flush()

    def _flush(self) -> None:
        held, self._held = self._held, {}
        if held:
            self._write(held)

    def _write(self, requests: dict[str, bytes]) -> None:
        first = next(iter(requests))
        content = requests[first] if len(requests) == 1 else b'{"requests":[%b]}' % b",".join(requests.values())
        try:
            self._mailbox.post(first, content)
        except OSError as error:
            for request_id in requests:
                self._on_failure(request_id, error)
        else:
            if len(requests) > 1:
                self._files |= dict.fromkeys(requests, requests)
