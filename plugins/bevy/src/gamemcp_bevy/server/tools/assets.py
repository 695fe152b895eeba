"""Meshes from a text-to-3D server. Each task is a job of the core, with the same id."""

import base64
import time
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from gamemcp import Arguments, Context, Job, Tool, ToolError
from gamemcp.files import write_atomic
from gamemcp_bevy.server.game import BevyGame
from gamemcp_bevy.shared.requests import CHECK_NAME_IS_FREE, SPAWN_ASSET, Placing
from gamemcp_bevy.shared.tools import NoArguments
from gamemcp_bevy.shared.values import PathText
from gamemcp_bevy.shared.values.blockout import Prompt

if TYPE_CHECKING:
    from gamemcp_bevy.server.services.http import Service

MAX_RUNNING_TASKS = 64
_TASKS_REMEMBERED = 256
_GENERATION_SECONDS = 1_800
_NO_SERVER = (
    "No text-to-3D server is configured, and game-mcp includes none. Run a model such as TripoSG or Hunyuan3D behind "
    "the five HTTP routes in game-mcp's docs/bevy/worldgen.md, and set bevy.asset_server_url to its address. Until "
    "then, use gen_load_gltf for a model file or gen_spawn_batch for shapes."
)


class GenerateAsset(Placing):
    prompt: Prompt
    reference_image: PathText | None = Field(None, description="A PNG, JPEG or WebP file to send along.")
    model: Literal["tripo_sg", "hunyuan3d", "hunyuan3d_mini", "step1x"] = "tripo_sg"
    quality: Literal["standard", "draft", "high"] = "standard"
    pbr: bool = True


class AssetStatus(Arguments):
    task_id: str = Field(max_length=200)
    wait_seconds: float = Field(0, ge=0, le=_GENERATION_SECONDS, description="Wait this long for it to end.")


@dataclass
class _Task:
    request: GenerateAsset
    job: Job | None = None
    stage: str = "queued"
    progress: float = 0.0

    def describe(self) -> dict[str, Any]:
        assert self.job is not None
        status = {"running": self.stage, "finished": "complete"}.get(self.job.status, self.job.status)
        summary = {
            "task_id": self.job.id,
            "status": status,
            "name": self.request.name,
            "prompt": self.request.prompt[:200],
        }
        if self.job.result is None:
            return summary | {"progress": self.progress}
        outcome: dict[str, Any] = self.job.result.value
        return summary | ({"error": outcome["message"]} if self.job.result.is_error else outcome)


def _task_table(game: BevyGame) -> dict[str, _Task]:
    return {}


def _has_a_server(game: BevyGame) -> bool:
    return game.host.settings.asset_server_url is not None


def _server(game: BevyGame) -> "AbstractAsyncContextManager[Service]":
    settings = game.host.settings
    if settings.asset_server_url is None:
        raise ToolError("asset_server_not_configured", _NO_SERVER, cause="config")
    from gamemcp_bevy.server.services.http import service

    return service("The asset server", settings.asset_server_url, settings.service_timeout_seconds)


async def _generate_asset(ctx: Context[BevyGame], args: GenerateAsset) -> dict[str, Any]:
    game, tasks = ctx.game, ctx.game.service(_task_table)
    async with _server(game) as server:
        from gamemcp_bevy.server.services import http, model_server

        ended = [task_id for task_id, task in tasks.items() if task.job and task.job.result]
        if len(tasks) - len(ended) >= MAX_RUNNING_TASKS:
            raise ToolError(
                "too_many_tasks", f"{MAX_RUNNING_TASKS} assets are being made, the limit. Wait for some.", cause="state"
            )
        await game.request(CHECK_NAME_IS_FREE.name, {"name": args.name})
        request = args.model_dump(include={"prompt", "model", "quality", "pbr"}) | {"reference_image": None}
        if args.reference_image:
            data, _ = await game.host.in_thread(http.read_picture, ctx.readable(args.reference_image))
            request["reference_image"] = base64.b64encode(data).decode()
        await model_server.check_health(server)
        remote_id = await model_server.submit(server, request)
    for task_id in ended[:-_TASKS_REMEMBERED]:
        tasks.pop(task_id, None)
    task = _Task(args)
    task.job = ctx.start_job(lambda own: _finish(own, task, remote_id), timeout=_GENERATION_SECONDS)
    tasks[task.job.id] = task
    if ctx.source == "cli":  # The process would end before the mesh came.
        result = await task.job.wait(_GENERATION_SECONDS)
        if result and result.is_error:
            raise ToolError(result.value["code"], result.value["message"], cause=result.value["causeClass"])
        return task.describe()
    return task.describe() | {"message": "It is spawned when ready. gen_asset_status follows it; job_cancel stops it."}


async def _finish(ctx: Context[BevyGame], task: _Task, remote_id: str) -> Any:
    from gamemcp_bevy.server.services import model_server

    async def report(latest: model_server.Progress) -> None:
        task.stage, task.progress = latest.status, max(task.progress, min(latest.progress or 0, 1))
        await ctx.progress(task.progress, 1, task.stage)

    async with _server(ctx.game) as server:
        mesh = await model_server.collect(server, remote_id, report)
    assert task.job is not None
    # Kept as a file first: it took minutes to make, and spawning may yet fail.
    path = ctx.writable(f"generated/meshes/{time.strftime('%Y%m%d-%H%M%S')}-{task.job.id}.glb")
    try:
        async with ctx.replacing([path]):
            await ctx.game.host.in_thread(write_atomic, path, mesh)
    except OSError as error:
        raise ToolError(
            "write_failed", f"{path} could not be written: {error.strerror}.", cause="environment"
        ) from error
    placing = task.request.model_dump(include=set(Placing.model_fields))
    spawned = await ctx.game.request(SPAWN_ASSET.name, placing | {"path": str(path)})
    ctx.game.events.emit("log", f"The asset {spawned['entity']!r} is ready, and is in the world.")
    return spawned


async def _asset_status(ctx: Context[BevyGame], args: AssetStatus) -> dict[str, Any]:
    task = ctx.game.service(_task_table).get(args.task_id)
    if task is None or task.job is None:
        advice = (
            _NO_SERVER if ctx.game.host.settings.asset_server_url is None else "gen_list_assets shows this server's."
        )
        raise ToolError("task_not_found", f"There is no asset task {args.task_id!r}. {advice}")
    await task.job.wait(args.wait_seconds)
    return task.describe()


async def _list_assets(ctx: Context[BevyGame], args: NoArguments) -> dict[str, Any]:
    note = {"note": _NO_SERVER} if ctx.game.host.settings.asset_server_url is None else {}
    return {"tasks": [task.describe() for task in reversed(ctx.game.service(_task_table).values())], **note}


TOOLS = [
    Tool(
        "gen_generate_asset",
        "Have a text-to-3D server make a mesh, which is spawned in the 3D world when it is ready. Returns a task_id "
        "at once. Needs the setting bevy.asset_server_url. For a model file that you have, use gen_load_gltf.",
        _generate_asset,
        arguments=GenerateAsset,
        group="assets",
        available=_has_a_server,
        destructive=False,
        open_world=True,
        timeout=_GENERATION_SECONDS + 300,
        keywords="ai model glb triposg hunyuan image-to-3d sculpt statue dragon creature monster realistic "
        "detailed organic prop photo picture describe prompt neural meshy tripo conjure dream vehicle custom",
    ),
    Tool(
        "gen_asset_status",
        "How far a gen_generate_asset task has come: queued, generating, complete, failed or cancelled.",
        _asset_status,
        arguments=AssetStatus,
        group="assets",
        available=_has_a_server,
        read_only=True,
        asked_wait=lambda given: given.get("wait_seconds"),
        keywords="mesh generation progress ready done finished eta waiting model ai percent stuck slow pending "
        "cooking baking poll",
    ),
    Tool(
        "gen_list_assets",
        "List the gen_generate_asset tasks since this server started, newest first, with their states.",
        _list_assets,
        arguments=NoArguments,
        group="assets",
        available=_has_a_server,
        read_only=True,
        keywords="mesh generation queue ai models requested pending history previous backlog jobs made ordered "
        "earlier outstanding overview sculpts",
    ),
]
