"""Talking to a server that the user configured, with limits on time and size."""

import contextlib
import io
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

import anyio
import anyio.to_thread
import httpx2
from PIL import Image
from pydantic import TypeAdapter, ValidationError

from gamemcp import ToolError
from gamemcp.sockets import read_body

T = TypeVar("T")

MAX_ANSWER_BYTES = 4 * 2**20
MAX_PICTURE_BYTES = 32 * 2**20
MAX_PICTURE_PIXELS = 50_000_000
_LONGEST_PAUSE = 2.0
_MISSES_FORGIVEN = 3
_FAREWELL_SECONDS = 3


class Service:
    """`title` names it in errors, as the subject of a sentence."""

    def __init__(self, title: str, client: httpx2.AsyncClient, seconds: float) -> None:
        self.title = title
        self._client = client
        self._seconds = seconds

    async def fetch(self, method: str, path: str, limit: int = MAX_ANSWER_BYTES, **options: Any) -> bytes:
        try:
            with anyio.fail_after(self._seconds):
                async with self._client.stream(method, path, **options) as response:
                    body = await read_body(response, limit, self.title)
        except TimeoutError:
            advice = "Check on it, or raise bevy.service_timeout_seconds."
            raise self.failure("server_timeout", f"took over {self._seconds:g} s to answer {path}. {advice}") from None
        except (httpx2.HTTPError, OSError) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise self.failure("server_unreachable", f"cannot be reached: {cause}. Is it running?") from None
        if not response.is_success:
            said = " ".join(body[:600].decode(errors="replace").split())
            code = "server_failed" if response.is_server_error else "server_refused"
            raise self.failure(code, f"answered {path} with HTTP {response.status_code}: {said}")
        return body

    async def ask(self, shape: type[T], method: str, path: str, **options: Any) -> T:
        """A JSON answer of that shape."""
        try:
            return TypeAdapter(shape).validate_json(await self.fetch(method, path, **options))
        except ValidationError as error:
            first = error.errors()[0]
            fault = ": ".join([*map(str, first["loc"]), first["msg"]])[:300]
            raise self.failure(
                "malformed_reply", f"gave {path} an unexpected answer ({fault}). Check its address."
            ) from None

    async def poll(self, shape: type[T], path: str) -> AsyncGenerator[T, None]:
        """Ask again and again, ever more slowly. A busy server may miss a few in a row."""
        pause, misses = 0.05, 0
        while True:
            try:
                answer, misses = await self.ask(shape, "GET", path), 0
            except ToolError as error:
                misses += 1
                if misses > _MISSES_FORGIVEN or error.code == "server_refused":
                    raise
            else:
                yield answer
            await anyio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_PAUSE)

    async def farewell(self, path: str, **options: Any) -> None:
        """Tell it to drop some work, even while this task is being cancelled."""
        with anyio.move_on_after(_FAREWELL_SECONDS, shield=True), contextlib.suppress(ToolError):
            await self.fetch("POST", path, **options)

    def failure(self, code: str, predicate: str) -> ToolError:
        return ToolError(code, f"{self.title} {predicate}", cause="environment")


@asynccontextmanager
async def service(name: str, url: str, seconds: float) -> AsyncIterator[Service]:
    def connect() -> httpx2.AsyncClient:
        # These servers are on the user's own machine or network, where a proxy for the web would get in the way.
        return httpx2.AsyncClient(base_url=url, timeout=None, trust_env=False)

    try:
        client = await anyio.to_thread.run_sync(connect)  # Loading the certificates takes a while.
    except httpx2.InvalidURL as error:
        raise ToolError("config_invalid", f"The address of {name} is not valid: {error}.", cause="config") from None
    async with client:
        yield Service(f"{name} at {client.base_url.netloc.decode()}", client, seconds)


def read_picture(path: Path) -> tuple[bytes, Image.Image]:
    """Nothing but a picture is ever sent from the user's disk."""
    try:
        if not path.is_file():
            raise ToolError("file_not_found", f"There is no file {path}. A relative path is in the workspace.")
        if path.stat().st_size > MAX_PICTURE_BYTES:
            raise ToolError("too_large", f"{path} is larger than {MAX_PICTURE_BYTES >> 20} MB, the limit.")
        data = path.read_bytes()
    except (OSError, ValueError) as error:
        raise ToolError("read_failed", f"{path} cannot be read: {error}.", cause="environment") from error
    if (image := decoded(data)) is None:
        message = f"{path} is not a PNG, JPEG or WebP picture of up to {MAX_PICTURE_PIXELS:,} pixels."
        raise ToolError("invalid_picture", message)
    return data, image


def decoded(data: bytes) -> Image.Image | None:
    try:
        image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP"])
        if image.width * image.height > MAX_PICTURE_PIXELS:
            return None
        image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    return image.convert("RGB") if image.mode == "CMYK" else image  # A PNG cannot hold CMYK.


def as_png(image: Image.Image) -> bytes:
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    return encoded.getvalue()
