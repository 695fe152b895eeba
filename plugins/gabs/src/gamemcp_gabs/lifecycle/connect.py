"""games_connect, and taking on a game by its port and token."""

import contextlib
from typing import Any

import anyio

from gamemcp import ToolError
from gamemcp_gabs.lifecycle import claims, exits, liveness, outside
from gamemcp_gabs.lifecycle.link import Link, no_endpoint
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import next_actions, outcome
from gamemcp_gabs.protocol.bridge import cause_of
from gamemcp_gabs.state import ownership
from gamemcp_gabs.state.records import Claim, Endpoint

DEFAULT_SECONDS = 15
_REDIAL_SECONDS = 0.1


async def connect(link: Link, *, force: bool, seconds: float) -> dict[str, Any]:
    session = link.session
    claim = await _find_claim(session)
    if claim.endpoint is None:
        raise no_endpoint(session, claim)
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
    await _dial(link, claim, seconds)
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
    evidence = await liveness.knock(session, endpoint)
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
        raise exits.not_running(session)
    return claim


async def _dial(link: Link, claim: Claim, seconds: float) -> None:
    session = link.session
    why = "It accepted the connection, but did not answer."
    with anyio.move_on_after(seconds):
        while True:
            try:
                was_ready = session.is_linked
                await link.attach(claim)
                if was_ready:
                    await _refresh(session)
                return
            except ToolError as error:
                if error.code == "stale_bridge_credential":
                    raise
                why = cause_of(error)
            current = session.store.claim()
            if current is None or current.launch_id != claim.launch_id:
                raise exits.not_running(session)
            await anyio.sleep(_REDIAL_SECONDS)
    seen = await claims.reconcile(session)
    if seen.claim is None:
        raise exits.not_running(session)
    message = f"The bridge of {session.id} did not answer within {seconds:g} s. {why} Do not start the game again."
    raise outcome("blocked_unknown_state", session.id, message, evidence=seen.evidence.as_json())


async def _refresh(session: Session) -> None:
    """Over a link that was there already, so that "connected" means that the game answers now."""
    await session.bridge.check()
    with contextlib.suppress(ToolError):
        await session.mirror.refresh()
