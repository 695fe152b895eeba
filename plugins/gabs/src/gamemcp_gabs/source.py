"""The games of the config file, and those that left it while they were running."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gamemcp import Check, Game, GameSource, Host, Setup, ToolError
from gamemcp_gabs import system
from gamemcp_gabs.config.file import ConfigFile
from gamemcp_gabs.settings import Folders, GabsSettings

if TYPE_CHECKING:
    from gamemcp_gabs.game import ConfiguredGame

_ADD_A_GAME = "add NAME --target PROGRAM"


class ConfiguredGames(GameSource):
    def __init__(self, host: Host[GabsSettings]) -> None:
        self._host = host
        self._folders = Folders(host)
        self._file = ConfigFile(self._folders)
        self._games: dict[str, ConfiguredGame] = {}
        self._revision: str | None = None

    async def refresh(self) -> Sequence[Game]:
        self._file.reload()
        ids = dict.fromkeys(self._file.game_ids)
        claimed = [other for other in self._folders.game_ids() if other not in ids and self._folders.is_claimed(other)]
        if self._file.revision != self._revision or [*ids, *claimed] != list(self._games):
            from gamemcp_gabs.config import secrets
            from gamemcp_gabs.game import ConfiguredGame

            for secret in secrets.of_config(self._file.config):
                self._host.secrets.add(*secret)
            self._games = {
                game_id: self._games.get(game_id) or ConfiguredGame(game_id, self._folders, self._file)
                for game_id in [*ids, *claimed]
            }
            self._revision = self._file.revision
            for game in self._games.values():
                game.take_names_from_entry()
        return list(self._games.values())

    def problem(self) -> str | None:
        return None if self._file.error is None else f"{self._file.path}: {self._file.error}"

    def http_token(self) -> str | None:
        return (self._file.revision and self._file.config.api_key) or None

    def report(self) -> Mapping[str, Any]:
        fields = {
            "currentConfigRevision": self._file.revision,
            "configWarnings": self._file.warnings,
            "configError": self.problem(),
        }
        return {key: value for key, value in fields.items() if value}

    async def setup(self, user: Setup) -> None:
        user.say(f"Games are read from {self._file.path}, the file that GABS uses.")
        if problem := self.problem():
            raise ToolError("config_invalid", problem, cause="config")
        add = self._folders.command(_ADD_A_GAME)
        user.say(f"Games: {', '.join(self._games)}" if self._games else f"It has none yet. Add one: {add}")

    async def doctor(self) -> Sequence[Check]:
        path = self._file.path
        if self._file.error is not None:
            return [Check("config", "fail", str(self._file.error), f"Edit {path}. Until then no game can be started.")]
        if not self._file.game_ids:
            return [
                Check("config", "warn", f"There is no game in {path}.", f"Run: {self._folders.command(_ADD_A_GAME)}")
            ]
        warnings = [Check("config", "warn", warning, f"Edit {path}") for warning in self._file.warnings]
        if self._is_exposed():
            warnings.append(
                Check("config", "warn", "It holds a secret, and others can read it.", f'chmod 600 "{path}"')
            )
        return [Check("config", "ok", f"{path} ({self._file.revision})"), *warnings]

    def _is_exposed(self) -> bool:
        from gamemcp_gabs.config import secrets

        has_secret = any(value for value, _ in secrets.of_config(self._file.config))
        return has_secret and system.NAME != "windows" and bool(self._file.path.stat().st_mode & 0o044)
