"""The merge as a call: finding the three versions, and writing the result without losing what it replaces."""

from pathlib import Path
from typing import Any

from gamemcp import Context, files
from gamemcp_sbox.copies import keep_copy
from gamemcp_sbox.merge.scenes import Input, merge
from gamemcp_sbox.merge.values import Side
from gamemcp_sbox.saved import git
from gamemcp_sbox.saved.documents import check_size

_CONFLICTS_LISTED = 100


def from_git(file: Path) -> list[Input]:
    names = (file.with_name(f"{file.name} ({side})") for side in ("base", "ours", "theirs"))
    return [Input(name, content) for name, content in zip(names, git.conflict_sides(file), strict=True)]


def from_files(paths: list[Path]) -> list[Input]:
    for path in paths:
        check_size(path, path.stat().st_size)
    return [Input(path, path.read_bytes()) for path in paths]


async def merge_inputs(
    ctx: Context[Any], inputs: list[Input], prefer: Side | None, output: Path | None, overwrite: bool
) -> dict[str, Any]:
    host = ctx.game.host
    base, ours, theirs = inputs
    merged = await host.in_thread(merge, base, ours, theirs, prefer)
    result: dict[str, Any] = {"clean": not merged.conflicts, "conflictCount": len(merged.conflicts), "written": None}
    if merged.conflicts:
        result["settledFor"] = prefer
    if output is not None:
        async with ctx.replacing([output], overwrite=overwrite) as replaced:
            if replaced:
                previous = await host.in_thread(output.read_bytes)
                copy = await host.in_thread(keep_copy, output.name, previous, host.lasting_state_dir / "merges")
                result |= {"replaced": [str(output)], "previousKeptAs": str(copy)}
            await host.in_thread(files.write_atomic, output, merged.content)
        result["written"] = str(output)
    warnings = list(merged.warnings[:_CONFLICTS_LISTED])
    if merged.conflicts and prefer is None and output is not None:
        warnings.append("The file has both sides of each conflict between git's markers. Settle those, or pass prefer.")
    return result | ({"warnings": warnings} if warnings else {}) | {"conflicts": merged.conflicts[:_CONFLICTS_LISTED]}
