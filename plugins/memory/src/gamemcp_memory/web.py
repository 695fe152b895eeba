"""What web_fetch and web_search share: a time limit, a size limit and the wording of network failures."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import anyio
import httpx2

from gamemcp import ToolError, __version__, sockets

MAX_DOWNLOAD_BYTES = 5 * 1024 * 1024
USER_AGENT = f"game-mcp/{__version__}"


@cache
def tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@contextmanager
def reaching(subject: str, seconds: float) -> Iterator[None]:
    """Bound an exchange in time, however slowly the other side drips, and turn its failures into tool errors."""
    try:
        with anyio.fail_after(seconds):
            yield
    except TimeoutError:
        message = f"{subject} took more than {seconds:g} s. Try again later, or raise memory.web_timeout_seconds."
        raise ToolError("timeout", message, cause="environment") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
        message = f"{subject} could not be read: {str(error) or type(error).__name__}. Check the address, or try later."
        raise ToolError("web_unreachable", message, cause="environment") from None


async def read_body(response: httpx2.Response) -> bytes:
    return await sockets.read_body(response, MAX_DOWNLOAD_BYTES, "The server")
