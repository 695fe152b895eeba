"""Finding the program that a plan means, and checking that the system will take it. These read the disk."""

import os
import plistlib
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote
from xml.parsers.expat import ExpatError

from gamemcp import ToolError, steam
from gamemcp_gabs import system
from gamemcp_gabs.config.model import Entry, Lifecycle
from gamemcp_gabs.launch import steam_app
from gamemcp_gabs.launch.hooks import fill_in
from gamemcp_gabs.launch.plan import Plan
from gamemcp_gabs.outcomes import outcome

_WINDOWS_LIMIT = 32_767
_LINUX_STRING_LIMIT = 131_072
_POINTER_BYTES = 8


@dataclass(frozen=True)
class Command:
    """`hooks` have absolute commands, so that a server with another PATH can still stop the game."""

    argv: list[str]
    cwd: Path | None
    hooks: Lifecycle


def resolve(plan: Plan, steam_dir: Path | None) -> Command:
    """Raises launch_spec_unresolvable, naming everything that is missing."""
    issues: list[dict[str, str]] = []

    def missing(key: str, looked_at: object, message: str) -> None:
        issues.append({"path": f"games.{plan.game_id}.{key}", "fsPath": str(looked_at), "message": message})

    entry = plan.entry
    profile = entry.profiles.get(plan.profile or "")
    cwd = _path(plan.working_dir).absolute() if plan.working_dir and not entry.opens_url else None
    if cwd is not None and not cwd.is_dir():
        key = f"profiles.{plan.profile}.workingDir" if profile and profile.working_dir else "workingDir"
        missing(key, cwd, f"There is no folder {cwd}.")
    argv: list[str] = []
    try:
        if not entry.target:
            raise LookupError("It is empty. Name the program or the app id.")
        if entry.opens_url:
            argv = steam.open_command(launcher_url(entry))
        elif entry.launch_mode == "SteamManaged":
            program = steam_app.find_program(entry.target, steam_dir)
            argv, cwd = [str(_inside_bundle(program)), *plan.args], cwd or program.parent
        else:
            argv = [_find_program(entry.target, cwd), *plan.args]
    except LookupError as error:
        missing("target", entry.target, str(error))
    pinned = {}
    for name, hook in plan.hooks.hooks().items():
        key = f"profiles.{plan.profile}.lifecycle" if profile and name in profile.lifecycle.hooks() else "lifecycle"
        if (found := shutil.which(hook.command)) is None:
            missing(f"{key}.{name}.command", hook.command, f"{hook.command} is not a program that can be run.")
        folder = fill_in(hook.working_dir, plan.game_id, plan.profile)
        if folder and not Path(folder).is_dir():
            missing(f"{key}.{name}.workingDir", folder, f"There is no folder {folder}.")
        pinned[name] = hook.model_copy(update={"command": str(Path(found or hook.command).absolute())})
    if issues:
        message = " ".join(f"{issue['path']}: {issue['message']}" for issue in issues)
        raise outcome("launch_spec_unresolvable", plan.game_id, message, issues=issues)
    _refuse_text_for_cmd(plan, argv[0])
    return Command(argv, cwd, Lifecycle.model_validate(pinned))


def program_of(entry: Entry) -> str:
    """The program that an entry without a store names. Raises LookupError."""
    return _find_program(entry.target, _path(entry.working_dir).absolute() if entry.working_dir else None)


def launcher_url(entry: Entry) -> str:
    # An Epic id is often copied from a shortcut, with its colons already written as %3A.
    target = quote(entry.target, safe="%:")
    if entry.launch_mode == "SteamAppId":
        return f"steam://rungameid/{target}"
    return f"com.epicgames.launcher://apps/{target}?action=launch&silent=true"


def check_size(game_id: str, argv: Sequence[str], env: Mapping[str, str]) -> None:
    """Raises spec_too_large, where the system would give only an obscure error."""

    def too_large(part: str, limit: int) -> ToolError:
        message = f"{part} is longer than this system's limit of {limit}. Shorten it, or pass a file instead."
        return outcome("spec_too_large", game_id, message, limit=limit)

    parts = {f"The variable {name}": f"{name}={value}" for name, value in env.items()}
    if system.NAME == "windows":
        for part, text in (parts | {"The command line": subprocess.list2cmdline(argv)}).items():
            if len(text.encode("utf-16-le", "surrogatepass")) // 2 >= _WINDOWS_LIMIT:
                raise too_large(part, _WINDOWS_LIMIT)
    elif sys.platform != "win32":
        parts |= {f"Argument {position}": text for position, text in enumerate(argv)}
        sizes = {part: len(os.fsencode(text)) + 1 for part, text in parts.items()}
        for part, size in sizes.items():
            if system.NAME == "linux" and size > _LINUX_STRING_LIMIT:
                raise too_large(part, _LINUX_STRING_LIMIT)
        if sum(sizes.values()) + _POINTER_BYTES * len(sizes) > (limit := os.sysconf("SC_ARG_MAX")):
            raise too_large("The command line with its environment", limit)


def _path(text: str) -> Path:
    # Path.expanduser raises on a folder such as ~old, where this leaves it alone.
    return Path(os.path.expanduser(text))  # noqa: PTH111


def _find_program(target: str, cwd: Path | None) -> str:
    """Links are not followed: a program may go by the name that it was called under."""
    path = _inside_bundle((cwd or Path.cwd()) / _path(target))
    is_bare_name = Path(target).name == target
    if found := (is_bare_name and shutil.which(target)) or shutil.which(str(path)):
        return str(Path(found).absolute())
    if path.exists():
        raise LookupError(f"{path} is not a program that can be run.")
    hint = " Arguments go in args: target is never split." if " -" in target else ""
    raise LookupError((f"{target} is not on PATH." if is_bare_name else f"There is no file {path}.") + hint)


def _inside_bundle(path: Path) -> Path:
    """The binary of a macOS app. `open` would drop the arguments and the environment."""
    if path.suffix != ".app" or not path.is_dir():
        return path
    try:
        name = str(plistlib.loads((path / "Contents/Info.plist").read_bytes())["CFBundleExecutable"])
    except (OSError, ValueError, KeyError, TypeError, ExpatError):
        name = path.stem
    return path / "Contents/MacOS" / name


def _refuse_text_for_cmd(plan: Plan, program: str) -> None:
    """Windows hands a batch file's arguments to cmd.exe, which would act on the & and % in them."""
    path = Path(program.lower())
    if system.NAME == "windows" and (path.suffix in (".bat", ".cmd") or path.name == "cmd.exe"):
        for name in plan.inputs:
            declared = plan.entry.launch_inputs[name]
            if declared.type == "string" and declared.args and not declared.enum:
                message = (
                    f"The input {name} would pass through cmd.exe. Give it an enum, bind it to env, or run an .exe."
                )
                raise outcome("launch_mode_incompatible", plan.game_id, message)
