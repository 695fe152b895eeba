"""Getting a link to the claimed game when one is needed, and saying why when there is none."""

from __future__ import annotations

import contextlib
import signal
from typing import TYPE_CHECKING

import anyio

from gamemcp import ToolError
from gamemcp_gabs.launch import delivery
from gamemcp_gabs.lifecycle import claims, inspection, outside
from gamemcp_gabs.lifecycle.liveness import Evidence
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.protocol.connection import Connection
from gamemcp_gabs.state.records import Claim, Exit

if TYPE_CHECKING:
    from gamemcp_gabs.lifecycle.session import Session

# A dying game closes its socket a little before the system reports its exit.
EXIT_GRACE_SECONDS = 0.5
_TOOL_LIST_SECONDS = 5
_EVENT_TAIL = 1500


class Link:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._set_up: Connection | None = None
        self._setting_up = anyio.Lock(fast_acquire=True)
        self._taking_lease = anyio.Lock(fast_acquire=True)
        self._ended_launch: str | None = None
        self._latest_exit: Exit | None = None

    @property
    def ready(self) -> bool:
        """Connected, with the launch recorded and the tools fetched."""
        bridge = self._session.bridge
        return bridge.state == "connected" and bridge.connection is self._set_up and self._set_up is not None

    async def ensure(self, *, take_lease: bool) -> None:
        """Make the link ready, or raise why it cannot be. Merely looking at a game does not take its lease."""
        session = self._session
        if self.ready and (not take_lease or session.ownership.use(session.bridge.launch_id or "")):
            return
        claim = session.store.claim()
        if claim is None and (sighting := await outside.find_by_endpoint(session)):
            claim = await claims.create(session, sighting[0])
        if claim is None:
            raise self.not_running()
        try:
            if claim.endpoint is None:
                raise self.no_endpoint(claim)
            session.ownership.refuse_if_taken(claim.launch_id)
            if take_lease:
                async with self._taking_lease:
                    if not session.ownership.use(claim.launch_id):
                        await session.ownership.take(claim.launch_id)
            await self.attach(claim)
        except ToolError as error:
            if error.code != "blocked_by_active_runtime_owner" and (await claims.reconcile(session)).claim is None:
                raise self.not_running() from None
            error.details["executed"] = False
            raise

    async def attach(self, claim: Claim) -> None:
        """One attempt to connect."""
        session = self._session
        await session.bridge.aim(claim.launch_id, claim.endpoint)
        session.watcher.follow(claim.launch_id)
        await session.bridge.connect()
        async with self._setting_up:
            connection = session.bridge.connection
            if connection is not None and connection is not self._set_up:
                await self._record_first_answer(claim, connection)
                # A game that is slow to list its tools is connected all the same. The next search asks again.
                with anyio.move_on_after(_TOOL_LIST_SECONDS), contextlib.suppress(ToolError):
                    if session.bridge.connection is connection:
                        await session.mirror.refresh()
                self._set_up = connection
        if not self.ready:
            raise outcome("not_connected", session.id, f"{session.id} closed the link as soon as it was made.")

    async def explain_loss(self, error: ToolError) -> ToolError:
        """The game's exit, if that is why a call lost its link."""
        session = self._session
        if (claim := session.store.readable_claim()) is not None:
            await self.await_exit(claim)
        if (await claims.reconcile(session)).claim is not None:
            return error
        return self.not_running(executed=error.details.get("executed", "unknown"))

    async def await_exit(self, claim: Claim) -> None:
        """Give a game whose link has dropped a moment to finish dying."""
        child = self._session.children.get(claim.launch_id) if claim.child else None
        with anyio.move_on_after(EXIT_GRACE_SECONDS):
            while not self.ready and (
                (child is not None and child.returncode is None) or any(process.alive() for process in claim.tracked)
            ):
                await anyio.sleep(0.002)

    async def note_end(self, launch_id: str, ended: Exit | None = None) -> None:
        """Let go of a launch that is over, whoever removed its claim, and say so once."""
        session = self._session
        if launch_id == self._ended_launch:
            return
        self._ended_launch = launch_id
        self._latest_exit = ended
        ended = self.last_exit()
        if ended is not None and ended.launch_id == launch_id:
            if ended.requested:
                session.mirror.clear()
            else:
                fields = ended.as_json() | {"outputTail": ended.output_tail[-_EVENT_TAIL:]}
                kind = "exit" if ended.exit_code == 0 else "error"
                session.game.events.emit(kind, f"{session.id} {describe_exit(ended)}.", **fields)
        if session.bridge.launch_id == launch_id:
            with anyio.CancelScope(shield=True):
                await session.bridge.aim(None, None)

    def last_exit(self) -> Exit | None:
        known = [ended for ended in (self._latest_exit, self._session.store.read(Exit)) if ended is not None]
        ended = max(known, key=lambda candidate: candidate.at, default=None)
        child = self._session.children.get(ended.launch_id) if ended else None
        if ended is not None and ended.exit_code is None and child is not None and child.returncode:
            # Another process noticed first, and only we are told the code.
            ended.exit_code = child.returncode
        return ended

    def not_running(self, executed: object = False) -> ToolError:
        game_id = self._session.id
        effect = "The call may have run: check before repeating it." if executed else "The call did not run."
        ended = self.last_exit()
        if ended is None or ended.requested:
            return outcome("not_running", game_id, f"{game_id} is not running. {effect}", executed=executed)
        message = f"{game_id} {describe_exit(ended)}; outputTail has its last lines. {effect}"
        return outcome("game_exited", game_id, message, executed=executed, **ended.as_json())

    def no_endpoint(self, claim: Claim) -> ToolError:
        game_id = self._session.id
        if claim.operation is not None:
            return outcome("not_connected", game_id, f"A {claim.operation.action} of {game_id} is under way.")
        attach = self._session.game.folders.command(f"attach {game_id} --port PORT --token TOKEN")
        message = (
            f"{game_id} was not started here, so its port and token are not known. Stop it and start it again, or "
            f"have the user run: {attach}"
        )
        return outcome("external_instance_detected", game_id, message)

    async def _record_first_answer(self, claim: Claim, connection: Connection) -> None:
        session = self._session
        stored = session.store.claim()
        if stored is None or stored.bridge_seen or claim.endpoint is None:
            return
        workload = await session.host.in_thread(inspection.find_workload, claim.endpoint, stored.child)

        def record(current: Claim) -> None:
            if not current.bridge_seen:
                current.reports_attention = session.bridge.reports_attention
                current.workload = workload
                if current.sent is not None:
                    current.delivery = delivery.verify(current.sent, connection.welcome.get("observed"))
                claims.mark_running(session, current, Evidence("running", "gabp", ""))
                session.track_record.count_connection(current)

        await session.store.update(claim.launch_id, record)


def describe_exit(ended: Exit) -> str:
    """To follow the game's name."""
    code = ended.exit_code
    if code is None:
        return "has exited (only the server that started it is told the exit code)"
    if code < 0:
        with contextlib.suppress(ValueError):
            return f"was ended by {signal.Signals(-code).name}"
    # Windows reports a crash as an NTSTATUS, which people know in hexadecimal.
    return f"exited with code {code:#010x}" if code > 0xFFFF else f"exited with code {code}"
