"""Did an edit work: the build and hot reload that follow a save, then perhaps some play."""

import re
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio

from gamemcp import Context, Media, Result, ToolError
from gamemcp_sbox.editor.cli_link import CliLink
from gamemcp_sbox.editor.console import Line, read_page
from gamemcp_sbox.editor.link import STATUS, reading_reply
from gamemcp_sbox.editor.source import Json, LiveSource
from gamemcp_sbox.engine import local_path
from gamemcp_sbox.model import as_text
from gamemcp_sbox.saved.project import walk

POLL_SECONDS = 0.2
# The editor has no build number, and notices a save a moment later. Until then its status is the previous build's.
ALWAYS_WAIT_SECONDS = 2.0
NOTICE_SECONDS = 6.0
# The hot reload follows the build by a few frames, and holds the main thread, which each poll needs.
QUIET_POLLS = 5
BUILD_SECONDS = 300
_STOP_SECONDS = 30
_LISTED = 20
_DAY = 86400
_PICTURE = {"width": 960, "height": 540}
_ABOUT_RELOAD = re.compile(r"hotload|packageloader|whitelist", re.IGNORECASE)
_RELOAD_FAILED = re.compile(r"exception|error", re.IGNORECASE)
_REPEATS = re.compile(r" \(x(\d+)\)$", re.MULTILINE)


async def verify_edit(ctx: Context[Any], source: LiveSource, play_seconds: float) -> Result:
    link = source.link
    if not isinstance(link, CliLink) or link.instance.kind != "editor":
        message = "Only the editor, through sbox-cli, tells of its builds. See what is missing with: gamemcp doctor"
        raise ToolError("unknown_to_source", message, cause="config", details=source.provenance(source.info))
    folder = link.instance.folder
    newest = await ctx.game.host.in_thread(_newest_source, folder) if folder else None
    saved = newest[0] if newest else time.time()
    before = await read_page(link, 0, "Warn")
    status, watched = await _await_build(link, saved)
    during = await read_page(link, before.cursor, "Warn")
    compiled, build = await _build_report(link, status)
    problems = _reload_problems([*_logged_since(saved, before.lines), *during.lines])
    report = {"compiled": compiled, "build": "awaited" if watched else "earlier", **build}
    if newest:
        report["lastSaved"] = {"file": _in_project(newest[1], folder), "secondsAgo": round(time.time() - saved, 1)}
    ok = compiled is not False and not any(map(_failed_reload, problems))
    if problems:
        report["hotReloadProblems"] = _counted(problems)
    media: list[Media] = []
    if compiled is False:
        source.warnings.append("The build failed, so the editor keeps the old code, and nothing was played.")
    elif play_seconds:
        report["play"], media = await _play(link, play_seconds, bool(status.get("IsPlaying")), source.warnings)
        ok = ok and not report["play"]["exceptions"]
    if compiled is None:
        source.warnings.append("The editor has finished no build. The project may have no code.")
    return Result({"ok": ok} | source.provenance(source.info) | report, media)


def _newest_source(project: Path) -> tuple[float, str] | None:
    """When a source file last changed, and which."""
    times = []
    for entry in walk(project):
        if entry.name.lower().endswith((".cs", ".razor")):
            with suppress(OSError):
                status = entry.stat()
                # Moving a file into place leaves its time of writing as it was.
                times.append((min(max(status.st_mtime, status.st_ctime), time.time()), entry.path))
    return max(times, default=None)


async def _status(link: CliLink) -> Json:
    """A long hot reload blocks the editor, which is no failure yet."""
    while True:
        try:
            reply = await link.call("editor_status")
        except ToolError as error:
            if error.code != "timeout" or anyio.current_effective_deadline() - anyio.current_time() < 1:
                raise
            await anyio.sleep(POLL_SECONDS)
        else:
            with reading_reply():
                status = dict(reply.json())
                return status | {"IsCompiling": bool(status["IsCompiling"])}


async def _await_build(link: CliLink, saved: float) -> tuple[Json, bool]:
    """The status once the editor has come to rest, and whether it was seen building."""
    patience = anyio.current_time() + max(ALWAYS_WAIT_SECONDS, saved + NOTICE_SECONDS - time.time())
    watched, quiet = False, 0
    with anyio.move_on_after(BUILD_SECONDS):
        while True:
            status = await _status(link)
            if status["IsCompiling"]:
                # A build that was under way already may be that of an earlier save. One that began since is not.
                patience = 0 if quiet else patience
                watched, quiet = True, 0
            else:
                quiet += 1
                if quiet >= QUIET_POLLS and anyio.current_time() >= patience:
                    return status, watched
            await anyio.sleep(POLL_SECONDS)
    message = f"The editor was still compiling, or blocked, after {BUILD_SECONDS} s. Ask the user to look at it."
    raise ToolError("timeout", message, cause="game", next_actions=[STATUS])


async def _build_report(link: CliLink, status: Json) -> tuple[bool | None, Json]:
    reply = await link.call("compile_status")
    with reading_reply():
        compilers = reply.json()["Compilers"]
        outcomes = {status.get("LastCompileSucceeded"), *(compiler["Success"] for compiler in compilers)}
        diagnostics = [
            {
                "severity": as_text(found["Severity"]).lower(),
                "file": _in_project(found["File"], link.instance.folder) if found["File"] else None,
                "line": found["Line"] if found["File"] else None,
                "id": found["Id"],
                "message": found["Message"],
            }
            for compiler in compilers
            for found in compiler["Diagnostics"] or ()
        ]
        counts = {
            "errorCount": sum(compiler["Errors"] for compiler in compilers),
            "warningCount": sum(compiler["Warnings"] for compiler in compilers),
        }
    errors = [found for found in diagnostics if found["severity"] == "error"]
    warnings = [found for found in diagnostics if found["severity"] != "error"]
    compiled = False if False in outcomes else (True if True in outcomes else None)
    return compiled, counts | {"diagnostics": errors[:50] + warnings[:_LISTED]}


def _in_project(path: str, project: Path | None) -> str:
    local = local_path(path)
    return local.relative_to(project).as_posix() if project and local.is_relative_to(project) else path


def _logged_since(moment: float, lines: list[Line]) -> list[Line]:
    """A build may be over before the call. Entries have only the time of day."""
    now = time.localtime()
    second = now.tm_hour * 3600 + now.tm_min * 60 + now.tm_sec
    return [line for line in lines if (second - line.second) % _DAY <= time.time() - moment + 1]


def _reload_problems(lines: list[Line]) -> list[Line]:
    return [line for line in lines if _ABOUT_RELOAD.search(line.logger) or line.text.startswith("Whitelist")]


def _failed_reload(line: Line) -> bool:
    return line.level == "Error" or bool(_RELOAD_FAILED.search(line.text))


def _counted(lines: list[Line]) -> list[Json]:
    counts: Counter[str] = Counter()
    for line in lines:
        repeats = _REPEATS.search(line.text)
        counts[_REPEATS.sub("", line.text)[:2000]] += int(repeats[1]) if repeats else 1
    return [{"text": text, "count": count} for text, count in list(counts.items())[:_LISTED]]


async def _play(link: CliLink, seconds: float, was_playing: bool, warnings: list[str]) -> tuple[Json, list[Media]]:
    """A game that the user has running is watched and left running. One that we start is always stopped."""
    cursor = (await read_page(link, 0, limit=1)).cursor
    errors: list[Line] = []
    media: list[Media] = []
    try:
        if not was_playing:
            await link.call("play_start", changes=True)
        end = anyio.current_time() + seconds
        while (left := end - anyio.current_time()) > 0:
            await anyio.sleep(min(POLL_SECONDS, left))
            page = await read_page(link, cursor, "Error")
            cursor = page.cursor
            errors += page.lines
        status = await _status(link)
        if not status.get("IsPlaying") or status.get("IsPaused"):
            warnings.append("The game was paused or stopped, so it did not run for the whole time.")
        try:
            media = (await link.call("camera_screenshot", _PICTURE)).media
        except ToolError as error:
            warnings.append(f"No picture was taken. {error.message}")
    finally:
        if not was_playing:
            await _stop(link, warnings)
    errors += (await read_page(link, cursor, "Error")).lines
    report = {"seconds": seconds, "wasPlaying": was_playing, "exceptions": _counted(errors)}
    return report, media


async def _stop(link: CliLink, warnings: list[str]) -> None:
    with anyio.move_on_after(_STOP_SECONDS, shield=True):
        try:
            await link.call("play_stop", changes=True)
        except ToolError as error:
            if "Not playing" not in error.message:
                warnings.append(f"The game may still be playing. {error.message}")
