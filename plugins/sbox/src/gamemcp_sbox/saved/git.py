"""Reading a file as git has it."""

import subprocess
from pathlib import Path

from gamemcp import ToolError, processes
from gamemcp_sbox.saved.documents import check_size

_SECONDS = 50


def run_git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    # A partial clone would otherwise go to the network for what it lacks.
    environment = processes.child_environment() | {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
    command = ["git", "-C", str(folder), *arguments]
    try:
        return subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    except FileNotFoundError:
        raise ToolError(
            "git_failed", "git is not on the PATH. Install it, or give files.", cause="environment"
        ) from None
    except subprocess.TimeoutExpired:
        raise ToolError("timeout", f"git did not answer within {_SECONDS} s.", cause="environment") from None


def at_revision(file: Path, revision: str) -> bytes:
    """The file in a commit, which may be named in any way that git knows."""
    revision = revision.strip()
    if revision.startswith("-") or "\0" in revision:
        raise ToolError("invalid_argument", f"{revision[:100]!r} is not a git revision. Try HEAD, or a branch.")
    found = run_git(file.parent, "rev-parse", "--verify", f"{revision}^{{commit}}")
    if found.returncode:
        said = found.stderr.decode(errors="replace").strip()[:300]
        raise ToolError("git_failed", f"git finds no revision '{revision[:100]}' for {file} ({said}).")
    if (content := _blob(file, found.stdout.decode().strip())) is None:
        message = f"{file} is not in the revision '{revision[:100]}'. It may be new, or have had another name."
        raise ToolError("file_not_found", message)
    return content


def conflict_sides(file: Path) -> tuple[bytes, bytes, bytes]:
    """The base, ours and theirs of a file that git could not merge. The base is empty if both sides added the file."""
    base, ours, theirs = (_blob(file, f":{stage}") for stage in (1, 2, 3))
    if ours is None or theirs is None:
        message = (
            f"git holds no two versions of {file} to merge: it has no conflict, or one side deleted it. "
            "To merge other files, give base, ours and theirs."
        )
        raise ToolError("git_failed", message, cause="state")
    return base or b"", ours, theirs


def _blob(file: Path, tree: str) -> bytes | None:
    name = f"{tree}:./{file.name}"
    size = run_git(file.parent, "cat-file", "-s", name)
    if size.returncode:
        return None
    check_size(file, int(size.stdout))
    shown = run_git(file.parent, "cat-file", "blob", name)
    return None if shown.returncode else shown.stdout
