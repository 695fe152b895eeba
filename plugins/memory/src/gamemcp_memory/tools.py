"""The tools. They answer in plain text, laid out as LocalGPT does."""

from __future__ import annotations

import datetime
import importlib
from typing import Annotated

from pydantic import AfterValidator, Field

from gamemcp import Arguments, Context, tool
from gamemcp_memory.game import Memory
from gamemcp_memory.workspace import REMOVED_NOTES, encoding_problem

MAX_NOTE_CHARACTERS = 1_000_000
MAX_QUERY_CHARACTERS = 2000
MAX_QUOTE_CHARACTERS = 20_000
MAX_LINES = 10_000
# Above every wait that the settings allow. From the command line, a first search also embeds the whole workspace.
_SEARCH_SECONDS = 3600
_WEB_SECONDS = 330


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is blank")
    return text


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


Note = Annotated[
    str,
    Field(min_length=1, max_length=MAX_NOTE_CHARACTERS, description="Markdown that makes sense on its own."),
    AfterValidator(_not_blank),
    AfterValidator(_without_nul),
]
Query = Annotated[
    str,
    Field(min_length=1, max_length=MAX_QUERY_CHARACTERS, description="A question or some words."),
    AfterValidator(_not_blank),
]


class GetArguments(Arguments):
    path: str = Field(min_length=1, max_length=1000, description="In the workspace: MEMORY.md, memory/2026-03-29.md.")
    first: int = Field(1, alias="from", ge=0, description="The first line, counted from 1.")
    lines: int = Field(50, ge=1, description=f"How many lines. At most {MAX_LINES} come back.")


@tool(
    read_only=True,
    group="notes",
    recorded=False,
    timeout=_SEARCH_SECONDS,
    keywords="recall remember find earlier previous last time decided history knowledge preference remind forgot "
    "mentioned told discussed talked agreed ago week past chat session lookup dig solved convention chose "
    "recollect again",
)
async def memory_search(
    ctx: Context[Memory],
    query: Query,
    limit: Annotated[int, Field(ge=1, le=100, description="The most passages to return.")] = 5,
) -> str:
    """Search the notes of earlier conversations (MEMORY.md, daily logs and all other Markdown in the workspace) by
    meaning and by keyword. Use it before asking for something that the user may have said already. Each hit gives
    its file and lines, for memory_get."""
    return await ctx.game.search.find(ctx, query, limit)


@tool(
    destructive=False,
    group="notes",
    recorded=False,
    keywords="remember store keep write down persist forget future session memorize jot always never rule "
    "convention permanent mind reminder favorite style lesson gotcha takeaway retain bookmark pin onwards",
)
def memory_save(ctx: Context[Memory], content: Note) -> str:
    """Add a lasting note to MEMORY.md: a decision, a preference of the user, a fix worth knowing next time. One fact
    per call is found best. For today's progress use memory_log."""
    ctx.game.workspace.append("MEMORY.md", content)
    return f"Saved to MEMORY.md ({len(content.encode())} bytes appended) in {ctx.game.workspace.root}"


@tool(
    read_only=True,
    group="notes",
    recorded=False,
    keywords="open show view note diary journal yesterday entry excerpt passage section context surrounding full "
    "contents markdown md page quote display reread notebook date wrote pull",
)
def memory_get(ctx: Context[Memory], args: GetArguments) -> str:
    """Read numbered lines of a note file, such as those around a hit of memory_search, or a day's log."""
    text = ctx.game.workspace.read(args.path)
    lines = text.removesuffix("\n").split("\n") if text else []
    first = max(args.first, 1)
    if first > len(lines):
        return f"Line {first} is past end of file ({len(lines)} lines)"
    chosen = lines[first - 1 : first - 1 + min(args.lines, MAX_LINES)]
    header = f"# {args.path} (lines {first}-{first + len(chosen) - 1} of {len(lines)})"
    shown = "\n".join([header, *(f"{number:4}\t{line}" for number, line in enumerate(chosen, first))])
    return f"{shown}\n\nNote: {problem}" if (problem := encoding_problem(args.path, shown)) else shown


@tool(
    destructive=False,
    group="notes",
    recorded=False,
    keywords="diary journal record session summary work done progress recap worklog devlog changelog standup jot "
    "append accomplished wrap todo unfinished handoff status update milestone attempted tonight timestamp",
)
def memory_log(ctx: Context[Memory], content: Note) -> str:
    """Add an entry to today's log, memory/YYYY-MM-DD.md: what was done, tried or left open. For a fact that stays
    true use memory_save."""
    today = datetime.date.today().isoformat()
    name = f"memory/{today}.md"
    ctx.game.workspace.append(name, content, title=f"# {today}")
    return f"Logged to {name} ({len(content.encode())} bytes) in {ctx.game.workspace.root}"


@tool(
    group="notes",
    recorded=False,
    keywords="forget delete remove erase edit amend outdated obsolete stale wrong mistaken retract unlearn note",
)
def memory_correct(
    ctx: Context[Memory],
    old: Annotated[Note, Field(max_length=MAX_QUOTE_CHARACTERS, description="The text to replace, quoted exactly.")],
    new: Annotated[
        str,
        Field(max_length=MAX_NOTE_CHARACTERS, description="What it should say. Empty to forget it."),
        AfterValidator(_without_nul),
    ],
    at: Annotated[str, Field(max_length=1000, description="Only if the text occurs twice: FILE:LINE.")] = "",
) -> str:
    """Correct or forget a note in MEMORY.md or a daily log. The old text is kept where search does not find it."""
    place, removed = ctx.game.workspace.correct(old, new.strip(), at)
    done = "Corrected" if new.strip() else "Forgot"
    return (
        f"{done} {place.file}:{place.line} in {ctx.game.workspace.root}. "
        f"The old text is kept in {REMOVED_NOTES}, and memory_save brings it back:\n{removed}"
    )


@tool(
    read_only=True,
    open_world=True,
    group="web",
    recorded=False,
    timeout=_WEB_SECONDS,
    keywords="url link website download browse http online article tutorial webpage site docs facepunch github "
    "readme gist pastebin reddit blog post guide reference api scrape curl grab visit open summarize changelog",
)
async def web_fetch(
    ctx: Context[Memory],
    url: Annotated[str, Field(min_length=1, max_length=8000, description="Starts with https:// or http://.")],
    offset: Annotated[int, Field(ge=0, description="Bytes of text to skip, to read on in a long page.")] = 0,
) -> str:
    """Read a web page, such as documentation, a wiki or a forum thread, as Markdown without its menus. Text and JSON
    files come back as they are. It runs no JavaScript. Local and private addresses need a grant."""
    await ctx.game.host.in_thread(_warm_up, "fetch")
    from gamemcp_memory.fetch import fetch

    return await fetch(ctx, url, offset)


@tool(
    read_only=True,
    open_world=True,
    group="web",
    recorded=False,
    timeout=_WEB_SECONDS,
    available=lambda game: game.settings.search_provider != "none",
    keywords="internet online google look up find documentation forum tutorial bing duckduckgo research howto "
    "guide examples reddit stackoverflow wiki docs anyone else known issue solution latest news community "
    "facepunch youtube workaround",
)
async def web_search(
    ctx: Context[Memory],
    query: Query,
    count: Annotated[int, Field(ge=1, le=10, description="The most results to return.")] = 5,
) -> str:
    """Search the web with the provider that the user has configured. Gives titles, addresses and snippets; read a
    result with web_fetch."""
    await ctx.game.host.in_thread(_warm_up, "providers")
    from gamemcp_memory.providers import search

    return await search(ctx.game.settings, query, count)


def _warm_up(module: str) -> None:
    """Importing the HTTP client and reading the certificates would stall every game's calls on the event loop."""
    importlib.import_module(f"gamemcp_memory.{module}").web.tls_context()


TOOLS = (memory_search, memory_save, memory_get, memory_log, web_fetch, web_search, memory_correct)
