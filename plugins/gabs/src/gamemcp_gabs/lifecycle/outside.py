"""Finding a running game that has no claim: one started by hand, by GABS, or under a claim that was forgotten."""

import contextlib
import json
from collections.abc import Iterable
from typing import Any

import anyio

from gamemcp_gabs.launch.plan import Plan, every_plan, plan_for
from gamemcp_gabs.lifecycle import liveness
from gamemcp_gabs.lifecycle.liveness import Evidence
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.state.records import Claim, Endpoint, EndpointCache

Sighting = tuple[Claim, Evidence]


async def find_by_endpoint(session: Session, *, cached_too: bool = False) -> Sighting | None:
    """A game that answers at the config's `attach`, or at the endpoint of a launch by GABS or, if asked, by us."""
    endpoints = await session.host.in_thread(_given_endpoints, session)
    if cached_too and (cached := session.store.read(EndpointCache)):
        endpoints.append(Endpoint(port=cached.port, token=cached.token))
    for endpoint in endpoints:
        if (evidence := await liveness.knock(session, endpoint)).verdict == "running":
            return attached_claim(session, endpoint), evidence
    return None


def attached_claim(session: Session, endpoint: Endpoint) -> Claim:
    plan = plan_for(session.id, session.entry) if session.entry else None
    return _claim(session, plan, source="attached", endpoint=endpoint)


async def find(session: Session, warnings: list[str]) -> Sighting | None:
    """The game, with a claim that is not stored yet. Raises external_instance_detected if there seem to be several."""
    if sighting := await find_by_endpoint(session):
        return sighting
    if (entry := session.entry) is None:
        return None
    answers = await _ask_status_hooks(session, every_plan(session.id, entry))
    for plan, evidence in answers:
        if evidence.verdict == "unknown":
            warnings.append(f"Cannot tell whether {plan.profile or session.id} is running already. {evidence.detail}")
    running = [(plan, evidence) for plan, evidence in answers if evidence.verdict == "running"]
    if len(running) == 1:
        return _claim(session, running[0][0], source="external"), running[0][1]
    if running:
        refuse_to_guess(session, "The status hooks of several profiles say running", [p.profile for p, _ in running])
    if not entry.stop_process_name:
        return None
    evidence = await liveness.look_for_name(session, entry.stop_process_name)
    if evidence.verdict == "unknown":
        warnings.append(evidence.detail)
    if len(evidence.processes) > 1:
        pids = [process.pid for process in evidence.processes]
        refuse_to_guess(session, f"Several processes are named {entry.stop_process_name}", pids)
    if not evidence.processes:
        return None
    # Its profile is not known, so no profile's hooks are right for it.
    return _claim(session, None, source="external", workload=evidence.processes[0]), evidence


def _claim(session: Session, plan: Plan | None, **fields: Any) -> Claim:
    pinned: dict[str, Any] = {"hooks": plan.hooks, "profile": plan.profile} if plan else {}
    name = session.entry.stop_process_name if session.entry else ""
    return Claim(game_id=session.id, phase="active", process_name=name, **pinned, **fields)


def _given_endpoints(session: Session) -> list[Endpoint]:
    attach = session.entry.attach if session.entry else None
    endpoints = [Endpoint(port=attach.port, token=attach.token)] if attach else []
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        claimed_by_gabs = session.folders.config_dir / session.id / "runtime.json"
        endpoints.append(Endpoint.model_validate(json.loads(claimed_by_gabs.read_bytes())["endpoint"]))
    return endpoints


async def _ask_status_hooks(session: Session, plans: Iterable[Plan]) -> list[tuple[Plan, Evidence]]:
    answers: list[tuple[Plan, Evidence]] = []

    async def ask(plan: Plan) -> None:
        if plan.hooks.status is not None:
            answers.append((plan, await liveness.ask_hook(plan.hooks.status, session.id, plan.profile)))

    async with anyio.create_task_group() as group:
        for plan in plans:
            group.start_soon(ask, plan)
    return sorted(answers, key=lambda answer: answer[0].profile or "")


def refuse_to_guess(session: Session, finding: str, candidates: list[Any]) -> None:
    message = f"{finding}, and none was started here. Ask the user to end those that are not wanted."
    error = outcome("external_instance_detected", session.id, message, candidates=candidates)
    error.next_actions = error.next_actions[:1]
    raise error
