"""Making a new save file."""

import re
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from gamemcp import Arguments, ToolError, files, tool
from gamemcp_tts.scripts.source import Changes
from gamemcp_tts.tools.common import SavePath, TtsContext, save_path

_ADDRESS = r"(?i)(?:https?|ftp|file):[/\\]{2}"
# Addresses stand inside Lua strings and XML attributes, where these would end them or start an escape.
_BREAKS_OUT = r"""["'\\<>&\[\]\x00-\x1f]|--"""


class Prefix(Arguments):
    old: str = Field(max_length=2000, description="Such as http://cloud-3.steamusercontent.com/")
    new: str = Field(max_length=2000, description="Such as https://steamusercontent-a.akamaihd.net/")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (re.match(_ADDRESS, self.old) and re.match(_ADDRESS, self.new)):
            raise ValueError("old and new must each start with http://, https://, ftp:// or file://")
        if found := re.search(_BREAKS_OUT, self.new):
            raise ValueError(f"new may not hold {found[0]!r}: write it with % escapes, and paths with /")
        return self


class BuildSave(Changes):
    path: SavePath
    replace_urls: list[Prefix] = Field(
        [], alias="replaceUrls", max_length=100, description="Address prefixes to replace everywhere, scripts included."
    )
    output: str | None = Field(None, min_length=1, description="By default, NAME-built.json in the workspace.")
    overwrite: bool = Field(False, description="Replace a file that an earlier build of this save did not write.")
    force: bool = Field(
        False, description="Build although the folder is another mod's, or the save's scripts are newer."
    )


@tool(
    group="saves",
    destructive=False,
    idempotent=True,
    timeout=240,
    keywords="compile pack repack assemble generate release publish new savegame json offline edit nested contained "
    "inside bag deck cards scripts inject fix broken dead links urls migrate steam cloud host rehost replace prefix",
)
async def tts_save_build(ctx: TtsContext, args: BuildSave) -> dict[str, Any]:
    """Write a new Tabletop Simulator save from a save and a source folder, edits or new address prefixes, with no game
    running. It reaches scripts inside bags, decks and states, which a push cannot. All else stays byte for byte.

    Here an edit's guid may be a path from tts_save_find. Changing a script needs tts.unsafe.
    """
    from gamemcp_tts.workflows.build import Build
    from gamemcp_tts.workflows.push import open_sources, write_record

    in_thread, source = ctx.game.host.in_thread, save_path(ctx, args.path)
    output = _output(ctx, source, args.output)
    async with ctx.game.session.scripts.busy:
        folder = await in_thread(open_sources, ctx, args.folder) if args.folder else None
        build = await in_thread(lambda: Build(source, args, folder, force=args.force))
        if build.plan.changes:
            ctx.require("unsafe", "Building a save with changed scripts")
        content, report = await in_thread(build.make, {prefix.old: prefix.new for prefix in args.replace_urls})
        async with ctx.replacing([output], overwrite=args.overwrite, origin=str(source)) as replaced:
            # It can be built again, so it need not wait for the disk.
            await in_thread(lambda: files.write_atomic(output, content, sync=False))
        if folder is not None and build.plan.changes:
            await in_thread(build.plan.record, build.mod)
            build.plan.warnings += await in_thread(write_record, ctx, folder)
    return {"output": output, **report, "replaced": replaced, "warnings": build.plan.warnings}


def _output(ctx: TtsContext, source: Path, given: str | None) -> Path:
    output = ctx.writable(given or f"{source.stem}-built.json")
    if output.suffix.lower() != ".json" or ctx.game.backups.holds(output):
        message = f"{output} is no place for a save. Name a .json file outside the folder of backups."
    elif output.exists() and source.exists() and output.samefile(source):
        message = "A build never writes over the save that it is made from. Give another output."
    else:
        return output
    raise ToolError("invalid_path", message, executed=False)
