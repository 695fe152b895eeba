"""What a runtime is opened with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `gamemcp serve`, for use from Python.

    Attributes:
        only: The installed plugins to load. None loads them all.
        tools: What `tools/list` shows.
        allow: Capabilities granted for this run.
        read_only: Refuse every tool that can change something.
        settings: Values by key, as `--set` gives them: `{"chess.port": 4000}`.
        config: A config file to use in place of the user's.
        home: One folder for all config and state, as GAMEMCP_HOME.
        plugins: Modules or objects with hooks, by name, to load without installing them.
        scratch: A folder that takes the place of the workspace and the plugins' state, leaving the user's as they are.
        read_from: A folder in which relative paths are looked for before the user's workspace.
    """

    only: Sequence[str] | None = None
    tools: str = "starter"
    allow: Sequence[str] = ()
    read_only: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    config: Path | None = None
    home: Path | None = None
    plugins: Mapping[str, object] = field(default_factory=dict)
    scratch: Path | None = None
    read_from: Path | None = None
