"""web_search: the requests and replies of SearXNG, Brave, Tavily and Perplexity."""

import html
import re
from typing import Any

import httpx2
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from gamemcp import ToolError
from gamemcp_memory import web
from gamemcp_memory.settings import MemorySettings

_ENDPOINTS = {
    "brave": "https://api.search.brave.com/res/v1/web/search",
    "tavily": "https://api.tavily.com/search",
    "perplexity": "https://api.perplexity.ai/search",
}
_SNIPPET_CHARACTERS = 600
_ANSWER_CHARACTERS = 4000
_EMPHASIS = re.compile(r"</?strong>")
_HOW_TO_CONFIGURE = (
    "To configure it, the user runs 'gamemcp setup memory --set memory.search_provider=searxng "
    "--set memory.searxng_url=URL' or, for brave, tavily or perplexity, the same with that name and "
    "--set memory.search_api_key=KEY, and then restarts the server."
)


class _Hit(BaseModel):
    url: str | None = None
    title: str | None = None
    snippet: str | None = Field(None, validation_alias=AliasChoices("snippet", "content", "description"))


class _Results(BaseModel):
    results: list[_Hit]
    answer: str | None = None
    unresponsive_engines: list[list[Any]] = []


class _BraveReply(BaseModel):
    type: str = Field(pattern="^search$")
    # Left out when nothing was found.
    web: _Results | None = None


def check_configured(settings: MemorySettings) -> None:
    provider = settings.search_provider
    key = _key(settings)
    if provider == "none":
        lack = "No search provider is configured."
    elif provider == "searxng":
        lack = "" if settings.searxng_url else "memory.searxng_url is not set."
    elif not key:
        lack = f"{provider} needs memory.search_api_key."
    else:
        # An HTTP library that refuses a header repeats it in its error.
        lack = "" if key.isascii() and key.isprintable() else "memory.search_api_key has characters that no key has."
    if lack:
        raise ToolError("search_not_configured", f"{lack} {_HOW_TO_CONFIGURE}", cause="config")


async def search(settings: MemorySettings, query: str, count: int) -> str:
    check_configured(settings)
    provider = settings.search_provider
    headers = {"User-Agent": web.USER_AGENT, "Accept": "application/json"}
    with web.reaching(f"The search provider {provider}", settings.web_timeout_seconds):
        async with (
            httpx2.AsyncClient(verify=web.tls_context(), timeout=None, headers=headers) as client,
            client.stream(**_request(settings, query, count)) as response,
        ):
            body = await web.read_body(response)
    if not response.is_success:
        raise _refusal(settings, response, body)
    found = _parse(provider, body)
    hits = [hit for hit in found.results if hit.url][:count]
    blocks = [f"**Search results for:** {query}\n*Provider: {provider} | {len(hits)} results*"]
    if found.answer:
        blocks.insert(0, f"**AI Summary:**\n{found.answer[:_ANSWER_CHARACTERS]}")
    for number, hit in enumerate(hits, 1):
        title, snippet = (_one_line(text or "", is_html=provider == "brave") for text in (hit.title, hit.snippet))
        blocks.append(f"{number}. **{title}**\n   {hit.url}\n   {snippet}".rstrip())
    if not hits and found.unresponsive_engines:
        blocks.append(f"Note: these engines did not answer: {found.unresponsive_engines}")
    return "\n\n".join(blocks)


def _key(settings: MemorySettings) -> str:
    return settings.search_api_key.get_secret_value().strip() if settings.search_api_key else ""


def _request(settings: MemorySettings, query: str, count: int) -> dict[str, Any]:
    provider, options = settings.search_provider, settings.search_options
    if provider == "searxng":
        base = (settings.searxng_url or "").rstrip("/").removesuffix("/search")
        return {"method": "GET", "url": f"{base}/search", "params": {**options, "q": query, "format": "json"}}
    url = settings.search_endpoint or _ENDPOINTS[provider]
    if provider == "brave":
        headers = {"X-Subscription-Token": _key(settings)}
        return {"method": "GET", "url": url, "headers": headers, "params": {**options, "q": query, "count": count}}
    headers = {"Authorization": f"Bearer {_key(settings)}"}
    return {"method": "POST", "url": url, "headers": headers, "json": {**options, "query": query, "max_results": count}}


def _parse(provider: str, body: bytes) -> _Results:
    try:
        if provider == "brave":
            return _BraveReply.model_validate_json(body).web or _Results(results=[])
        return _Results.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = " ".join([*map(str, problem["loc"]), problem["msg"]])
        message = f"The reply of {provider} holds no search results ({reason}). Check the configured address."
        raise ToolError("search_bad_reply", message, cause="environment") from None


def _refusal(settings: MemorySettings, response: httpx2.Response, body: bytes) -> ToolError:
    provider, status = settings.search_provider, response.status_code
    said = body.decode(errors="replace")
    if key := _key(settings):
        said = said.replace(key, "***")
    opening = f"{provider} answered {status} ({' '.join(said.split())[:200] or response.reason_phrase})."
    if status in (402, 429, 432, 433):
        return ToolError("search_rate_limited", f"{opening} Wait, or check the plan's quota.", cause="environment")
    if status >= 500:
        return ToolError("search_failed", f"{opening} Try again later.", cause="environment")
    if response.has_redirect_location:
        advice = f"It has moved to {response.headers['location'].partition('?')[0]}: configure that address."
    elif provider == "searxng":
        advice = "Check memory.searxng_url, and that json is among search.formats in the instance's settings.yml."
    else:
        advice = "Check memory.search_api_key and memory.search_options, or shorten the query."
    return ToolError("search_refused", f"{opening} {advice}", cause="config")


def _one_line(text: str, *, is_html: bool) -> str:
    line = " ".join((html.unescape(_EMPHASIS.sub("", text)) if is_html else text).split())
    return line if len(line) <= _SNIPPET_CHARACTERS else f"{line[:_SNIPPET_CHARACTERS]}..."
