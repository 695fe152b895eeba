"""`gamemcp setup memory`."""

from pathlib import Path

from gamemcp import Host, Setup, ToolError, in_daemon_thread
from gamemcp_memory import localgpt, model_files
from gamemcp_memory.settings import MemorySettings

_REPORT_EVERY_BYTES = 20 << 20


async def set_up(host: Host[MemorySettings], workspace: Path, user: Setup) -> None:
    try:
        existing = localgpt.find()
    except ToolError as error:
        existing = None
        user.say(f"{error.message}\nTo use its notes all the same, add --set memory.workspace=FOLDER.")
    if existing is not None:
        user.say(f"Found LocalGPT's config in {existing.config_file}.")
        # What the user has chosen already is never offered for replacement: --yes would accept that.
        offered = host.settings.workspace is None and existing.workspace.is_dir()
        if offered and user.confirm(f"Share its notes, in {existing.workspace}?"):
            workspace = existing.workspace
            user.save("memory.workspace", workspace)
        if existing.search and host.settings.search_provider == "none":
            _offer_search(existing, user)
    user.say(f"Notes are kept in {workspace}.")
    if host.settings.embeddings:
        await _offer_model(host, user)


def _offer_search(existing: localgpt.LocalGpt, user: Setup) -> None:
    settings = existing.search
    with_key = ", and copy its key into game-mcp's config" if settings.get("search_api_key") else ""
    if not user.confirm(f"Search the web with {settings['search_provider']} as it does{with_key}?"):
        return
    for key, value in settings.items():
        if value:
            user.save(f"memory.{key}", value)
        elif key != "search_options":
            user.say(f"Its config gives no value for memory.{key} here. Add it with --set memory.{key}=VALUE.")


async def _offer_model(host: Host[MemorySettings], user: Setup) -> None:
    folder = model_files.folder_for(host)
    if host.settings.model_dir is not None:
        model_files.require(folder)
    if model_files.find(folder):
        return
    if not user.confirm(f"Download {model_files.NAME} (90 MB, from Hugging Face) now, to search by meaning?"):
        user.say("The first search will download it. To do without, add --set memory.embeddings=false.")
        return
    reported = 0

    def report(done: int, total: int) -> None:
        nonlocal reported
        if done - reported >= _REPORT_EVERY_BYTES:
            reported = done
            user.say(f"{done >> 20} of {total >> 20} MB")

    try:
        await in_daemon_thread(model_files.download, folder, report)
        user.say(f"The model is in {folder}.")
    except ToolError as error:
        user.say(f"{error.message} Until then, search uses keywords only.")
