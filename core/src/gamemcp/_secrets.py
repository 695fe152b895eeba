"""Which values are secret, and hiding them from whatever leaves the server."""

import re
import threading
from collections.abc import Mapping
from typing import Any

MASK = "[hidden]"
# Masking a shorter text would garble ordinary words and numbers, and hide nothing that cannot be guessed.
SHORTEST_SECRET = 4
_SECRET_WORDS = frozenset(["key", "keys", "token", "tokens", "pass", "pw", "pwd", "auth", "pin", "webhook", "cookie"])
_SECRET_PARTS = ("password", "passwd", "passphrase", "passcode", "secret", "credential", "apikey", "authkey")
_SECRET_ENDINGS = ("token", "steamaccount")


def looks_secret(name: str) -> bool:
    """Whether a variable, flag, console variable or field is named as passwords, keys and tokens are."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return any(
        word in _SECRET_WORDS or word.endswith(_SECRET_ENDINGS) or any(part in word for part in _SECRET_PARTS)
        for word in words
    )


class Secrets:
    """The values that must not reach the assistant, a log or a saved scenario. Any thread may use it."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._variables)

    @property
    def values(self) -> list[str]:
        """Every secret so far."""
        return list(self._variables)

    def add(self, value: str, name: str) -> None:
        """Hide `value` from now on. One of fewer than four characters is only kept out of saved scenarios.

        Args:
            name: What it is, such as `rcon_password`. A saved scenario reads it from a variable of that name, in
                capitals.
        """
        with self._lock:
            if not value or value in self._variables:
                return
            variable = stem = re.sub(r"[^A-Z0-9]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()).strip("_")
            taken, number = set(self._variables.values()), 1
            while variable in taken:
                number += 1
                variable = f"{stem}_{number}"
            self._variables = {**self._variables, value: variable}
            long_enough = [secret for secret in self._variables if len(secret) >= SHORTEST_SECRET]
            if long_enough:
                self._pattern = re.compile("|".join(map(re.escape, sorted(long_enough, key=len, reverse=True))))

    def variable_for(self, value: str) -> str | None:
        """The environment variable that stands for a secret in a scenario. None if the value is no secret."""
        return self._variables.get(value)

    def split(self, text: str) -> list[str]:
        """The text in pieces, each of which is either a secret or free of them."""
        if self._pattern is None or text in self._variables:
            return [text]
        return [piece for piece in re.split(f"({self._pattern.pattern})", text) if piece]

    def mask(self, text: str) -> str:
        """The text with each secret replaced by `[hidden]`."""
        return text if self._pattern is None else self._pattern.sub(MASK, text)

    def mask_json(self, value: Any) -> Any:
        """The same for every text in a plain JSON value."""
        if isinstance(value, str):
            return self.mask(value)
        if isinstance(value, Mapping):
            return {self.mask_json(key): self.mask_json(item) for key, item in value.items()}
        return [self.mask_json(item) for item in value] if isinstance(value, list) else value
