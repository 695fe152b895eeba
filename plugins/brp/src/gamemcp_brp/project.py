"""The user's Cargo project, and what can be run in it."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gamemcp import NextAction, ToolError, did_you_mean, processes
from gamemcp_brp.manifests import cargo_home
from gamemcp_brp.settings import BrpSettings

_METADATA_SECONDS = 60
# Or a console window flashes up on Windows.
NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


@dataclass(frozen=True)
class Target:
    """`kind` is `bin`, `example`, or another of Cargo's. `folder` is its package's."""

    name: str
    kind: str
    package: str
    folder: Path
    features: tuple[str, ...]
    is_default: bool

    def as_json(self) -> dict[str, str]:
        return {"name": self.name, "kind": self.kind, "package": self.package}


@dataclass(frozen=True)
class Project:
    """`root` is the workspace's folder, from which the compiler's paths start."""

    cargo: list[str]
    folder: Path
    root: Path
    targets: list[Target]

    @property
    def runnable(self) -> list[Target]:
        return [target for target in self.targets if target.kind in ("bin", "example")]

    def choose(self, name: str | None, kind: str | None, package: str | None) -> Target:
        """Without a name, what `cargo run` would run."""
        offered = [it for it in self.runnable if kind in (None, it.kind) and package in (None, it.package)]
        if name:
            found = [it for it in offered if it.name == name]
        else:
            found = [it for it in offered if it.kind == "bin"] or offered
            found = [it for it in found if it.folder == self.folder] or found
            found = [it for it in found if it.is_default] or found
        if len(found) == 1:
            return found[0]
        names = [target.name for target in self.runnable]
        problem = f"{len(found)} targets fit" if found else f"{self.folder} has no such binary or example"
        listed = ", ".join(f"{it.kind} {it.name} of {it.package}" for it in (found or self.runnable)[:20]) or "none"
        nearest = "" if found else did_you_mean(name or "", names)
        message = f"{problem}.{nearest} Give bin or example, and if need be package. It has: {listed}."
        show = NextAction("games_show", "List the targets.", {"gameId": "brp"})
        raise ToolError("invalid_argument", message, next_actions=[show], executed=False)

    def folders_of(self, crate: str) -> set[Path]:
        return {target.folder for target in self.targets if target.name.replace("-", "_") == crate}


def project_folder(settings: BrpSettings) -> Path:
    if settings.project is None:
        message = (
            "No Cargo project is set. The user runs 'gamemcp setup brp' in its folder, or starts the game by hand."
        )
        raise ToolError("not_configured", message, cause="config", executed=False)
    folder = settings.project.parent if settings.project.name.lower() == "cargo.toml" else settings.project
    if not (folder / "Cargo.toml").is_file():
        raise ToolError("file_not_found", f"brp.project is {folder}, which has no Cargo.toml.", cause="config")
    return folder.resolve()


def cargo_command(settings: BrpSettings) -> list[str]:
    if settings.cargo:
        return settings.cargo
    # A client started from the desktop often lacks the PATH of the user's shell.
    if found := shutil.which("cargo") or shutil.which("cargo", path=cargo_home() / "bin"):
        return [found]
    message = "Cargo was not found. Install Rust with rustup, or give its path in the setting brp.cargo."
    raise ToolError("program_not_found", message, cause="environment", executed=False)


def load_project(settings: BrpSettings) -> Project:
    """It blocks. Cargo only reads the manifests for this: it fetches, builds and writes nothing."""
    folder, cargo = project_folder(settings), cargo_command(settings)
    try:
        done = subprocess.run(
            [*cargo, "metadata", "--no-deps", "--offline", "--format-version", "1"],
            cwd=folder,
            env=processes.child_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_METADATA_SECONDS,
            creationflags=NO_WINDOW,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ToolError("program_not_found", f"Cargo could not be run: {error}", cause="environment") from None
    if done.returncode:
        message = f"Cargo cannot read the project in {folder}:\n{done.stderr.strip()[-3000:]}"
        raise ToolError("build_failed", message, cause="game", executed=False)
    metadata = json.loads(done.stdout)
    targets = [_target(package, target) for package in metadata["packages"] for target in package["targets"]]
    return Project(cargo, folder, Path(metadata["workspace_root"]), targets)


def _target(package: dict[str, Any], target: dict[str, Any]) -> Target:
    return Target(
        name=target["name"],
        kind=target["kind"][0],
        package=package["name"],
        folder=Path(package["manifest_path"]).parent.resolve(),
        features=tuple(target.get("required-features", ())),
        is_default=target["name"] == package.get("default_run"),
    )
