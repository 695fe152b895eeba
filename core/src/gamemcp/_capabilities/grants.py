"""What the user has allowed and denied."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel, ValidationError

from gamemcp import files
from gamemcp._base.errors import ToolError, config_error


@dataclass(frozen=True)
class Capability:
    """A permission that is off until the user grants `<game>.<name>`. `gamemcp setup` offers it if `offer` is set."""

    name: str
    description: str
    offer: bool = True


class Grantee(Protocol):
    """What grants need to know of a game."""

    id: str
    name: str
    capabilities: tuple[Capability, ...]


class StoredGrants(BaseModel, extra="forbid", defer_build=True):
    version: Literal[1] = 1
    allow: list[str] = []
    deny: list[str] = []


def read_grants(path: Path) -> StoredGrants:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return StoredGrants.model_validate_json(text)
    except (FileNotFoundError, NotADirectoryError):
        return StoredGrants.model_construct()
    except (OSError, ValueError) as error:
        # What was denied is unknown, so nothing may run.
        raise config_error(
            f"Cannot read the grants in {path}: {_fault(error)}. Mend or delete that file, or upgrade game-mcp if a "
            "newer version wrote it."
        ) from None


def _fault(error: OSError | ValueError) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "it is not UTF-8 text"
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"'{first['loc'][0]}': {first['msg']}" if first["loc"] else first["msg"]


def store_grant(path: Path, capability: str, *, allowed: bool) -> None:
    """Record `allow` or `deny`. Allowing `<game>.*` only lifts the block on that game: it grants nothing."""
    import filelock

    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_suffix(".lock")):
        stored = read_grants(path)
        allow, deny = set(stored.allow) - {capability}, set(stored.deny) - {capability}
        if not allowed:
            deny.add(capability)
        elif not capability.endswith(".*"):
            allow.add(capability)
        updated = StoredGrants(allow=sorted(allow), deny=sorted(deny))
        files.write_atomic(path, json.dumps(updated.model_dump(), indent=2) + "\n", private=True)


class Grants:
    """The stored grants, re-read when their file changes, and those of `--allow`."""

    def __init__(self, path: Path, launch_grants: Iterable[str]) -> None:
        self._path = path
        self._launch_grants = frozenset(launch_grants)
        self._stored = files.FileCache(read_grants)

    def allows(self, capability: str) -> bool:
        stored = self._stored.get(self._path)
        if capability in stored.deny or f"{capability.rpartition('.')[0]}.*" in stored.deny:
            return False
        return capability in stored.allow or capability in self._launch_grants

    def blocks(self, game: Grantee) -> bool:
        return f"{game.id}.*" in self._stored.get(self._path).deny

    def require_unblocked(self, game: Grantee) -> None:
        if self.blocks(game):
            command = f'gamemcp allow "{game.id}.*"'
            message = f"The user has blocked {game.name}. Only they can lift that, by running: {command}"
            raise ToolError("game_denied", message, cause="config", executed=False, details={"command": command})

    def require(self, game: Grantee, name: str, subject: str) -> None:
        capability = f"{game.id}.{name}"
        if self.allows(capability):
            return
        meaning = next((f" ({item.description.rstrip('.')})" for item in game.capabilities if item.name == name), "")
        state = "the user has denied" if capability in self._stored.get(self._path).deny else "is not granted"
        command = f"gamemcp allow {capability}"
        raise ToolError(
            "capability_required",
            f"{subject} needs the capability {capability}{meaning}, which {state}. Ask the user to run: {command}",
            cause="config",
            executed=False,
            details={"capability": capability, "command": command},
        )


def read_only_refusal(subject: str) -> ToolError:
    message = f"{subject} can change things, and the server runs with --read-only. Only the user can lift that."
    return ToolError("read_only", message, cause="config", executed=False)
