"""`gamemcp sbox check` for CI, and `gamemcp sbox merge` for git."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import anyio
import click

from gamemcp import Options, Result, open_runtime

_EXIT_FOUND = 1
_EXIT_FAILED = 2
_ALL = 100_000


@click.group()
def sbox() -> None:
    """Check and merge saved s&box projects, with no editor."""


@sbox.command()
@click.argument("project", required=False, type=click.Path(path_type=Path))
@click.option("--strict", is_flag=True, help="Also fail for the references under 'cannot tell'.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@click.pass_context
def check(ctx: click.Context, project: Path | None, strict: bool, as_json: bool) -> None:
    """Find broken references. Exits with 1 if there are any, and with 2 if it could not check.

    PROJECT is the folder with the .sbproj file. Without it: the project around the current folder, or sbox.project.
    """
    from gamemcp_sbox.saved.project import project_around

    folder = project.absolute() if project else project_around(Path.cwd() / "any")
    report = _call(ctx, "sbox_check_references", {"project": folder and str(folder), "maxResults": _ALL})
    if as_json:
        click.echo(json.dumps(report, indent=2, ensure_ascii=False))
    else:
        for label, rows in (("cannot tell", report["cannotTell"]), ("broken", report["broken"])):
            for row in rows:
                click.echo(_finding(label, row, report["checked"]))
        click.echo(
            f"{report['files']} files: {report['brokenCount']} broken, {report['cannotTellCount']} cannot tell, and "
            f"{report['assetsNotInProjectCount']} assets that may be the engine's or the cloud's."
        )
    ctx.exit(_EXIT_FOUND if report["brokenCount"] or (strict and report["cannotTellCount"]) else 0)


@sbox.command()
@click.argument("base", type=click.Path(exists=True, dir_okay=False, resolve_path=True))
@click.argument("ours", type=click.Path(exists=True, dir_okay=False, resolve_path=True))
@click.argument("theirs", type=click.Path(exists=True, dir_okay=False, resolve_path=True))
@click.argument("name", required=False)
@click.option("--allow", metavar="CAP", multiple=True, help="Grant sbox.write for this run.")
@click.pass_context
def merge(ctx: click.Context, base: str, ours: str, theirs: str, name: str | None, allow: tuple[str, ...]) -> None:
    """Merge a scene or prefab by id, into OURS. Exits with 1 if conflicts are left in it.

    As a git merge driver: gamemcp sbox merge --allow sbox.write %O %A %B %P
    """
    from gamemcp_sbox.saved.git import run_git

    arguments = {"base": base, "ours": ours, "theirs": theirs, "output": ours, "overwrite": True}
    result = _run("sbox_merge_scenes", arguments, allow)
    name = name or ours
    if result.is_error and result.value["code"] in ("invalid_scene", "merge_conflict", "nested_too_deep"):
        # Left as it is, the file would look merged while it lacks their side.
        click.echo(f"{name}: cannot merge by id, so git merges its lines. {result.value['message']}", err=True)
        run_git(Path.cwd(), "merge-file", "-L", "ours", "-L", "base", "-L", "theirs", ours, base, theirs)
        ctx.exit(_EXIT_FOUND)
    if result.is_error:
        click.echo(f"{name}: NOT merged, and it holds only our side. {result.value['message']}", err=True)
        ctx.exit(_EXIT_FAILED)
    for row in result.value["conflicts"]:
        sides = (json.dumps(row[side], ensure_ascii=False) for side in ("ours", "theirs"))
        click.echo("{}: conflict in {}: ours {}, theirs {}".format(name, _place(row) or "the file", *sides), err=True)
    for warning in result.value.get("warnings", ()) if result.value["clean"] else ():
        click.echo(f"{name}: {warning}", err=True)
    ctx.exit(0 if result.value["clean"] else _EXIT_FOUND)


def _run(tool: str, arguments: dict[str, Any], allow: Sequence[str] = ()) -> Result:
    async def run() -> Result:
        async with open_runtime(Options(only=["sbox"], allow=allow)) as runtime:
            return await runtime.call(tool, arguments)

    return anyio.run(run)


def _call(ctx: click.Context, tool: str, arguments: dict[str, Any]) -> Any:
    result = _run(tool, arguments)
    if result.is_error:
        click.echo(f"Error: {result.value['message']}", err=True)
        ctx.exit(_EXIT_FAILED)
    return result.value


def _place(row: dict[str, Any]) -> str:
    member = ".".join(row[key] for key in ("component", "property") if row.get(key))
    return " ".join(filter(None, [(row.get("object") or {}).get("path"), member]))


def _finding(label: str, row: dict[str, Any], project: str) -> str:
    file = os.path.relpath(row["file"], project) + (f":{row['line']}" if "line" in row else "")
    what = f"{row['kind']} {row['target']}" if "target" in row else f"{row['kind']}: {row['message']}"
    place = f", at {_place(row)}" if _place(row) else ""
    return f"{file}: {label}: {what}{place}" + (f". {row['reason']}" if "reason" in row else "")
