"""The `[brp]` table of config.toml."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, ConfigDict, Field

from gamemcp import Endpoint, Settings, UserPath

DEFAULT_PORT = 15702
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"


def endpoint_of(url: str) -> Endpoint:
    parts = urlsplit(url)
    if parts.scheme != "http" or not parts.hostname or parts.username or parts.path not in ("", "/"):
        raise ValueError(f"give a port, or an address such as {DEFAULT_URL}")
    return Endpoint(parts.hostname.encode("idna").decode(), parts.port or DEFAULT_PORT)


def _whole_url(given: Any) -> str:
    url = str(given).strip()
    if "://" not in url:
        url = f"http://127.0.0.1:{url}" if url.isdecimal() else f"http://{url}"
    endpoint_of(url)
    return url


Url = Annotated[str, BeforeValidator(_whole_url)]


class BrpSettings(Settings):
    model_config = ConfigDict(defer_build=True)

    url: Url = Field(DEFAULT_URL, description="Where the game's RemoteHttpPlugin listens.")
    project: UserPath | None = Field(None, description="The folder with the game's Cargo.toml, for games_start.")
    target: str | None = Field(None, description="The binary or example that games_start runs unless told another.")
    features: list[str] = Field(default_factory=list, description="Cargo features that games_start always turns on.")
    cargo: list[str] | None = Field(None, min_length=1, description="The command for Cargo, if it is not found.")
    answer_seconds: float = Field(10, gt=0, le=50, description="How long the game may take over one request.")
    more_urls: list[Url] = Field(
        default_factory=list, max_length=8, description="More copies of the game, which become brp2, brp3 and so on."
    )
