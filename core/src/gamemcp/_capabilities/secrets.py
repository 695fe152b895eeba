"""Which values are secret, and hiding them from whatever leaves the server."""

import dataclasses
import re
import threading
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import SecretStr

from gamemcp._base.results import Result, as_plain_json, encode_json
from gamemcp._base.settings import SECRET_PREFIX, Settings

S = TypeVar("S", bound=Settings)

MASK = "[hidden]"
# Masking a shorter text would garble ordinary words and numbers, and hide nothing that cannot be guessed.
SHORTEST_SECRET = 4
# A shorter secret is masked only as a whole word: the password "test" must not spoil "playtest".
_UNMISTAKABLE_LENGTH = 7
_SECRET_WORDS = frozenset(["key", "keys", "token", "tokens", "pass", "pw", "pwd", "auth", "pin", "webhook", "cookie"])
_SECRET_PARTS = ("password", "passwd", "passphrase", "passcode", "secret", "credential", "apikey", "authkey")
_SECRET_ENDINGS = ("token", "steamaccount")


def looks_secret(name: str) -> bool:
    """Whether a variable, flag, console variable or field is named as passwords, keys and tokens are."""
    words = [word.rstrip("0123456789") for word in _words(name)]
    return any(
        word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS) or any(part in word for part in _SECRET_PARTS)
        for word in words
    )


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _as_pattern(secret: str) -> str:
    escaped = re.escape(secret)
    return escaped if len(secret) >= _UNMISTAKABLE_LENGTH else f"(?<![A-Za-z0-9]){escaped}(?![A-Za-z0-9])"


class Secrets:
    """The values that must not reach the assistant, a log or a saved scenario. Any thread may use it."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}
        self._masked: list[str] = []
        self._pattern: re.Pattern[str] | None = None
        self._lock = threading.Lock()

    @property
    def values(self) -> list[str]:
        """Every masked secret so far."""
        return list(self._masked)

    def add(self, value: str, name: str, *, masked: bool = True) -> None:
        """Hide `value` from now on. One of fewer than four characters is only kept out of saved scenarios.

        Args:
            name: What it is, such as `rcon_password`. A saved scenario reads it from the variable
                `GAMEMCP_SECRET_RCON_PASSWORD`.
            masked: False only keeps it out of saved scenarios: for a value that may as well be a map's name.
        """
        with self._lock:
            if value and value not in self._variables:
                variable = stem = SECRET_PREFIX + ("_".join(_words(name)).upper() or "VALUE")
                taken, number = set(self._variables.values()), 1
                while variable in taken:
                    number += 1
                    variable = f"{stem}_{number}"
                self._variables[value] = variable
            if masked and len(value) >= SHORTEST_SECRET and value not in self._masked:
                self._masked = sorted([*self._masked, value], key=len, reverse=True)
                self._pattern = re.compile("|".join(map(_as_pattern, self._masked)))

    def add_settings(self, settings: S) -> S:
        """Add those that are `SecretStr`."""
        for name, value in settings:
            if isinstance(value, SecretStr):
                self.add(value.get_secret_value(), name)
        return settings

    def add_variables(self, variables: Mapping[str, str]) -> None:
        """Add those of our own that are named like secrets, whether or not their plugin is loaded."""
        for name, value in variables.items():
            if name.startswith("GAMEMCP_") and looks_secret(name):
                self.add(value, name.removeprefix(SECRET_PREFIX).removeprefix("GAMEMCP_"))

    def as_template(self, text: str, *, masked_only: bool) -> str | None:
        """The text with `${VARIABLE}` for each secret and `$$` for `$`, or None if it holds no secret."""
        if text in self._masked or (text in self._variables and not masked_only):
            return f"${{{self._variables[text]}}}"
        if self._pattern is None or not self._pattern.search(text):
            return None
        pieces = re.split(f"({self._pattern.pattern})", text)
        return "".join(
            f"${{{self._variables[piece]}}}" if position % 2 else piece.replace("$", "$$")
            for position, piece in enumerate(pieces)
        )

    def mask(self, text: str) -> str:
        """The text with each secret replaced by `[hidden]`."""
        return text if self._pattern is None else self._pattern.sub(MASK, text)

    def mask_json(self, value: Any) -> Any:
        """The same for every text in a plain JSON value."""
        if self._pattern is None:
            return value
        if isinstance(value, str):
            return self.mask(value)
        if isinstance(value, Mapping):
            return {self.mask_json(key): self.mask_json(item) for key, item in value.items()}
        return [self.mask_json(item) for item in value] if isinstance(value, list) else value

    def mask_result(self, result: Result) -> Result:
        if self._pattern is None:
            return result
        # One search of the encoded text is far cheaper than a walk, and most results hold no secret.
        encoded = encode_json(result.value)
        if not any(encode_json(secret)[1:-1] in encoded for secret in self._masked):
            return result
        return dataclasses.replace(result, value=self.mask_json(as_plain_json(result.value)))
