"""games_start: check, claim, look for another instance, choose an endpoint, spawn, and see the launch through."""

import contextlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gamemcp import NextAction, ToolError, files, processes
from gamemcp_gabs.config.model import Entry
from gamemcp_gabs.launch import command, delivery, hiding, steam_app, steam_client
from gamemcp_gabs.launch.plan import Plan, apply_inputs, context_of, every_plan, inherited_env, plan_for
from gamemcp_gabs.lifecycle import claims, endpoints, outside, survey
from gamemcp_gabs.lifecycle.arrival import LONGEST_BRIDGE_WAIT, Arrival
from gamemcp_gabs.lifecycle.link import Link
from gamemcp_gabs.lifecycle.liveness import Evidence
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import blame_environment, outcome
from gamemcp_gabs.state.records import Claim, Endpoint, EndpointCache, Exit, Operation

# What the track record counts: the launch itself failed, and not the call or the moment.
_LAUNCH_FAILURES = frozenset(
    [
        *("launch_spec_unresolvable", "spec_too_large", "endpoint_unavailable"),
        *("spawn_failed", "exited_during_start", "unobserved"),
    ]
)
_SPARE_SECONDS = 15
_ELEVATION_REQUIRED = 740


@dataclass(frozen=True)
class Request:
    """Without `attach`, the game is left for a server to connect to."""

    profile: str | None = None
    inputs: Mapping[str, Any] = field(default_factory=dict)
    timeout: float | None = None
    reset_endpoint: bool = False
    attach: bool = True


async def start(link: Link, request: Request) -> dict[str, Any]:
    session = link.session
    plan = plan_for(session.id, _usable_entry(session), request.profile)
    apply_inputs(plan, request.inputs)
    hiding.register_inputs(plan, session.host.secrets)
    launch = _Launch(link, plan, request)
    record, context = session.track_record, launch.context
    notes = {"editNotice": notice} if (notice := record.edit_notice(context)) else {}
    try:
        return await launch.run() | notes | {"trackRecord": record.summary(context)}
    except ToolError as error:
        if error.code in ("launch_spec_unresolvable", "unobserved") and record.of(context).workload_starts:
            blame_environment(error, session.id)
        if error.code in _LAUNCH_FAILURES:
            failure = error
            await session.store.locked(lambda: record.count_failure(context, failure))
        if plan.profile:
            error.next_actions = [_with_profile(action, plan.profile) for action in error.next_actions]
        error.details |= notes | launch.described() | {"trackRecord": record.summary(context)}
        raise


def _usable_entry(session: Session) -> Entry:
    config_file = session.config_file
    if (error := config_file.error) is not None:
        own = f"games.{session.id}."
        code = next((issue.code for issue in error.issues if issue.path.startswith(own)), "config_invalid")
        message = f"Nothing is started while {config_file.path} is invalid. {error} It is read again when saved."
        raise outcome(code, session.id, message, lastKnownGood=config_file.revision)
    if session.entry is None:
        raise outcome(
            "config_invalid", session.id, f"{session.id} is not in {config_file.path}, so it cannot be started."
        )
    return session.entry


def _with_profile(action: NextAction, profile: str) -> NextAction:
    if action.tool != "games_start":
        return action
    return NextAction(action.tool, action.reason, {**action.arguments, "profile": profile})


class _Launch:
    def __init__(self, link: Link, plan: Plan, request: Request) -> None:
        session = link.session
        self.context = context_of(session.id, plan.entry, plan.profile)
        self._link = link
        self._session = session
        self._plan = plan
        self._request = request
        self._warnings: list[str] = []
        self._revision = session.config_file.revision
        self._start_seconds = session.config.start_seconds(plan.entry)
        self._connect_seconds = request.timeout or session.config.connect_seconds
        self._steam_seconds = self._connect_seconds if plan.entry.launch_mode == "SteamManaged" else 0

    def described(self) -> dict[str, Any]:
        """What every outcome says of the launch."""
        inputs = {"appliedLaunchInputs": list(self._plan.inputs)} if self._plan.inputs else {}
        return inputs | ({"startWarnings": self._warnings} if self._warnings else {})

    async def run(self) -> dict[str, Any]:
        session = self._session
        operation = Operation(action="start", executor=session.me, deadline=time.time() + self._longest_seconds())
        claim = Claim(
            game_id=session.id,
            source="launched",
            phase="starting",
            spawn_state="preflight",
            operation=operation,
            opens_url=self._plan.entry.opens_url,
            profile=self._plan.profile,
            inputs=list(self._plan.inputs),
            config_revision=self._revision,
            context=self.context,
            process_name=self._plan.entry.stop_process_name,
        )
        code = "interrupted"
        session.operations.add(operation.id)
        try:
            await self._take(claim)
            claim = await self._spawn(claim)
            arrival = Arrival(self._link, claim, operation, self._warnings)
            result = await arrival.wait(self._start_seconds, self._connect_seconds, attach=self._request.attach)
            code = result["code"]
            return result | {"appliedLaunchInputs": [], "startWarnings": []} | self.described()
        except ToolError as error:
            code = error.code
            raise
        finally:
            await claims.end_operation(session, claim.launch_id, operation, code)

    def _longest_seconds(self) -> float:
        entry = self._plan.entry
        hooks = [plan.hooks.status for plan in every_plan(self._session.id, entry)]
        hook_seconds = max((hook.seconds("status") for hook in hooks if hook), default=0)
        waiting = max(self._start_seconds, min(self._connect_seconds, LONGEST_BRIDGE_WAIT))
        return 3 * hook_seconds + self._steam_seconds + waiting + _SPARE_SECONDS

    async def _take(self, claim: Claim) -> None:
        """Store our claim, or raise what stands in its way."""
        session = self._session
        while True:
            seen = await claims.reconcile(session)
            if seen.claim is not None:
                await self._refuse_unless_abandoned(seen.claim, seen.evidence)
            if await claims.create(session, claim, replacing=seen.claim) is claim:
                break
        if seen.claim is not None:
            self._warnings.append("An earlier launch never showed itself and was given up. It may still appear.")
        if sighting := await outside.find(session, self._warnings):
            found, evidence = sighting
            await self._refuse_unless_abandoned(await claims.create(session, found, replacing=claim), evidence)

    async def _refuse_unless_abandoned(self, claim: Claim, evidence: Evidence) -> None:
        session, game_id = self._session, self._session.id
        if claim.operation is not None:
            raise claims.in_progress(game_id, claim.operation)
        if evidence.verdict == "running" and claim.source == "external":
            message = f"{game_id} is running already, and was not started here. {evidence.detail}"
            raise outcome("external_instance_detected", game_id, message, evidence=evidence.as_json())
        if evidence.verdict == "running":
            if self._request.attach:
                with contextlib.suppress(ToolError):
                    await self._link.ensure(take_lease=False)
            message = f"{game_id} is running already, so it was not started again. Use it as it is, or stop it first."
            profiles = {"activeProfile": claim.profile, "requestedProfile": self._plan.profile}
            raise outcome("already_running", game_id, message, gabpConnected=session.is_linked, **profiles)
        if evidence.verdict == "unknown" or time.time() < (claim.unobserved_until or 0):
            message = (
                f"{game_id} may be running, so it was not started. {evidence.detail} {session.store.forget_advice}"
            )
            raise outcome("blocked_unknown_state", game_id, message, evidence=evidence.as_json())

    async def _spawn(self, claim: Claim) -> Claim:
        session, plan = self._session, self._plan
        if not plan.entry.target and (attach := plan.entry.attach):
            message = (
                f"{session.id} has no target to launch, and does not answer on port {attach.port}. Start it by hand."
            )
            raise outcome("not_connected", session.id, message)
        resolved = await session.host.in_thread(command.resolve, plan, session.host.steam_dir)
        if plan.entry.launch_mode == "SteamManaged":
            await self._prepare_for_steam(resolved)
        endpoint = await session.host.in_thread(endpoints.choose, session, plan.entry, self._request.reset_endpoint)
        managed = plan.managed_env(endpoint, str(session.store.paths[EndpointCache]))
        env = inherited_env(plan.absent) | plan.env | managed
        command.check_size(session.id, resolved.argv, env)
        claim.endpoint, claim.hooks = endpoint, resolved.hooks
        claim.sent = delivery.record(plan, resolved, managed)
        claim.opens_url |= survey.is_store_program(resolved.argv[0])
        session.launch_secrets = hiding.LaunchSecrets(claim, session.host.secrets, hiding.telling_texts(plan))
        await session.store.locked(lambda: self._create_process(claim, endpoint, resolved, env))
        return claim

    async def _prepare_for_steam(self, resolved: command.Command) -> None:
        session, app_id = self._session, self._plan.entry.target
        self._warnings += await steam_client.wait_for_steam(session.host, session.id, app_id, self._steam_seconds)
        try:
            await session.host.in_thread(steam_app.write_app_id, resolved.cwd or Path(), app_id)
        except OSError as error:
            self._warnings.append(
                f"steam_appid.txt cannot be written ({error.strerror}), so Steam may restart the game."
            )

    def _create_process(self, claim: Claim, endpoint: Endpoint, resolved: command.Command, env: dict[str, str]) -> None:
        """Under the lock. The claim says `spawning` first, so that a crash here cannot leave a game unclaimed."""
        session, store = self._session, self._session.store
        current = store.claim()
        if current is None or current.launch_id != claim.launch_id:
            raise outcome(
                "blocked_unknown_state", session.id, "The claim was removed during the start. Nothing was started."
            )
        store.write(EndpointCache(game_id=session.id, port=endpoint.port, token=endpoint.token))
        # A new file, since something from the last launch may still be writing to the old one.
        with contextlib.suppress(PermissionError):
            files.write_atomic(store.log, "", private=True, sync=False)
            store.older_log.unlink(missing_ok=True)
        store.remove(Exit)
        claim.spawn_state = "spawning"
        store.write(claim)
        try:
            marks = session.secrets_of(claim).marks
            launch = processes.launch(resolved.argv, cwd=resolved.cwd, env=env, log=store.log, secrets=marks)
        except OSError as error:
            store.remove(Claim)
            elevated = getattr(error, "winerror", None) == _ELEVATION_REQUIRED
            hint = " It asks for administrator rights, which game-mcp does not give." if elevated else ""
            message = f"The system would not start {resolved.argv[0]}: {error.strerror}.{hint}"
            raise outcome("spawn_failed", session.id, message, osError=str(error)) from None
        session.launches = {claim.launch_id: launch}
        if not launch.survives_client:
            self._warnings.append(processes.ENDS_WITH_CLIENT)
        claim.spawn_state, claim.launch = "spawned", launch.as_json()
        claim.child = None if claim.opens_url else launch.process
        store.write(claim)
