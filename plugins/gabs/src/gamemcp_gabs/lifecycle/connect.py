"""games_connect, and taking on a game by its port and token."""

import contextlib
from typing import Any

import anyio

from gamemcp import ToolError
from gamemcp_gabs.lifecycle import claims, liveness, outside
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import next_actions, outcome
from gamemcp_gabs.state import ownership
from gamemcp_gabs.state.records import Claim, Endpoint

DEFAULT_SECONDS = 15
_REDIAL_SECONDS = 0.1


async def connect(session: Session, *, force: bool, seconds: float) -> dict[str, Any]:
    claim = await _find_claim(session)
    if claim.endpoint is None:
        raise session.link.no_endpoint(claim)
    rival = session.ownership.rival(claim.launch_id)
    if rival is not None and not force:
        return {
            "gameId": session.id,
            "connected": False,
            "foreignOwner": True,
            "ownerActive": True,
            **ownership.describe(rival),
            "message": "Another server is using the game. Connect again once it is idle, or pass forceTakeover.",
            "nextActions": [action.as_json() for action in next_actions(session.id, ["status", "connect"])],
        }
    previous = await session.ownership.take(claim.launch_id, force=force)
    await _dial(session, claim, seconds)
    takeover = {"previousPID": previous.owner.process.pid} if previous else {}
    return {
        "gameId": session.id,
        "connected": True,
        "port": claim.endpoint.port,
        "toolCount": len(session.mirror.tools),
        "idleTakeover": previous is not None and rival is None,
        "forceTakeover": rival is not None,
        **takeover,
    }


async def adopt_endpoint(session: Session, endpoint: Endpoint) -> None:
    """Claim a game that somebody else started, for any server to connect to."""
    evidence = await liveness.knock(session.id, endpoint)
    if evidence.verdict != "running":
        raise outcome("not_connected", session.id, evidence.detail)
    existing = (await claims.reconcile(session)).claim
    replaceable = existing is not None and existing.operation is None and not existing.bridge_seen
    claim = outside.attached_claim(session, endpoint)
    stored = await claims.create(session, claim, replacing=existing if replaceable else None)
    if stored.endpoint != endpoint:
        raise outcome("already_running", session.id, f"{session.id} is running on another endpoint. Stop that first.")


async def _find_claim(session: Session) -> Claim:
    claim = (await claims.reconcile(session)).claim
    if claim is not None and (claim.source != "external" or claim.operation is not None):
        return claim
    sighting = await outside.find_by_endpoint(session, cached_too=True)
    if sighting is None and claim is None:
        sighting = await outside.find(session, [])
    if sighting is not None:
        return await claims.create(session, sighting[0], replacing=claim)
    if claim is None:
        raise session.link.not_running()
    return claim


async def _dial(session: Session, claim: Claim, seconds: float) -> None:
    why = "It accepted the connection, but did not answer."
    with anyio.move_on_after(seconds):
        while True:
            try:
                was_ready = session.link.ready
                await session.link.attach(claim)
                if was_ready:
                    await _refresh(session)
                return
            except ToolError as error:
                if error.code == "stale_bridge_credential":
                    raise
                why = error.message.removesuffix(" The call did not run.")
            current = session.store.claim()
            if current is None or current.launch_id != claim.launch_id:
                raise session.link.not_running()
            await anyio.sleep(_REDIAL_SECONDS)
    seen = await claims.reconcile(session)
    if seen.claim is None:
        raise session.link.not_running()
    message = f"The bridge of {session.id} did not answer within {seconds:g} s. {why} Do not start the game again."
    raise outcome("blocked_unknown_state", session.id, message, evidence=seen.evidence.as_json())


async def _refresh(session: Session) -> None:
    """Over a link that was there already, so that "connected" means that the game answers now."""
    await session.bridge.check()
    with contextlib.suppress(ToolError):
        await session.mirror.refresh()
