"""The tools for a saved project. None needs an editor."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from gamemcp import Context, ToolError, tool
from gamemcp_sbox.game import Sbox

Json = dict[str, Any]
Project = Annotated[str | None, Field(description="A project's folder, if not the configured one.")]
Limit = Annotated[int, Field(alias="maxResults", ge=1, le=100_000, description="For each list.")]


def _project(ctx: Context[Sbox], given: str | None) -> Path:
    from gamemcp_sbox.saved import project

    chosen = project.given_project(ctx, given) if given else ctx.game.settings.project
    return project.expect_project(project.project_folder(chosen))


@tool(
    read_only=True,
    group="files",
    timeout=300,
    verdict=["total"],
    keywords="s&box who where uses used references referenced referencing dependents depends unused safe delete "
    "rename remove impact grep search project across model material sound script class callers "
    "still needed anything spawns",
)
def sbox_find_usages(
    ctx: Context[Sbox],
    asset: Annotated[str | None, Field(description="A prefab, scene or other asset: its path, name or id.")] = None,
    component: Annotated[str | None, Field(alias="componentType", description="A class's whole name.")] = None,
    tag: str | None = None,
    project: Project = None,
    limit: Limit = 50,
) -> Json:
    """Find which file, object and property of a whole s&box project uses an asset, a component type or a tag. It
    reads scenes, prefabs, custom resources, settings and C#. Ask before deleting or renaming. Needs no editor."""
    from gamemcp_sbox.analysis.usages import find_usages

    asked = [(kind, name) for kind, name in (("asset", asset), ("componentType", component), ("tag", tag)) if name]
    if len(asked) != 1 or not any(character.isalnum() for character in asked[0][1]):
        raise ToolError(
            "invalid_argument", 'Give one of asset, componentType and tag, such as {"asset": "crate.prefab"}.'
        )
    return find_usages(ctx.game.catalogue, _project(ctx, project), *asked[0], limit)


@tool(
    read_only=True,
    group="files",
    timeout=300,
    verdict=["brokenCount"],
    keywords="s&box missing dangling deleted prefab asset validate lint links null unresolved orphaned dead "
    "invalid corrupt renamed guid refs dependencies integrity audit verify unassigned stale warnings busted "
    "refactor load vanished",
)
def sbox_check_references(
    ctx: Context[Sbox],
    project: Project = None,
    scene: Annotated[str | None, Field(description="Check only this scene or prefab: a path or a name.")] = None,
    limit: Limit = 100,
) -> Json:
    """Find broken references in a saved s&box project: missing prefabs, scenes, assets, objects and component
    classes, and unreadable or half-merged files. What may be the engine's or the cloud's is listed apart, as
    cannotTell. Use it after deleting, moving or merging. Needs no editor."""
    from gamemcp_sbox.analysis.check import check_file, check_project
    from gamemcp_sbox.saved.project import locate

    game = ctx.game
    if not scene:
        return check_project(game.catalogue, _project(ctx, project), game.find_engine(), limit)
    folder = _project(ctx, project) if project else game.settings.project
    return check_file(game.catalogue, locate(ctx, scene, folder), folder, game.find_engine(), limit)


@tool(
    read_only=True,
    group="files",
    verdict=["identical"],
    keywords="s&box compare changes changed review git versions prefab difference delta modified edited "
    "touched old new commit branch revision backup pr teammate yesterday versus regression identical "
    "changelog moved",
)
def sbox_diff_scenes(
    ctx: Context[Sbox],
    after: Annotated[str, Field(min_length=1, description="A path, or a name in the project.")],
    before: Annotated[str | None, Field(min_length=1, description="Another file to compare it with.")] = None,
    revision: Annotated[str | None, Field(description="A git revision to take before from. Default: HEAD.")] = None,
    limit: Limit = 100,
) -> Json:
    """Compare a saved s&box scene or prefab with a git revision of it, or with another file: the objects added and
    removed, and each changed property with both values. Objects are matched by id, with prefab instances expanded.
    Needs no editor."""
    from gamemcp_sbox.saved.diff import diff_files, diff_revision

    store = ctx.game.saved
    new = store.locate(ctx, after)
    old = store.locate(ctx, before) if before else new
    if before and not revision:
        return diff_files(store, old, new, limit)
    return diff_revision(store, old, revision or "HEAD", new, limit)


@tool(
    argument_requires={"write": "write", "output": "write"},
    group="files",
    timeout=300,
    verdict=["clean"],
    keywords="s&box git merge conflict markers resolve rebase pull branches teammate combine three-way prefab both "
    "edited clash unmerged broke corrupt unopenable same level overwritten lost work",
)
async def sbox_merge_scenes(
    ctx: Context[Sbox],
    scene: Annotated[str | None, Field(description="A file that git left in conflict: a path or a name.")] = None,
    write: Annotated[bool, Field(description="Replace scene with the result. A copy is kept.")] = False,
    prefer: Annotated[Literal["ours", "theirs"] | None, Field(description="The side that wins conflicts.")] = None,
    base: Annotated[str | None, Field(description="With ours and theirs: three files, in place of scene.")] = None,
    ours: str | None = None,
    theirs: str | None = None,
    output: Annotated[str | None, Field(description="Write the result to this file.")] = None,
    overwrite: Annotated[bool, Field(description="Let output replace a file. A copy is kept.")] = False,
) -> Json:
    """Three-way merge of an s&box scene or prefab, by object id. Each true conflict is listed with its object,
    property and both values; unless prefer is given, both stay in the file between git's markers. Without write or
    output it only reports. Writing needs sbox.write."""
    from gamemcp_sbox.merge.tool import from_files, from_git, merge_inputs

    sides = [side for side in (base, ours, theirs) if side]
    if len(sides) != (0 if scene else 3) or (write and (output or not scene)):
        message = "Give scene, perhaps with write; or base, ours and theirs, perhaps with output."
        raise ToolError("invalid_argument", message, executed=False)
    in_thread = ctx.game.host.in_thread
    paths = await in_thread(lambda: [ctx.game.saved.locate(ctx, name) for name in ([scene] if scene else sides)])
    inputs = await (in_thread(from_git, paths[0]) if scene else in_thread(from_files, paths))
    target = ctx.writable(output or paths[0]) if write or output else None
    return await merge_inputs(ctx, inputs, prefer, target, overwrite or write)
