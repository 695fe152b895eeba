"""The bearer token of `serve --http`, and how `--connect` finds it."""

import ipaddress
import secrets
from pathlib import Path

from gamemcp import files
from gamemcp._base.folders import Folders
from gamemcp._runtime.runtime import Runtime


async def choose_token(runtime: Runtime) -> tuple[str, str]:
    """The token, and where a user finds it: the setting, else a key that a plugin's config has, else our own."""
    if runtime.settings.http_token and (token := runtime.settings.http_token.get_secret_value()):
        return token, "the setting http_token"
    for source in runtime.server.games.sources():
        if token := await runtime.server.games.attempt(source, "http_token"):
            return token, "the key in your games' config"
    path = runtime.folders.config / "http-token"
    if not (path.exists() and path.read_text(encoding="utf-8-sig").strip()):
        files.write_atomic(path, secrets.token_urlsafe(32), private=True)
    return path.read_text(encoding="utf-8-sig").strip(), f"in {path}"


def token_file(folders: Folders, port: int) -> Path:
    """Where the server on a port leaves its token, for as long as it runs, for the same user's relays."""
    return folders.state / "http" / f"{port}.token"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
