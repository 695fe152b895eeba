"""games_show and the doctor's checks for one game."""

from typing import Any

from gamemcp import Check, ToolError
from gamemcp_gabs.config import rules, secrets
from gamemcp_gabs.config.model import Entry, LaunchInput
from gamemcp_gabs.launch import command
from gamemcp_gabs.launch.plan import context_of, every_plan
from gamemcp_gabs.lifecycle import liveness
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.lifecycle.status import status

_SHOWN_KEYS = {"name", "launch_mode", "target", "working_dir", "stop_process_name", "gabp_mode", "unset_env"}


async def show(session: Session) -> dict[str, Any]:
    config_file, entry = session.config_file, session.entry
    shown: dict[str, Any] = {"configFile": str(config_file.path), "status": (await status(session))["status"]}
    if config_file.error is not None:
        shown["configError"] = str(config_file.error)
    if entry is None:
        return shown | {"configured": False}
    # Variables and tokens are often secret, so only their names are shown.
    game = {"id": session.id, **entry.model_dump(by_alias=True, include=_SHOWN_KEYS), "env": sorted(entry.env)}
    game["args"] = secrets.shown_arguments(entry.args)
    game["lifecycle"] = {name: hook.command for name, hook in entry.lifecycle.hooks().items()}
    game |= {"attach": {"port": entry.attach.port}} if entry.attach else {}
    contexts = [context_of(session.id, entry, profile) for profile in entry.profiles or [""]]
    return shown | {
        "game": game,
        "profiles": [{"name": name, "description": profile.description} for name, profile in entry.profiles.items()],
        "defaultProfile": entry.default_profile or None,
        "launchInputs": {name: _describe_input(declared) for name, declared in entry.launch_inputs.items()},
        "trackRecord": [session.track_record.describe(context) for context in contexts],
        "validationWarnings": rules.entry_warnings(session.id, entry),
        "currentConfigRevision": config_file.revision,
    }


def _describe_input(declared: LaunchInput) -> dict[str, Any]:
    described = declared.model_dump(by_alias=True, exclude={"args", "env"}, exclude_unset=True)
    return described | ({"maxLength": declared.max_length} if declared.type == "string" and not declared.enum else {})


async def doctor(session: Session) -> list[Check]:
    checks = []
    if (entry := session.entry) is not None:
        edit = f"Edit {session.config_file.path}"
        checks += [Check("config", "warn", warning, edit) for warning in rules.entry_warnings(session.id, entry)]
        checks += _launch_mode_checks(session, entry)
        if entry.target:
            checks += await session.host.in_thread(_resolution_checks, session, entry)
    return [*checks, *await _running_checks(session)]


def _launch_mode_checks(session: Session, entry: Entry) -> list[Check]:
    checks = []
    if entry.opens_url:
        detail = (
            f"{entry.launch_mode} hands the game no arguments, and its port and token only if the store was closed."
        )
        repair = session.folders.command(f"repair {session.id}")
        fix = f"Run: {repair}" if entry.launch_mode == "SteamAppId" else "Use DirectPath."
        checks.append(Check("launch mode", "warn", detail, fix))
    elif entry.working_dir and not rules.is_absolute(entry.working_dir) and not entry.working_dir.startswith("~"):
        detail = "workingDir is relative, so it depends on where the server was started."
        checks.append(Check("working folder", "warn", detail, "Make it an absolute path."))
    return checks


def _resolution_checks(session: Session, entry: Entry) -> list[Check]:
    checks = []
    for plan in every_plan(session.id, entry):
        name = f"launch ({plan.profile})" if plan.profile else "launch"
        context = context_of(session.id, entry, plan.profile)
        try:
            program = command.resolve(plan, session.host.steam_dir).argv[0]
        except ToolError as error:
            proven = session.track_record.of(context).workload_starts
            fix = "It has worked before: restore what is missing." if proven else f"Edit {session.config_file.path}"
            checks.append(Check(name, "fail", error.message, fix))
        else:
            shown = command.launcher_url(entry) if entry.opens_url else program
            checks.append(Check(name, "ok", f"{shown}; {session.track_record.summary(context)}"))
    return checks


async def _running_checks(session: Session) -> list[Check]:
    state = await status(session)
    word, detail = state["status"], state.get("detail", "")
    if word == "unknown":
        return [Check("game", "fail", detail, "Mend the status hook or the claim that this names.")]
    if word in ("stopped", "stale-runtime-cleaned"):
        start = session.folders.command(f"start {session.id}")
        return [Check("game", "warn", f"It is not running. {detail}".strip(), f"Run: {start}")]
    checks = [Check("game", "ok", word)]
    claim = session.store.readable_claim()
    if state.get("diagnostics", {}).get("code") == "process-bridge-environment-missing":
        checks.append(Check("bridge", "fail", "The game lacks the bridge's environment.", detail))
    elif word == "running" and claim is not None and claim.endpoint is not None:
        evidence = await liveness.knock(session, claim.endpoint)
        fix = "Wait for the game to load. Then check that its GABP mod is installed and enabled."
        checks.append(Check("bridge", "ok" if evidence.verdict == "running" else "warn", evidence.detail, fix))
    channels = state.get("contextDelivery", {}).get("channels", {})
    if lost := [name for name, verdict in channels.items() if verdict == "mismatched"]:
        fix = "Make its launcher pass on its arguments, its folder and the variables in GABS_FORWARD_ENV."
        checks.append(Check("delivery", "warn", f"The game did not get what was sent: {', '.join(lost)}.", fix))
    return checks
