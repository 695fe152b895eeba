"""What a config of the right shape must also satisfy, and what deserves a warning."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath, PureWindowsPath

from gamemcp import did_you_mean
from gamemcp_gabs import system
from gamemcp_gabs.config import patterns
from gamemcp_gabs.config.model import Config, Entry, Hook, LaunchInput, Lifecycle, Profile, Section

VALUE = "${value}"
MANAGED_PREFIXES = ("GABS_", "GABP_")
MAX_ID_BYTES = 80
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PLACEHOLDER = re.compile(r"\$\{[^{}]*\}")
_ESCAPED_DRIVE_PATH = re.compile(r"\b[A-Za-z]:[\b\f\n\r\t]")
_LONGEST_STATUS_HOOK = 60
_KEYS_OF_TYPE = {"string": {"enum", "max_length", "pattern"}, "integer": {"minimum", "maximum"}, "boolean": set()}


@dataclass(frozen=True)
class Issue:
    path: str
    message: str
    code: str = "config_invalid"

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


def errors(config: Config) -> Iterator[Issue]:
    for position, span in enumerate(config.port_ranges.custom_ranges):
        if span.min > span.max:
            yield Issue(f"portRanges.customRanges.{position}", "min is above max.")
    seen: dict[str, str] = {}
    for game_id, entry in config.games.items():
        path = f"games.{game_id}"
        if not is_valid_id(game_id):
            yield Issue(path, f"An id is a plain relative path of at most {MAX_ID_BYTES} bytes, with no backslash.")
        if entry.id not in ("", game_id):
            yield Issue(f"{path}.id", f"It must be the same as its key, '{game_id}'.")
        if (twin := seen.setdefault(unicodedata.normalize("NFC", game_id).lower(), game_id)) != game_id:
            yield Issue(path, f"It differs from '{twin}' only in letter case or Unicode form. Rename one.")
        yield from _entry_errors(entry, path)


def is_valid_id(game_id: str) -> bool:
    plain = game_id.isprintable() and "\\" not in game_id and not {"", ".", ".."} & set(game_id.split("/"))
    return plain and len(game_id.encode()) <= MAX_ID_BYTES


def is_absolute(path: str) -> bool:
    return (PureWindowsPath if system.NAME == "windows" else PurePosixPath)(path).is_absolute()


def variable_key(name: str) -> str:
    """What makes two environment variables the same one."""
    return name.upper() if system.NAME == "windows" else name


def general_warnings(config: Config) -> list[str]:
    sections: dict[str, Section | None] = {
        "": config,
        "timeouts.": config.timeouts,
        "timeouts.startup.": config.timeouts.startup,
        "timeouts.session.": config.timeouts.session,
        "portRanges.": config.port_ranges,
        "toolNormalization.": config.tool_normalization,
    }
    return [line for path, section in sections.items() if section for line in _unknown_keys(section, path)]


def entry_warnings(game_id: str, entry: Entry) -> list[str]:
    path = f"games.{game_id}."
    warnings = _unknown_keys(entry, path)
    hooks = entry.lifecycle
    if not entry.target and entry.attach is None:
        warnings.append(f"{path}target is empty, so the game cannot be started.")
    # "C:\temp\run.bat" is valid JSON, but holds a tab and a carriage return.
    for key, texts in {"target": [entry.target], "workingDir": [entry.working_dir], "args": entry.args}.items():
        if any(_ESCAPED_DRIVE_PATH.search(text) for text in texts):
            warnings.append(f"{path}{key} has a backslash that was read as an escape. Write each twice, or use /.")
    if entry.opens_url and not entry.stop_process_name and not (hooks.status and (hooks.stop or hooks.kill)):
        warnings.append(
            f"{path}stopProcessName is missing, so a {entry.launch_mode} game can be neither seen nor stopped. "
            "Set it, or give a status hook and a stop or kill hook."
        )
    return warnings


def _unknown_keys(section: Section, path: str) -> list[str]:
    known = section.known_keys()
    return [f"{path}{key} is not a known key.{did_you_mean(key, known)}" for key in section.model_extra or ()]


def _entry_errors(entry: Entry, path: str) -> Iterator[Issue]:
    if entry.opens_url:
        given = {"profiles": entry.profiles, "launchInputs": entry.launch_inputs, "env": entry.env}
        for key in [key for key, value in (given | {"unsetEnv": entry.unset_env}).items() if value]:
            message = f"{entry.launch_mode} cannot pass this to the game. Use SteamManaged or DirectPath."
            yield Issue(f"{path}.{key}", message, "launch_mode_incompatible")
    if (entry.profiles or entry.default_profile) and entry.default_profile not in entry.profiles:
        yield Issue(f"{path}.defaultProfile", f"It must name a profile: {', '.join(entry.profiles) or 'none exist'}.")
    yield from _text_errors([entry.target, entry.working_dir], path)
    yield from _layer_errors(entry, path)
    yield from _lifecycle_errors(entry.lifecycle, entry, path)
    for name, profile in entry.profiles.items():
        yield from _name_errors(name, f"{path}.profiles")
        yield from _layer_errors(profile, f"{path}.profiles.{name}")
        yield from _lifecycle_errors(profile.lifecycle, entry, f"{path}.profiles.{name}")
    writers: dict[str, list[str]] = {}
    for name, declared in entry.launch_inputs.items():
        yield from _name_errors(name, f"{path}.launchInputs")
        yield from _input_errors(declared, entry, f"{path}.launchInputs.{name}")
        for variable, profile_name in itertools.product(declared.env, declared.profiles or entry.profiles or [""]):
            writers.setdefault(f"{variable_key(variable)} {profile_name}", []).append(name)
    for clash in dict.fromkeys(
        f"{' and '.join(names)} set {key.split()[0]}" for key, names in writers.items() if names[1:]
    ):
        yield Issue(f"{path}.launchInputs", f"{clash}. Only one input may.")


def _name_errors(name: str, path: str) -> Iterator[Issue]:
    if not _NAME.fullmatch(name):
        yield Issue(f"{path}.{name}", "A name is up to 64 letters, digits and ._- and starts with a letter or digit.")


def _text_errors(texts: Iterable[str], path: str) -> Iterator[Issue]:
    if not all(is_passable(text) for text in texts):
        yield Issue(path, "A NUL or half a surrogate pair cannot be passed to a program.")


def is_passable(text: str) -> bool:
    return not re.search(r"[\x00\ud800-\udfff]", text)


def _layer_errors(layer: Entry | Profile | Hook | LaunchInput, path: str) -> Iterator[Issue]:
    unset = [] if isinstance(layer, LaunchInput) else list(dict.fromkeys(layer.unset_env))
    seen = set()
    for name in [*layer.env, *unset]:
        if not _VARIABLE.fullmatch(name) or name.upper().startswith(MANAGED_PREFIXES):
            message = f"'{name}' is not allowed: a name is letters, digits and _, and not GABS_* or GABP_*."
            yield Issue(f"{path}.{'env' if name in layer.env else 'unsetEnv'}", message)
        elif variable_key(name) in seen:
            yield Issue(f"{path}.env", f"'{name}' is in both env and unsetEnv, or twice in one of them.")
        seen.add(variable_key(name))
    yield from _text_errors([*layer.args, *layer.env.values()], path)
    if isinstance(layer, Profile | Hook) and layer.working_dir:
        yield from _text_errors([layer.working_dir], path)
        if not is_absolute(layer.working_dir):
            yield Issue(f"{path}.workingDir", "It must be an absolute path.")


def _lifecycle_errors(lifecycle: Lifecycle, entry: Entry, parent: str) -> Iterator[Issue]:
    placeholders = {"${gameId}", "${profile}"} if entry.profiles else {"${gameId}"}
    for name, hook in lifecycle.hooks().items():
        path = f"{parent}.lifecycle.{name}"
        yield from _layer_errors(hook, path)
        yield from _text_errors([hook.command], path)
        if re.search(r"[/\\]", hook.command) and not is_absolute(hook.command):
            yield Issue(f"{path}.command", "It must be an absolute path, or a name on PATH.")
        used = {
            found for text in [*hook.args, *hook.env.values(), hook.working_dir] for found in _PLACEHOLDER.findall(text)
        }
        for placeholder in sorted(used - placeholders):
            yield Issue(path, f"{placeholder} is unknown. This game's hooks have {' and '.join(sorted(placeholders))}.")
        if name != "status":
            if hook.model_fields_set & {"running_exit_codes", "stopped_exit_codes"}:
                yield Issue(path, "Only a status hook has runningExitCodes and stoppedExitCodes.")
        elif hook.timeout_seconds > _LONGEST_STATUS_HOOK or hook.verify_timeout_seconds:
            yield Issue(
                path, f"timeoutSeconds is {_LONGEST_STATUS_HOOK} at most, and there is no verifyTimeoutSeconds."
            )
        elif set(hook.running_exit_codes) & set(hook.stopped_exit_codes):
            yield Issue(path, "An exit code cannot mean both running and stopped.")


def _input_errors(declared: LaunchInput, entry: Entry, path: str) -> Iterator[Issue]:
    yield from _layer_errors(declared, path)
    bindings = [*declared.args, *declared.env.values()]
    if not bindings:
        yield Issue(path, "It needs args or env.")
    elif any(VALUE in binding for binding in bindings) == (declared.type == "boolean"):
        yield Issue(path, f"A string or integer must use {VALUE} in its args or env, and a boolean must not.")
    misplaced = declared.model_fields_set & set().union(*_KEYS_OF_TYPE.values()) - _KEYS_OF_TYPE[declared.type]
    for name in sorted(misplaced):
        yield Issue(f"{path}.{LaunchInput.model_fields[name].alias}", f"It does not apply to a {declared.type}.")
    if declared.minimum > declared.maximum:
        yield Issue(path, "minimum is above maximum.")
    if declared.pattern and not patterns.is_valid(declared.pattern):
        yield Issue(f"{path}.pattern", "It is not a valid RE2 pattern.")
    for name in declared.profiles:
        if name not in entry.profiles:
            yield Issue(f"{path}.profiles", f"There is no profile '{name}'.{did_you_mean(name, entry.profiles)}")
