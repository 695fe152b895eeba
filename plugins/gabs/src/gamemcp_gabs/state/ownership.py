"""The lease that keeps two servers from driving one game at once."""

import time
from collections.abc import Callable
from typing import Any

from gamemcp import files
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.state.records import Lease, Owner, timestamp
from gamemcp_gabs.state.store import Store

_VOUCH_EVERY_SECONDS = 5
_VOUCH_LASTS_SECONDS = 15
# With less than this left, a call renews the lease itself rather than leave that to `keep_up`.
_MARGIN_SECONDS = 0.5


class Ownership:
    """A lease lasts while calls are running, and for `seconds()` after the latest. A call itself only reads it."""

    def __init__(self, store: Store, me: Owner, seconds: Callable[[], float]) -> None:
        self._store = store
        self._me = me
        self._seconds = seconds
        self._last_used = 0.0
        self._leases = files.FileCache(lambda _path: store.read(Lease))

    def lease(self, launch_id: str) -> Lease | None:
        lease = self._store.read(Lease)
        return lease if lease is not None and lease.launch_id == launch_id else None

    def is_mine(self, lease: Lease | None) -> bool:
        return lease is not None and lease.owner.instance == self._me.instance

    def is_another_servers(self, launch_id: str) -> bool:
        """Whether another live server used the game last, even if it is idle now."""
        return self._of_another(launch_id) is not None

    def rival(self, launch_id: str) -> Lease | None:
        """The lease of another live server that is using the game now."""
        lease = self._of_another(launch_id)
        return lease if lease is not None and lease.until > time.time() else None

    def witness(self, launch_id: str) -> Lease | None:
        """The lease of another live server that has a link to the game now."""
        lease = self._of_another(launch_id)
        return lease if lease is not None and time.time() - (lease.connected_at or 0) < _VOUCH_LASTS_SECONDS else None

    def use(self, launch_id: str) -> bool:
        """Note a call. False if the lease has to be taken first."""
        lease = self._leases.get(self._store.paths[Lease])
        if lease is None or lease.launch_id != launch_id or not self.is_mine(lease):
            return False
        self._last_used = time.time()
        return lease.until - self._last_used > _MARGIN_SECONDS

    def refuse_if_taken(self, launch_id: str) -> None:
        if (rival := self.rival(launch_id)) is not None:
            message = (
                f"Another server (process {rival.owner.process.pid}) is using {self._store.game_id}. Wait until it "
                "is idle, or take the game with games_connect and forceTakeover if the user wants that."
            )
            code = "blocked_by_active_runtime_owner"
            error = outcome(code, self._store.game_id, message, status=code, **describe(rival))
            error.executed = False
            raise error

    async def take(self, launch_id: str, *, force: bool = False) -> Lease | None:
        """Gives the lease of the server that it was taken from, if any."""

        def write() -> Lease | None:
            if not force:
                self.refuse_if_taken(launch_id)
            previous = self.lease(launch_id)
            mine = previous is not None and self.is_mine(previous)
            self._last_used = time.time()
            lease = Lease(launch_id=launch_id, owner=self._me, until=self._last_used + self._seconds())
            lease.connected_at = previous.connected_at if previous and mine else None
            self._store.write(lease)
            return None if mine else previous

        return await self._store.locked(write)

    async def keep_up(self, launch_id: str, *, connected: bool, busy: bool) -> None:
        """Bring our lease up to date, if it has fallen behind."""
        now = time.time()
        if busy:
            self._last_used = now
        lease = self.lease(launch_id)
        if lease is None or not self.is_mine(lease):
            return
        until = self._last_used + self._seconds()
        behind = until - lease.until > min(1, self._seconds() / 4)
        vouch_due = now - (lease.connected_at or 0) > _VOUCH_EVERY_SECONDS if connected else lease.connected_at

        def write() -> None:
            if self.is_mine(self.lease(launch_id)):
                self._store.write(lease.model_copy(update={"until": until, "connected_at": now if connected else None}))

        if behind or vouch_due:
            await self._store.locked(write)

    async def release(self) -> None:
        def remove() -> None:
            if self.is_mine(self._store.read(Lease)):
                self._store.remove(Lease)

        if self.is_mine(self._store.read(Lease)):
            await self._store.locked(remove)

    def _of_another(self, launch_id: str) -> Lease | None:
        lease = self.lease(launch_id)
        return None if lease is None or self.is_mine(lease) or lease.owner.process.alive() is False else lease


def describe(lease: Lease) -> dict[str, Any]:
    return {
        "ownerPID": lease.owner.process.pid,
        "ownerLeaseUntil": timestamp(lease.until),
        "ownerLeaseRemainingMs": max(0, round((lease.until - time.time()) * 1000)),
    }
