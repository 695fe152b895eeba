"""The `[gabs]` table of config.toml, and where the plugin's files are."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from pydantic import Field

from gamemcp import Host, Settings, UserPath

CLAIM_FILE = "claim.json"
_GAME_FOLDER_PREFIX = "game-"


def _usual_config_dir() -> Path:
    return Path.home() / ".gabs"


class GabsSettings(Settings):
    config_dir: UserPath = Field(
        default_factory=_usual_config_dir, description="The folder that holds GABS's config.json."
    )
    stop_verify_seconds: float = Field(
        15, gt=0, le=600, description="How long a game that has no stop or kill hook is given to end."
    )


class Folders:
    """Each config folder has a state folder of its own, since two configs may use one id for different games."""

    def __init__(self, host: Host[GabsSettings]) -> None:
        self.config_dir = host.settings.config_dir
        self.config_file = self.config_dir / "config.json"
        identity = os.fsencode(os.path.normcase(self.config_dir.resolve()))
        self.state = host.lasting_state_dir / hashlib.sha256(identity).hexdigest()[:12]

    def command(self, words: str) -> str:
        """A `gamemcp games` command for the user to run, which must find this config and its state."""
        option = "" if self.config_dir == _usual_config_dir() else f' --configDir "{self.config_dir.absolute()}"'
        return f"gamemcp games {words}{option}"

    def of_game(self, game_id: str) -> Path:
        # The prefix keeps an id such as `con` from naming a device on Windows.
        return self.state / (_GAME_FOLDER_PREFIX + re.sub(r"[^\w.-]", lambda found: quote(found[0], safe=""), game_id))

    def game_ids(self) -> list[str]:
        """The games that have a state folder."""
        try:
            # Not pathlib, which is slower: this runs before every games_* call.
            names = [name for name in os.listdir(self.state) if name.startswith(_GAME_FOLDER_PREFIX)]  # noqa: PTH208
        except OSError:
            return []
        return sorted(unquote(name.removeprefix(_GAME_FOLDER_PREFIX)) for name in names)

    def is_claimed(self, game_id: str) -> bool:
        return (self.of_game(game_id) / CLAIM_FILE).exists()
