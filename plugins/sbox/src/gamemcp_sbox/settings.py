"""The `[sbox]` table of config.toml."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field

from gamemcp import Settings, UserPath

BUILTIN_URL = "http://127.0.0.1:7269/mcp"
OZMIUM_URL = "http://127.0.0.1:8098/sse"


def _checked(url: str) -> str:
    url = url.strip()
    parts = urlsplit(url if "://" in url else f"http://{url}")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(f"give an address such as {BUILTIN_URL} or {OZMIUM_URL}")
    return parts.geturl()


ServerUrl = Annotated[str, AfterValidator(_checked)]


class SboxSettings(Settings):
    model_config = ConfigDict(defer_build=True)

    url: ServerUrl | None = Field(None, description="The one server to use: the editor's (/mcp) or Ozmium's (/sse).")
    fallback_urls: list[ServerUrl] = Field(
        [BUILTIN_URL, OZMIUM_URL], description="The servers to try, in order, when url is not set."
    )
    project: UserPath | None = Field(None, description="The folder with the project's .sbproj file.")
