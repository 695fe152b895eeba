"""Where game-mcp keeps its files."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs


@dataclass(frozen=True)
class Folders:
    config: Path
    state: Path
    cache: Path
    default_workspace: Path

    @classmethod
    def find(cls, home: Path | None = None) -> "Folders":
        """Under `home` or GAMEMCP_HOME if there is one, else in the platform's usual places."""
        if chosen := home or os.environ.get("GAMEMCP_HOME"):
            root = Path(chosen).expanduser().absolute()
            return cls(root, root / "state", root / "cache", root / "workspace")
        platform = platformdirs.PlatformDirs("gamemcp", appauthor=False)
        # Windows and macOS use one folder for config, state and data alike.
        return cls(
            platform.user_config_path,
            platform.user_state_path / "state",
            platform.user_cache_path,
            platform.user_data_path / "workspace",
        )

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def grants_file(self) -> Path:
        return self.config / "grants.json"

    @property
    def audit_file(self) -> Path:
        return self.state / "audit.jsonl"
