"""web_fetch: downloads a page, checking the address of every hop."""

from __future__ import annotations

import socket
from typing import TYPE_CHECKING

import anyio
import httpx2

from gamemcp import Context, ToolError
from gamemcp_memory import addresses, web
from gamemcp_memory.readable import readable_text

if TYPE_CHECKING:
    from gamemcp_memory.game import Memory

MAX_REDIRECTS = 10
_CONNECT_SECONDS = 8
_PORTS = {"http": 80, "https": 443}
_HEADERS = {"User-Agent": web.USER_AGENT, "Accept": "text/html, text/*;q=0.9, */*;q=0.5"}


async def fetch(ctx: Context[Memory], address: str, offset: int) -> str:
    settings = ctx.game.settings
    url = _parse(address.strip())
    with web.reaching(address, settings.web_timeout_seconds):
        for _ in range(MAX_REDIRECTS + 1):
            response, body = await _get(url, await _permitted_addresses(ctx, url))
            if not response.has_redirect_location:
                break
            url = _parse(response.headers["location"], url)
        else:
            message = f"{address} redirects more than {MAX_REDIRECTS} times. Try another address for the page."
            raise ToolError("too_many_redirects", message, cause="environment")
        status = f"{response.status_code} {response.reason_phrase}".strip()
        if not response.is_success:
            message = f"{url} answered {status}. Check the address; the site may also need a browser or a login."
            raise ToolError("http_error", message, cause="environment", details={"status": response.status_code})
        content_type = response.headers.get("content-type", "")
        text = await ctx.game.host.in_thread(readable_text, body, content_type, response.charset_encoding, str(url))
    excerpt = _excerpt(text, offset, settings.fetch_max_bytes)
    return f"Status: {status}\nURL: {url}\nContent-Type: {content_type}\n\n{excerpt}"


def _parse(address: str, base: httpx2.URL | None = None) -> httpx2.URL:
    try:
        url = httpx2.URL(address) if base is None else base.join(address)
        if url.scheme in _PORTS and url.host and (url.port is None or 0 < url.port < 65536):
            return url
    except (httpx2.InvalidURL, ValueError):
        pass
    subject = f"{address[:200]!r}" if base is None else f"{base} redirects to {address[:200]!r}, which"
    raise ToolError("invalid_url", f"{subject} is not a web address. Give one that starts with https:// or http://.")


async def _permitted_addresses(ctx: Context[Memory], url: httpx2.URL) -> list[str]:
    host, port = url.raw_host.decode(), url.port or _PORTS[url.scheme]
    listed = ctx.game.settings.fetch_hosts
    if listed is not None and not addresses.is_listed(host, port, listed):
        message = f"{host}:{port} is not in memory.fetch_hosts, which only the user can change. It has: {listed}."
        raise ToolError("host_not_allowed", message, cause="config")
    found = await resolve(host, port)
    for address in found:
        if not addresses.is_public(address):
            ctx.require("private_network", f"Reading {host}, at the private address {address},")
    return found


async def resolve(host: str, port: int) -> list[str]:
    records = await anyio.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(record[4][0]) for record in records))


async def _get(url: httpx2.URL, checked: list[str]) -> tuple[httpx2.Response, bytes]:
    """Connects to the very addresses that were checked: a second look-up of the name could give others."""
    # With a transport of our own no proxy is used, which would look the name up again.
    transport = httpx2.AsyncHTTPTransport(verify=web.tls_context())
    async with httpx2.AsyncClient(
        transport=transport, timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS)
    ) as client:
        headers = {**_HEADERS, "Host": url.netloc.decode()}
        extensions = {"sni_hostname": url.raw_host.decode()}
        failure: Exception = OSError("the name has no address")
        for address in checked:
            pinned = url.copy_with(host=address)
            try:
                async with client.stream("GET", pinned, headers=headers, extensions=extensions) as response:
                    return response, await web.read_body(response) if response.is_success else b""
            except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                failure = error
        raise failure


def _excerpt(text: str, offset: int, size: int) -> str:
    data = text.encode()
    if offset and offset >= len(data):
        raise ToolError("invalid_argument", f"offset is past the end: the text has {len(data)} bytes.")
    end = offset + size
    if end >= len(data):
        return data[offset:].decode(errors="ignore") or "[The page has no readable text. It may need JavaScript.]"
    while data[end] & 0xC0 == 0x80:  # Not in the middle of a character.
        end -= 1
    part = data[offset:end].decode(errors="ignore")
    return f"{part}...\n\n[Truncated, {len(data)} bytes total. For more, call again with offset={end}]"
