"""The background work for one launch: dialling, reconnecting, keeping the lease and noticing the end."""

import contextlib
import math
from collections.abc import Awaitable, Callable

import anyio

from gamemcp import ToolError
from gamemcp_gabs.lifecycle import claims, exits
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.state.records import Claim

_TICK_SECONDS = 0.2
_SHORTEST_REDIAL_SECONDS = 0.02
_LONGEST_REDIAL_SECONDS = 1.0
_LOOK_EVERY_SECONDS = 5.0


class Watcher:
    """`attach` makes one attempt to connect."""

    def __init__(self, session: Session, attach: Callable[[Claim], Awaitable[None]]) -> None:
        self._session = session
        self._attach = attach
        self._launch_id: str | None = None
        self._woken = anyio.Event()
        self._link_ended = False
        self._alive_count: int | None = None
        self._dial_until = -math.inf
        self._dialling_since = 0.0
        self._next_dial = 0.0
        self._next_look = 0.0
        session.bridge.on_end = self._note_lost_link

    def follow(self, launch_id: str, *, dial_seconds: float = 0) -> None:
        """Watch a launch until it ends. A bridge that has never answered is dialled for `dial_seconds` more."""
        now = anyio.current_time()
        if launch_id != self._launch_id:
            self._launch_id, self._alive_count, self._link_ended = launch_id, None, False
            self._dial_until, self._dialling_since, self._next_look = -math.inf, now, now + _LOOK_EVERY_SECONDS
            self._session.game.spawn(self._run, launch_id)
        self._dial_until = max(self._dial_until, now + dial_seconds)

    @property
    def is_dialling(self) -> bool:
        """Whether a bridge that has never answered is still being dialled."""
        return anyio.current_time() < self._dial_until

    def _note_lost_link(self) -> None:
        self._link_ended = True
        self._dialling_since = self._next_dial = anyio.current_time()
        self._woken.set()

    def stop(self) -> None:
        self._launch_id = None

    async def _run(self, launch_id: str) -> None:
        session = self._session
        while self._launch_id == launch_id:
            self._woken = woken = anyio.Event()
            pause = _TICK_SECONDS
            # Whoever asks for the game's status is told of a damaged claim or a full disk. Here, keep trying.
            with contextlib.suppress(ToolError, OSError):
                claim = session.store.claim()
                if claim is None or claim.launch_id != launch_id:
                    self._launch_id = None
                    await exits.note_end(session, launch_id)
                    return
                pause = await self._tend(claim)
            with anyio.move_on_after(pause):
                await woken.wait()

    async def _tend(self, claim: Claim) -> float:
        """One round. Gives the seconds until the next."""
        session = self._session
        bridge, ownership = session.bridge, session.ownership
        await ownership.keep_up(claim.launch_id, connected=session.is_linked, busy=bridge.in_flight > 0)
        if session.is_linked and not bridge.in_flight and ownership.rival(claim.launch_id):
            # Some bridges serve one client at a time.
            await bridge.close()
        dials = (
            not session.is_linked
            and (claim.bridge_seen or self.is_dialling)
            and not ownership.is_another_servers(claim.launch_id)
        )
        if await self._is_worth_a_look(claim, dials) and (await claims.reconcile(session)).claim is None:
            return 0
        if not dials:
            return _TICK_SECONDS
        if anyio.current_time() >= self._next_dial:
            with contextlib.suppress(ToolError):
                await self._attach(claim)
            # The longer a game has kept us waiting, the less often it is asked.
            pause = (anyio.current_time() - self._dialling_since) / 10
            self._next_dial = anyio.current_time() + min(max(pause, _SHORTEST_REDIAL_SECONDS), _LONGEST_REDIAL_SECONDS)
        return min(_TICK_SECONDS, self._next_dial - anyio.current_time())

    async def _is_worth_a_look(self, claim: Claim, dials: bool) -> bool:
        """A look may run the user's status hook, so it is taken only when something has changed, or seldom."""
        if claim.operation is not None:
            return False
        link_ended, self._link_ended = self._link_ended, False
        if link_ended:
            await exits.await_exit(self._session, claim)
        before = len(claim.tracked) if self._alive_count is None else self._alive_count
        self._alive_count = sum(process.alive() is not False for process in claim.tracked)
        if link_ended or self._alive_count < before or (dials and anyio.current_time() >= self._next_look):
            self._next_look = anyio.current_time() + _LOOK_EVERY_SECONDS
            return True
        return False
