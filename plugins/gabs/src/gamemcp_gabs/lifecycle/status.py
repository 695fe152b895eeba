"""games_status for one game."""

from typing import Any

from gamemcp import ToolError
from gamemcp_gabs.lifecycle import claims, exits, inspection, liveness, outside
from gamemcp_gabs.lifecycle.claims import Observation
from gamemcp_gabs.lifecycle.link import no_endpoint
from gamemcp_gabs.lifecycle.liveness import Evidence
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import next_actions
from gamemcp_gabs.protocol.bridge import cause_of
from gamemcp_gabs.state import ownership
from gamemcp_gabs.state.records import Claim

_DURING = {"start": "starting", "stop": "stopping", "kill": "killing"}
_TAIL_SHOWN = 2000


async def status(session: Session) -> dict[str, Any]:
    try:
        silence = await _why_silent(session)
        seen = await claims.reconcile(session)
    except ToolError as error:
        return {"status": "unknown", "detail": error.message, "diagnostics": {"code": "runtime-state-error"}}
    if seen.claim is None:
        return await _unclaimed(session, seen)
    claim, evidence = seen.claim, seen.evidence
    word, detail, suggested = _headline(session, claim, evidence, silence)
    diagnostics = await _diagnostics(session, claim, evidence)
    if diagnostics["code"] == "process-bridge-environment-missing":
        detail, suggested = _environment_advice(session, claim), ["show"]
    lease = session.ownership.rival(claim.launch_id)
    lost = session.bridge.last_error if session.bridge.launch_id == claim.launch_id and claim.bridge_seen else None
    optional = {
        "operation": claim.operation and claim.operation.as_json(),
        "activeProfile": claim.profile,
        "appliedLaunchInputs": claim.inputs,
        "activeConfigRevision": claim.config_revision,
        "adopted": claim.adopted,
        "contextDelivery": claim.delivery,
        "lastActionResult": claim.last_action_result,
        "lastDisconnect": lost.message if lost and not session.is_linked else None,
    }
    return {
        "status": word,
        "detail": detail,
        "phase": _DURING[claim.operation.action] if claim.operation else claim.phase,
        "evidence": evidence.as_json(),
        **{key: value for key, value in optional.items() if value},
        **(ownership.describe(lease) if lease else {}),
        "diagnostics": diagnostics,
        "nextActions": [action.as_json() for action in next_actions(session.id, suggested)],
    }


async def _why_silent(session: Session) -> str | None:
    """Asks a connected game for an answer."""
    try:
        if session.is_linked:
            await session.bridge.check()
    except ToolError as error:
        if not session.is_linked and (claim := session.store.claim()):
            await exits.await_exit(session, claim)
        return cause_of(error)
    return None


def _headline(session: Session, claim: Claim, evidence: Evidence, silence: str | None) -> tuple[str, str, list[str]]:
    """The status word, a sentence on it, and the tools to suggest."""
    if claim.operation is not None:
        return _DURING[claim.operation.action], f"A {claim.operation.action} is under way.", ["status"]
    if evidence.verdict == "unknown":
        return "unknown", f"{evidence.detail} Do not start it again. {session.store.forget_advice}", ["status"]
    if evidence.verdict == "stopped":
        return "starting", "It was launched, but has not shown itself. A store or launcher may be busy.", ["status"]
    if session.ownership.rival(claim.launch_id):
        return "shared-running", "Another server is using it.", ["connect"]
    if session.is_linked and silence is None:
        return "connected", "It answers.", []
    if session.is_linked:
        return "running", f"{silence} It may be loading, paused or frozen.", ["status"]
    if claim.endpoint is None:
        return "running", no_endpoint(session, claim).message, ["stop"]
    if claim.bridge_seen and session.bridge.launch_id == claim.launch_id:
        return "running-disconnected", "It is running, but the link to its bridge was lost.", ["connect"]
    return "running", "It is running, and this server is not connected to its bridge.", ["connect"]


async def _diagnostics(session: Session, claim: Claim, evidence: Evidence) -> dict[str, Any]:
    runtime: dict[str, Any] = {"source": claim.source, "pids": [process.pid for process in claim.tracked]}
    runtime |= {"port": claim.endpoint.port} if claim.endpoint else {}
    runtime |= {"log": str(session.store.log)} if claim.source == "launched" else {}
    report: dict[str, Any] = {"code": "healthy", "runtime": runtime}
    if session.bridge.departures:
        report["protocolWarnings"] = sorted(session.bridge.departures)
    if evidence.verdict == "running" and claim.endpoint and claim.source == "launched" and not claim.bridge_seen:
        processes = evidence.processes or (await liveness.look_for_processes(session, claim)).processes
        environment = await session.host.in_thread(inspection.bridge_environment, processes, claim.endpoint)
        report["processEnvironment"] = environment
        if environment["readable"] and not environment["matches"]:
            report["code"] = "process-bridge-environment-missing"
    return report


def _environment_advice(session: Session, claim: Claim) -> str:
    command = session.folders.command(f"repair {session.id}")
    repair = f"To have a Steam game launched directly, the user can run: {command}"
    wrapper = "Its launcher drops them: pass on the variables in GABS_FORWARD_ENV, or make the game itself the target."
    problem = "It is running without this launch's GABP_SERVER_PORT and GABP_TOKEN, so connecting cannot work."
    return f"{problem} {repair if claim.opens_url else wrapper}"


async def _unclaimed(session: Session, seen: Observation) -> dict[str, Any]:
    stale = seen.cleared is not None and seen.cleared.launch_id not in session.launches
    report: dict[str, Any] = {
        "status": "stale-runtime-cleaned" if stale else "stopped",
        "evidence": seen.evidence.as_json(),
        "diagnostics": {"code": "stale-runtime-cleaned" if stale else "healthy"},
    }
    warnings: list[str] = []
    try:
        sighting = None if seen.cleared else await outside.find(session, warnings)
    except ToolError as error:
        return {"status": "running", "detail": error.message, "candidates": error.details.get("candidates")}
    if sighting is not None:
        claim, evidence = sighting
        actions = [action.as_json() for action in next_actions(session.id, ["connect" if claim.endpoint else "stop"])]
        detail = "It is running, but was not started here."
        return report | {"status": "running", "detail": detail, "evidence": evidence.as_json(), "nextActions": actions}
    if warnings:
        return report | {"status": "unknown", "detail": " ".join(warnings), "evidence": _unknown(warnings[0])}
    if (ended := exits.last_exit(session)) is not None and not ended.requested:
        report["detail"] = f"It {exits.describe_exit(ended)}. Its output is in {session.store.log}"
        report["lastExit"] = ended.as_json() | {"outputTail": ended.output_tail[-_TAIL_SHOWN:]}
    return report


def _unknown(detail: str) -> dict[str, str]:
    return Evidence("unknown", "outside", detail).as_json()
