"""What one launch will consist of: the entry, its profile and the caller's inputs, merged."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gamemcp import did_you_mean
from gamemcp.processes import child_environment
from gamemcp_gabs.config import patterns
from gamemcp_gabs.config.model import Entry, LaunchInput, Lifecycle, Profile
from gamemcp_gabs.config.rules import MANAGED_PREFIXES, VALUE, is_passable, variable_key
from gamemcp_gabs.config.secrets import is_secret_input
from gamemcp_gabs.outcomes import outcome
from gamemcp_gabs.state.records import Context, Endpoint


@dataclass
class Plan:
    """One launch, before anything on disk has been looked at.

    Attributes:
        env: What the config and the inputs set.
        absent: What the config unsets.
        inputs: The inputs in effect, with their values as text. Only the names are ever stored or reported.
    """

    game_id: str
    entry: Entry
    profile: str | None
    working_dir: str
    hooks: Lifecycle
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)
    inputs: dict[str, str] = field(default_factory=dict)

    @property
    def secret_inputs(self) -> list[str]:
        declared = self.entry.launch_inputs
        return [name for name, value in self.inputs.items() if is_secret_input(name, declared[name], value)]

    def add(self, args: Iterable[str], env: Mapping[str, str], unset: Iterable[str] = ()) -> None:
        self.args += args
        for name in map(variable_key, unset):
            self.env.pop(name, None)
            self.absent.add(name)
        for name, value in env.items():
            self.env[variable_key(name)] = value
            self.absent.discard(variable_key(name))

    def managed_env(self, endpoint: Endpoint, endpoint_file: str) -> dict[str, str]:
        """The variables that tell a game's bridge where to listen, and a wrapper script what to pass on."""
        managed = {"GABP_SERVER_PORT": str(endpoint.port), "GABP_TOKEN": endpoint.token}
        managed |= identity_env(self.game_id, self.profile) | {"GABS_BRIDGE_PATH": endpoint_file}
        if self.entry.launch_mode == "SteamManaged":
            managed |= dict.fromkeys(map(variable_key, ["SteamAppId", "SteamGameId"]), self.entry.target)
        if absent := self.absent - managed.keys():
            managed["GABS_ABSENT_ENV"] = ",".join(sorted(absent))
        managed["GABS_FORWARD_ENV"] = ",".join(sorted({*managed, *self.env, "GABS_FORWARD_ENV"}))
        return managed


def identity_env(game_id: str, profile: str | None) -> dict[str, str]:
    return {"GABS_GAME_ID": game_id} | ({"GABS_PROFILE": profile} if profile else {})


def inherited_env(without: Iterable[str]) -> dict[str, str]:
    """Our own environment, less `without`, the server's keys, and whatever an outer launcher put there."""
    dropped = set(map(variable_key, without))
    inherited = {variable_key(name): value for name, value in child_environment().items()}
    return {
        name: value
        for name, value in inherited.items()
        if name not in dropped and not name.upper().startswith(MANAGED_PREFIXES)
    }


def plan_for(game_id: str, entry: Entry, profile: str | None = None) -> Plan:
    """The plan without inputs. No profile means the default one."""
    if profile and not entry.profiles:
        raise outcome("profiles_not_configured", game_id, f"{game_id} has no profiles. Leave profile out.")
    name = profile or entry.default_profile or None
    if name is not None and name not in entry.profiles:
        hint = did_you_mean(name, entry.profiles)
        message = f"{game_id} has no profile '{name[:64]}'.{hint} Profiles: {', '.join(entry.profiles)}."
        raise outcome("profile_not_found", game_id, message, candidates=list(entry.profiles))
    chosen = entry.profiles[name] if name else Profile()
    hooks = Lifecycle.model_validate(entry.lifecycle.hooks() | chosen.lifecycle.hooks())
    plan = Plan(game_id, entry, name, chosen.working_dir or entry.working_dir, hooks)
    for layer in (entry, chosen):
        plan.add(layer.args, layer.env, layer.unset_env)
    return plan


def every_plan(game_id: str, entry: Entry) -> list[Plan]:
    return [plan_for(game_id, entry, name) for name in entry.profiles or [""]]


def context_of(game_id: str, entry: Entry, profile: str | None) -> Context:
    """What a track record is about: all that the config puts into a launch, and none of the inputs."""
    plan = plan_for(game_id, entry, profile)
    settings = {
        "launchMode": entry.launch_mode,
        "target": entry.target,
        "args": plan.args,
        "env": plan.env,
        "unsetEnv": sorted(plan.absent),
        "workingDir": plan.working_dir,
        "lifecycle": plan.hooks.model_dump(by_alias=True, exclude_defaults=True),
    }
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]
    return Context(profile=plan.profile, digest=digest, settings=settings)


def apply_inputs(plan: Plan, given: Mapping[str, Any]) -> None:
    declared = plan.entry.launch_inputs
    for name in sorted(given):
        if name not in declared:
            hint = did_you_mean(name, declared) or f" Declared: {', '.join(declared) or 'none'}."
            message = f"{plan.game_id} has no launch input '{name[:64]}'.{hint}"
            raise outcome("launch_input_not_declared", plan.game_id, message, candidates=list(declared))
        item, value = declared[name], given[name]
        problem = _unmet_rule(item, value)
        if not problem and value is False:
            continue
        if not problem and item.profiles and plan.profile not in item.profiles:
            problem = f"used with the profile {' or '.join(item.profiles)}"
        if problem:
            raise outcome("launch_input_invalid", plan.game_id, f"The input {name} must be {problem}.", input=name)
        text = plan.inputs[name] = "" if value is True else str(value)
        env = {variable: binding.replace(VALUE, text) for variable, binding in item.env.items()}
        plan.add([binding.replace(VALUE, text) for binding in item.args], env)


def _unmet_rule(item: LaunchInput, value: Any) -> str | None:
    """What the value would have to be. The value itself is never quoted."""
    if item.type == "boolean":
        return None if isinstance(value, bool) else "true or false"
    if item.type == "integer":
        fits = type(value) is int and item.minimum <= value <= item.maximum
        return None if fits else f"a whole number from {item.minimum} to {item.maximum}"
    if not isinstance(value, str) or not is_passable(value):
        return "a string of valid text, without NUL"
    if len(value) > item.max_length:
        return f"at most {item.max_length} characters"
    if item.enum and value not in item.enum:
        return f"one of: {', '.join(item.enum)}"
    if item.pattern and not patterns.matches_whole(item.pattern, value):
        return f"a whole match of {item.pattern}"
    return None
