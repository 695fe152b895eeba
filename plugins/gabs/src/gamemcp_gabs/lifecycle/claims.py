"""Every change to a claim. Each checks, under the lock, that the claim is still the one that it was meant for."""

import contextlib
import time
from dataclasses import dataclass

from gamemcp import ToolError, processes
from gamemcp_gabs.lifecycle import exits
from gamemcp_gabs.lifecycle.liveness import Evidence, assess
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.state.records import Claim, Exit, Lease, Operation, timestamp

# So many that the limit in bytes decides.
_TAIL_LINES = 10_000
_NO_CLAIM = Evidence("stopped", "claim", "It has not been started, or has ended.")


@dataclass(frozen=True)
class Observation:
    """`cleared` is a claim that this very look found to be over, and removed."""

    claim: Claim | None
    evidence: Evidence
    cleared: Claim | None = None


async def reconcile(session: Session) -> Observation:
    """Bring the claim into line with the evidence. One whose operation is under way is left to its executor."""
    async with session.reconciling:
        claim = session.store.claim()
        if claim is not None and claim.operation is not None and not _is_under_way(session, claim.operation):
            await end_operation(session, claim.launch_id, claim.operation, "interrupted")
            claim = session.store.claim()
        if claim is None:
            return Observation(None, _NO_CLAIM)
        evidence = await assess(session, claim)
        if claim.operation is not None or evidence.verdict == "unknown":
            return Observation(claim, evidence)
        if evidence.verdict == "running":
            if claim.phase == "starting" or (not claim.adopted and _launcher_is_gone(claim, evidence)):
                claim = await session.store.update(claim.launch_id, lambda new: mark_running(session, new, evidence))
            return Observation(claim, evidence if claim else _NO_CLAIM)
        if claim.unobserved_until is not None:
            return Observation(claim, evidence)
        if await retire(session, claim.launch_id):
            return Observation(None, evidence, claim)
    # Another process changed the claim meanwhile.
    return await reconcile(session)


async def create(session: Session, claim: Claim, *, replacing: Claim | None = None) -> Claim:
    """Store a claim unless there is one. Gives the one that is in force."""

    def write() -> Claim:
        existing = session.store.claim()
        if existing is not None and (replacing is None or existing.model_dump() != replacing.model_dump()):
            return existing
        session.store.write(claim)
        return claim

    return await session.store.locked(write)


def mark_running(session: Session, claim: Claim, evidence: Evidence) -> None:
    """For `Store.update`. A launch counts towards the track record here, once."""
    claim.adopted = claim.adopted or _launcher_is_gone(claim, evidence)
    if evidence.named_and_ours:
        claim.found_by_name = list(evidence.processes)
    if claim.phase == "starting":
        claim.phase, claim.unobserved_until = "active", None
        session.track_record.count_start(claim)


async def end_operation(session: Session, launch_id: str, operation: Operation, code: str) -> None:
    def write() -> None:
        claim = session.store.claim()
        if claim is None or claim.launch_id != launch_id or claim.operation is None:
            return
        if claim.operation.id != operation.id:
            return
        if claim.spawn_state == "preflight":
            session.store.remove(Claim)
            return
        claim.operation = None
        claim.last_action_result = {"action": operation.action, "code": code, "at": timestamp(time.time())}
        if operation.action == "start" and claim.phase == "starting" and (claim.opens_url or code == "unobserved"):
            budget = session.config.start_seconds(session.entry) if session.entry else 0
            claim.unobserved_until = claim.created_at + budget
        session.store.write(claim)

    try:
        await session.store.locked(write)
    finally:
        session.operations.discard(operation.id)


async def retire(session: Session, launch_id: str, operation: Operation | None = None) -> Exit | None:
    """Remove the claim of a game that has ended, noting how. None if that is no longer ours to do."""
    requested = operation is not None and operation.action != "start"
    stored = session.store.readable_claim()
    code = await exits.exit_code(session, stored) if stored and not requested else None

    def remove() -> Exit | None:
        claim = session.store.claim()
        if claim is None or claim.launch_id != launch_id:
            return None
        if (claim.operation and claim.operation.id) != (operation and operation.id):
            return None
        ended = Exit(launch_id=launch_id, requested=requested, exit_code=code, output_tail=output_tail(session, claim))
        ended.launch = None if claim.opens_url else claim.launch
        # Removing files needs no room on the disk, so a full one must not keep a dead game claimed.
        with contextlib.suppress(OSError):
            session.store.write(ended)
        if operation is not None and operation.action == "stop":
            session.track_record.count_clean_stop(claim)
        session.store.remove(Claim, Lease)
        return ended

    ended = await session.store.locked(remove)
    if ended is not None:
        await exits.note_end(session, launch_id, ended)
    return ended


def output_tail(session: Session, claim: Claim) -> str:
    """The end of what the game printed. It reads the disk."""
    if claim.source != "launched":
        return ""
    return session.secrets_of(claim).hide(processes.log_tail(session.store.log, _TAIL_LINES))


def in_progress(game_id: str, operation: Operation) -> ToolError:
    until = timestamp(operation.deadline)
    message = (
        f"A {operation.action} of {game_id} is under way, until {until} at the latest. Wait, and check its status."
    )
    return outcome("operation_in_progress", game_id, message, operation=operation.as_json())


def _is_under_way(session: Session, operation: Operation) -> bool:
    if operation.executor.instance == session.me.instance:
        return operation.id in session.operations
    return time.time() < operation.deadline and operation.executor.process.alive() is not False


def _launcher_is_gone(claim: Claim, evidence: Evidence) -> bool:
    # The socket of a game that has just died can still look connected.
    is_own_socket = evidence.source in ("gabp", "attachment") and claim.workload == claim.child
    return claim.child is not None and not is_own_socket and claim.child.alive() is False
