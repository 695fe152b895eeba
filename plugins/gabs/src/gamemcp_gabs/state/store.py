"""One game's state folder. Files are replaced whole, so reading needs no lock; every change is made under one."""

import contextlib
import time
from collections.abc import Callable
from typing import TypeVar

import anyio
from filelock import FileLock, Timeout
from pydantic import ValidationError

from gamemcp import Host, files
from gamemcp_gabs import system
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.settings import CLAIM_FILE, Folders, GabsSettings
from gamemcp_gabs.state.records import Claim, EndpointCache, Exit, File, History, Lease

F = TypeVar("F", bound=File)
T = TypeVar("T")

LOCK_SECONDS = 10
_FILE_NAMES: dict[type[File], str] = {
    Claim: CLAIM_FILE,
    History: "history.json",
    Lease: "lease.json",
    Exit: "exit.json",
    EndpointCache: "endpoint.json",
}
# The others can be lost in a power cut, which ends the game too, and they are written while somebody waits.
_SYNCED = (Claim, History)
_SHARING_RETRIES = 20


class Store:
    def __init__(self, host: Host[GabsSettings], game_id: str, folders: Folders) -> None:
        self.game_id = game_id
        self.folders = folders
        self.folder = folders.of_game(game_id)
        self.log = self.folder / "launch.log"
        self.older_log = self.folder / "launch.log.1"
        self.paths = {kind: self.folder / name for kind, name in _FILE_NAMES.items()}
        self._host = host

    def claim(self) -> Claim | None:
        """Raises blocked_unknown_state if there is one that cannot be read: a game may be running behind it."""
        try:
            return self._parse(Claim)
        except (OSError, ValidationError) as error:
            why = error.strerror if isinstance(error, OSError) else "it is damaged, or from a newer game-mcp"
            message = f"{self.paths[Claim]} cannot be read ({why}). {self.forget_advice}"
            raise outcome("blocked_unknown_state", self.game_id, message) from None

    def readable_claim(self) -> Claim | None:
        """For reports. Whatever acts on the answer must use `claim`, which tells damaged from absent."""
        return self.read(Claim)

    @property
    def forget_advice(self) -> str:
        command = self.folders.command(f"repair {self.game_id} --forget-runtime")
        return f"If the game is surely not running, the user can run: {command}"

    def read(self, kind: type[F]) -> F | None:
        """For the files that can be done without: one that cannot be read counts as absent."""
        try:
            return self._parse(kind)
        except (OSError, ValidationError):
            return None

    def write(self, record: File) -> None:
        content = record.model_dump_json(by_alias=True, indent=2)
        files.write_atomic(self.paths[type(record)], content, private=True, sync=isinstance(record, _SYNCED))

    def remove(self, *kinds: type[File]) -> None:
        def unlink() -> None:
            for kind in kinds:
                self.paths[kind].unlink(missing_ok=True)

        _unless_shared(unlink)

    async def locked(self, change: Callable[[], T]) -> T:
        """Run `change` in a thread, under the lock. It is seen through even if the call is cancelled meanwhile."""

        def run() -> T:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                with FileLock(self.folder / "state.lock", timeout=LOCK_SECONDS, poll_interval=0.005):
                    return change()
            except Timeout:
                message = f"Another process has held the lock in {self.folder} for {LOCK_SECONDS} s. Try again."
                raise outcome("blocked_unknown_state", self.game_id, message) from None

        with anyio.CancelScope(shield=True):
            return await self._host.in_thread(run)
        raise AssertionError("nothing cancels a shielded scope")

    async def update(self, launch_id: str, change: Callable[[Claim], None]) -> Claim | None:
        """Change the claim, unless it is another launch's by now. Gives it as changed."""

        def apply() -> Claim | None:
            claim = self.claim()
            if claim is None or claim.launch_id != launch_id:
                return None
            before = claim.model_dump()
            change(claim)
            if claim.model_dump() != before:
                self.write(claim)
            return claim

        return await self.locked(apply)

    def _parse(self, kind: type[F]) -> F | None:
        try:
            return kind.model_validate_json(_unless_shared(self.paths[kind].read_bytes))
        except FileNotFoundError:
            return None


def _unless_shared(operation: Callable[[], T]) -> T:
    """Windows refuses a file for the moment that another process takes to read or replace it."""
    for _ in range(_SHARING_RETRIES if system.NAME == "windows" else 0):
        with contextlib.suppress(PermissionError):
            return operation()
        time.sleep(0.005)
    return operation()
