"""Getting a link to the claimed game when one is needed, and saying why when there is none."""

import contextlib

import anyio

from gamemcp import ToolError
from gamemcp_gabs.launch import delivery
from gamemcp_gabs.lifecycle import claims, exits, inspection, outside
from gamemcp_gabs.lifecycle.liveness import Evidence
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.lifecycle.watcher import Watcher
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.protocol.connection import Connection
from gamemcp_gabs.state.records import Claim

_TOOL_LIST_SECONDS = 5


class Link:
    """`watcher` keeps it up, once there has been one."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.watcher = Watcher(session, self.attach)
        self._preparing = anyio.Lock(fast_acquire=True)
        self._taking_lease = anyio.Lock(fast_acquire=True)

    async def ensure(self, *, take_lease: bool) -> None:
        """Make the link ready, or raise why it cannot be. Merely looking at a game does not take its lease."""
        session = self.session
        if session.is_linked and (not take_lease or session.ownership.use(session.bridge.launch_id or "")):
            return
        claim = session.store.claim()
        if claim is None and (sighting := await outside.find_by_endpoint(session)):
            claim = await claims.create(session, sighting[0])
        if claim is None:
            raise exits.not_running(session)
        try:
            if claim.endpoint is None:
                raise no_endpoint(session, claim)
            session.ownership.refuse_if_taken(claim.launch_id)
            if take_lease:
                async with self._taking_lease:
                    if not session.ownership.use(claim.launch_id):
                        await session.ownership.take(claim.launch_id)
            await self.attach(claim)
        except ToolError as error:
            if error.code != "blocked_by_active_runtime_owner" and (await claims.reconcile(session)).claim is None:
                raise exits.not_running(session) from None
            error.executed = False
            raise

    async def attach(self, claim: Claim) -> None:
        """One attempt to connect."""
        session = self.session
        secrets = session.secrets_of(claim)
        if secrets.lacks_a_secret:
            # Another server launched it. Its process still has the inputs, which saves searching every message.
            await session.host.in_thread(lambda: list(map(secrets.learn, inspection.given_texts(claim.tracked))))
        await session.bridge.aim(claim.launch_id, claim.endpoint)
        session.bridge.screen = secrets.screen
        self.watcher.follow(claim.launch_id)
        await session.bridge.connect()
        async with self._preparing:
            connection = session.bridge.connection
            if connection is not None and connection is not session.prepared:
                await self._record_first_answer(claim, connection)
                # A game that is slow to list its tools is connected all the same. The next search asks again.
                with anyio.move_on_after(_TOOL_LIST_SECONDS), contextlib.suppress(ToolError):
                    if session.bridge.connection is connection:
                        await session.mirror.refresh()
                session.prepared = connection
        if not session.is_linked:
            raise outcome("not_connected", session.id, f"{session.id} closed the link as soon as it was made.")

    async def _record_first_answer(self, claim: Claim, connection: Connection) -> None:
        session = self.session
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


def no_endpoint(session: Session, claim: Claim) -> ToolError:
    game_id = session.id
    if claim.operation is not None:
        return outcome("not_connected", game_id, f"A {claim.operation.action} of {game_id} is under way.")
    attach = session.folders.command(f"attach {game_id} --port PORT --token TOKEN")
    message = (
        f"{game_id} was not started here, so its port and token are not known. Stop it and start it again, or "
        f"have the user run: {attach}"
    )
    return outcome("external_instance_detected", game_id, message)
