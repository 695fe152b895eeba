"""The editor library's files, and their place in a project."""

from pathlib import Path
from typing import Literal

from gamemcp import Setup, ToolError, files
from gamemcp_sbox.saved import project

_SHIPPED = Path(__file__).with_name("library")


def checked_project(given: str | Path | None) -> Path:
    folder = project.project_folder(given)
    if not project.has_project_file(folder):
        message = f"{folder} has no .sbproj file. Set sbox.project to the folder that has your project's."
        raise ToolError("project_not_found", message, cause="config")
    return folder


def _targets(folder: Path) -> dict[Path, bytes]:
    library = next(iter(project.children(folder, "Libraries")), folder / "Libraries") / "gamemcp"
    shipped = sorted([*_SHIPPED.glob("Editor/*.cs"), *_SHIPPED.glob("*.sbproj")])
    return {library / file.relative_to(_SHIPPED): file.read_bytes() for file in shipped}


def _holds(file: Path, content: bytes) -> bool:
    """Git may have changed its line ends."""
    return file.is_file() and file.read_bytes().splitlines() == content.splitlines()


def library_state(folder: Path) -> Literal["absent", "different", "current"]:
    targets = _targets(folder)
    if not any(file.exists() for file in targets):
        return "absent"
    return "current" if all(_holds(file, content) for file, content in targets.items()) else "different"


def install(folder: Path, user: Setup) -> None:
    outdated = {file: content for file, content in _targets(folder).items() if not _holds(file, content)}
    if not outdated:
        user.say(f"The editor library in {folder} is up to date.")
        return
    # The .sbproj comes last, so the editor never loads half of a first installation.
    for file, content in outdated.items():
        try:
            if file.exists():
                user.say(f"Kept the previous {file.name} as {files.back_up(file)}")
            files.write_atomic(file, content)
        except OSError as error:
            message = f"Cannot write {file}: {error.strerror}. Mend that and run the set-up again."
            raise ToolError("os_error", message, cause="environment") from None
    user.say(f"Installed the editor library in {folder}. If the project is open, restart the editor to load it.")
