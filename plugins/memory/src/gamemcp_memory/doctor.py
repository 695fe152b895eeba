"""`gamemcp doctor` for this plugin. It writes nothing, downloads nothing and spends no search credit."""

import os
import sqlite3
from contextlib import closing

from gamemcp import Check, Host, ToolError
from gamemcp_memory import model_files, providers
from gamemcp_memory.settings import MemorySettings
from gamemcp_memory.workspace import Workspace


async def examine(host: Host[MemorySettings], workspace: Workspace) -> list[Check]:
    return [
        *await host.in_thread(_notes, workspace),
        _keyword_search(),
        await host.in_thread(_model, host),
        await _web_search(host.settings),
    ]


def _notes(workspace: Workspace) -> list[Check]:
    root = workspace.root
    choose = "Run: gamemcp setup memory --set memory.workspace=FOLDER"
    existing = next((folder for folder in (root, *root.parents) if folder.exists()), root)
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        return [Check("notes", "fail", f"{existing} is not a folder that can be written to.", choose)]
    try:
        names = sorted(workspace.scan())
    except ToolError as error:
        return [Check("notes", "fail", error.message, choose)]
    checks = [Check("notes", "ok", f"{len(names)} Markdown files in {root}")]
    for name in names:
        if problem := workspace.read_for_search(name)[1]:
            checks.append(Check(name, "warn", problem, "Mend the file, or move it out of the workspace."))
    return checks


def _keyword_search() -> Check:
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5 (text)")
    except sqlite3.Error as error:
        return Check("keyword search", "fail", str(error), "Use a Python whose SQLite has FTS5, such as python.org's.")
    return Check("keyword search", "ok", f"SQLite {sqlite3.sqlite_version} with FTS5")


def _model(host: Host[MemorySettings]) -> Check:
    name, folder = "search by meaning", model_files.folder_for(host)
    if not host.settings.embeddings:
        return Check(name, "ok", "off, as memory.embeddings is false")
    if host.settings.model_dir is None and not model_files.find(folder):
        return Check(name, "warn", "The model is not downloaded yet.", "Run: gamemcp setup memory")
    from gamemcp_memory.embedder import Embedder

    try:
        Embedder(model_files.require(folder))
    except ToolError as error:
        return Check(name, "fail", "The model cannot be used, so search has keywords only.", error.message)
    return Check(name, "ok", f"the model in {folder} runs")


async def _web_search(settings: MemorySettings) -> Check:
    name, provider = "web search", settings.search_provider
    try:
        providers.check_configured(settings)
        if provider != "searxng":
            return Check(name, "ok", f"{provider} has a key, which was not tried: searches are billed")
        await providers.search(settings, "test", 1)
    except ToolError as error:
        return Check(name, "warn" if provider == "none" else "fail", "web_search does not work.", error.message)
    return Check(name, "ok", "searxng answers")
