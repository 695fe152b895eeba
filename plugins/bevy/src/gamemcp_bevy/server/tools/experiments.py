"""Generating variations of a world in the background."""

import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, ValidationError

from gamemcp import Arguments, Context, Media, Result, Tool, ToolError, did_you_mean
from gamemcp_bevy.server.game import BevyGame
from gamemcp_bevy.shared.requests import Recipe
from gamemcp_bevy.shared.values import Name
from gamemcp_bevy.shared.values.blockout import Prompt, Words, WorldSize

if TYPE_CHECKING:
    from gamemcp_bevy.server.services.experiments import Experiment, Worker

_QUEUE_TIMEOUT = 3_600
"""The command line waits for the whole queue."""
_DENSITIES = {"low": 0.25, "medium": 0.5, "high": 0.85}
_SUMMARY = {"id", "name", "prompt", "variation", "status", "queued_at", "duration_ms", "error"}
_OUTCOME_SUMMARY = ("output_path", "screenshot_path", "entity_count", "score")


class Variations(Arguments):
    axis: str = Field(
        min_length=1,
        max_length=60,
        description="seed, size and density take numbers. On any other, such as biome or lighting, each value's "
        "words are added to the prompt.",
    )
    values: list[Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]] = Field(
        min_length=1, max_length=32
    )


class QueueExperiment(Arguments):
    prompt: Prompt
    name: Name
    style: Words | None = Field(None, description="More words for every variation, such as: autumn, ruined.")
    variations: Variations | None = None
    size: WorldSize = Field((50, 50), description="[x, z] in metres.")


class ListExperiments(Arguments):
    status: Literal["all", "pending", "running", "completed", "failed"] = "all"
    limit: int = Field(20, ge=1, le=1_000)


class ExperimentStatus(Arguments):
    id: str = Field(max_length=200)


def _worker(game: BevyGame) -> "Worker":
    from gamemcp_bevy.server.services.experiments import Worker

    return game.service(Worker)


def _recipe(args: QueueExperiment, axis: str, value: str) -> Recipe:
    """One seed serves all variations, so that they differ only along their axis."""
    text = ". ".join(filter(None, (args.prompt, args.style)))
    fields: dict[str, Any] = {"text": text, "size": args.size, "seed": zlib.crc32(args.prompt.encode())}
    word = value.strip().lower()
    if axis == "density" and (word in _DENSITIES or not word[:1].isalpha()):
        fields["density"] = _DENSITIES.get(word, word)
    elif axis in ("seed", "size"):
        fields[axis] = word if axis == "seed" else (word, word)
    elif value:
        fields["text"] = f"{text}. {value}"
    try:
        return Recipe(**fields)
    except ValidationError as error:
        raise ToolError("invalid_argument", f"The {axis} {value!r} will not do. {error.errors()[0]['msg']}.") from None


async def _queue_experiment(ctx: Context[BevyGame], args: QueueExperiment) -> dict[str, Any]:
    axis, values = (args.variations.axis.strip().lower(), args.variations.values) if args.variations else ("", [""])
    shared = args.model_dump(include={"name", "prompt", "style"})
    requests = [
        shared | {"variation": (axis, value) if value else None, "recipe": _recipe(args, axis, value).model_dump()}
        for value in values
    ]
    ctx.writable("experiments")
    worker = _worker(ctx.game)
    added = await ctx.game.host.in_thread(worker.store.add, requests)
    worker.wake()
    if ctx.source == "cli":  # The process would end with the queue untouched.
        await worker.finish()
    return {"queued": len(added), "experiment_ids": [experiment.id for experiment in added]}


async def _read_queue(ctx: Context[BevyGame]) -> "tuple[list[Experiment], list[Path]]":
    return await ctx.game.host.in_thread(_worker(ctx.game).store.read)


async def _list_experiments(ctx: Context[BevyGame], args: ListExperiments) -> dict[str, Any]:
    experiments, unreadable = await _read_queue(ctx)
    matching = [experiment for experiment in reversed(experiments) if args.status in ("all", experiment.status)]
    shown = [
        experiment.model_dump(mode="json", include=_SUMMARY)
        | {key: experiment.outcome.get(key) for key in _OUTCOME_SUMMARY}
        for experiment in matching[: args.limit]
    ]
    damaged = {"unreadable_files": [str(path) for path in unreadable]} if unreadable else {}
    return {"total": len(matching), "showing": len(shown), "experiments": shown, **damaged}


async def _experiment_status(ctx: Context[BevyGame], args: ExperimentStatus) -> Result:
    known = {experiment.id: experiment for experiment in (await _read_queue(ctx))[0]}
    if args.id not in known:
        hint = did_you_mean(args.id, known) or " See gen_list_experiments."
        raise ToolError("experiment_not_found", f"There is no experiment {args.id!r}.{hint}")
    experiment = known[args.id]
    value = experiment.model_dump(mode="json", exclude={"version", "position", "outcome"}) | experiment.outcome
    try:
        png = await ctx.game.host.in_thread(Path(experiment.outcome["screenshot_path"]).read_bytes)
    except (KeyError, TypeError, OSError):  # It has no picture yet, never had one, or the user has deleted it.
        return Result(value)
    return Result(value, media=[Media(png)])


TOOLS = [
    Tool(
        "gen_queue_experiment",
        "Generate a world from a prompt, or up to 32 variations of it, in the background and away from the live "
        "world. Each leaves a saved world for gen_load_world, a picture and its findings. The queue "
        "outlives a restart.",
        _queue_experiment,
        arguments=QueueExperiment,
        group="experiments",
        destructive=False,
        timeout=_QUEUE_TIMEOUT,
        keywords="batch compare alternatives seeds procedural variants versions options takes candidates "
        "overnight unattended brainstorm ideas random different several dozen sweep explore drafts permutations "
        "offline later",
    ),
    Tool(
        "gen_list_experiments",
        "List world generation experiments, newest first, with their states, scores and saved worlds.",
        _list_experiments,
        arguments=ListExperiments,
        group="experiments",
        read_only=True,
        keywords="queue variations results variants candidates overnight runs batch best ranking winner "
        "leaderboard pending finished history drafts attempts backlog compare",
    ),
    Tool(
        "gen_experiment_status",
        "One world generation experiment in full: its state and, once done, its picture, findings and saved world.",
        _experiment_status,
        arguments=ExperimentStatus,
        group="experiments",
        read_only=True,
        keywords="variation result progress variant candidate run finished ready eta outcome failed thumbnail "
        "score overnight attempt draft details poll",
    ),
]
