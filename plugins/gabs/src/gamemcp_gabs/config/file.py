"""The config as of now: read again whenever its bytes change, with the last good copy to fall back on."""

from __future__ import annotations

import contextlib
import hashlib
from typing import TYPE_CHECKING

from gamemcp import files
from gamemcp_gabs.config.reading import read_within_limit
from gamemcp_gabs.settings import Folders

if TYPE_CHECKING:
    from gamemcp_gabs.config.model import Config
    from gamemcp_gabs.config.parsing import ConfigError


class ConfigFile:
    """The models are imported only once there is something to read, so a user without a config pays nothing.

    Attributes:
        revision: Names the content that `config` came from.
        error: What is wrong with the file. Meanwhile `config` is the last good copy.
    """

    def __init__(self, folders: Folders) -> None:
        self.path = folders.config_file
        self.revision: str | None = None
        self.error: ConfigError | None = None
        self.warnings: list[str] = []
        self._last_good = folders.state / "last-good-config.json"
        self._config: Config | None = None
        self._seen: bytes | str | None = None
        self._contents = files.FileCache(read_within_limit)

    @property
    def config(self) -> Config:
        if self._config is None:
            from gamemcp_gabs.config.model import Config

            self._config = Config()
        return self._config

    @property
    def game_ids(self) -> list[str]:
        """With those of a broken file, so that starting one of them says what is broken."""
        good = self._config.games if self._config else ()
        return list(dict.fromkeys([*good, *(self.error.game_ids if self.error else ())]))

    def reload(self) -> None:
        """Read the file if it may have changed."""
        content: bytes | str | None
        try:
            content = self._contents.get(self.path)
        except OSError as error:
            content = None if isinstance(error, FileNotFoundError) else f"It cannot be read: {error.strerror}."
        if content != self._seen:
            self._load(content)

    def _load(self, content: bytes | str | None) -> None:
        """`content` is the file's bytes, why they cannot be read, or None if there is no file."""
        from gamemcp_gabs.config.parsing import ConfigError
        from gamemcp_gabs.config.rules import Issue

        try:
            if isinstance(content, str):
                raise ConfigError([Issue("", content)])
            self._adopt(content)
            self.error = None
        except ConfigError as error:
            self.error = error
            if self.revision is None:
                with contextlib.suppress(OSError, ConfigError):
                    self._adopt(self._last_good.read_bytes())
        else:
            self._keep(content)
        self._seen = content

    def _adopt(self, content: bytes | None) -> None:
        from gamemcp_gabs.config import parsing, rules

        config = parsing.check({} if content is None else parsing.read_document(content))
        self._config, self.warnings = config, rules.general_warnings(config)
        self.revision = None if content is None else f"sha256:{hashlib.sha256(content).hexdigest()[:12]}"

    def _keep(self, content: bytes | None) -> None:
        # The copy is a convenience, so a full disk must not make a good config fail.
        with contextlib.suppress(OSError):
            if content is None:
                self._last_good.unlink(missing_ok=True)
            elif not self._last_good.exists() or self._last_good.read_bytes() != content:
                files.write_atomic(self._last_good, content, private=True, sync=False)
