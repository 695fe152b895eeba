"""The `[sbox]` table of config.toml."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field

from gamemcp import Settings, UserPath

OZMIUM_URL = "http://127.0.0.1:8098/sse"
INSTANCE_HELP = "If several run: a pid, a project's name, or 'game'."


def _checked(url: str) -> str:
    url = url.strip()
    parts = urlsplit(url if "://" in url else f"http://{url}")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError(f"give an address such as {OZMIUM_URL}")
    return parts.geturl()


ServerUrl = Annotated[str, AfterValidator(_checked)]


class SboxSettings(Settings):
    model_config = ConfigDict(defer_build=True)

    project: UserPath | None = Field(None, description="The folder with the project's .sbproj file.")
    cli: UserPath | None = Field(None, description="sbox-cli, a script that runs it, or the folder of s&box.")
    url: ServerUrl | None = Field(None, description="An Ozmium server (/sse) to use in place of sbox-cli.")
    fallback_urls: list[ServerUrl] = Field(
        [OZMIUM_URL], description="The Ozmium servers to try, in order, when sbox-cli finds nothing."
    )

    @property
    def uses_cli(self) -> bool:
        return self.url is None or not _path(self.url).endswith("/sse")

    @property
    def ozmium_urls(self) -> list[str]:
        """An address with another path than /sse was the editor's own, which has no port now."""
        urls = [url.rstrip("/") for url in ([self.url] if self.url else self.fallback_urls)]
        return [url if _path(url) else f"{url}/sse" for url in urls if not _path(url) or _path(url).endswith("/sse")]


def _path(url: str) -> str:
    return urlsplit(url).path.rstrip("/")
