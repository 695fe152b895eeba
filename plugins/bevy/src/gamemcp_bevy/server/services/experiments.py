"""The experiment queue: a file for each, and a worker that runs them in an engine of its own."""

import contextlib
import itertools
import re
import time
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import anyio
from filelock import FileLock, Timeout
from pydantic import AwareDatetime, BaseModel, ConfigDict

from gamemcp import Game, ToolError
from gamemcp.files import write_atomic
from gamemcp_bevy.server.bridge import EngineBridge
from gamemcp_bevy.shared.requests import RUN_EXPERIMENT

MAX_WAITING = 200
_MOST_ATTEMPTS = 3
_RUN_SECONDS = 900
_LOCK_SECONDS = 30
_RETRY_SECONDS = 0.5


class Experiment(BaseModel):
    """A stored format: add only fields with defaults.

    Attributes:
        recipe: What the engine's run_experiment is given.
        outcome: What it returned.
    """

    model_config = ConfigDict(extra="allow")

    version: Literal[1] = 1
    id: str
    name: str
    prompt: str
    style: str | None = None
    variation: tuple[str, str] | None = None
    recipe: dict[str, Any]
    queued_at: AwareDatetime
    position: int = 0
    status: Literal["pending", "running", "completed", "failed"] = "pending"
    attempts: int = 0
    duration_ms: int | None = None
    error: str | None = None
    outcome: dict[str, Any] = {}

    @property
    def is_waiting(self) -> bool:
        return self.status in ("pending", "running")


class Store:
    """Several servers may share one. Its methods block."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Readers take it too, since on Windows a file cannot be read while it is being replaced.
        self._lock = FileLock(folder / "adding.lock", timeout=_LOCK_SECONDS)

    def read(self) -> tuple[list[Experiment], list[Path]]:
        """The experiments, oldest first, and the files that are damaged or from a later release."""
        with contextlib.ExitStack() as held:
            if self.folder.is_dir():
                # A folder that cannot be written can still be read.
                with contextlib.suppress(OSError):
                    held.enter_context(self._lock)
            return self._read()

    def _read(self) -> tuple[list[Experiment], list[Path]]:
        found, unreadable = [], []
        for path in self.folder.glob("exp-*.json"):
            try:
                experiment = Experiment.model_validate_json(path.read_text("utf-8-sig"))
            except (OSError, ValueError):
                experiment = None
            if experiment and experiment.id == path.stem:
                found.append(experiment)
            else:
                unreadable.append(path)
        return sorted(found, key=lambda experiment: (experiment.queued_at, experiment.position)), sorted(unreadable)

    def waiting(self) -> list[Experiment]:
        return [experiment for experiment in self.read()[0] if experiment.is_waiting]

    def add(self, requests: Iterable[Mapping[str, Any]]) -> list[Experiment]:
        """All of them, or none."""
        now, requests = datetime.now().astimezone(), list(requests)
        added: list[Experiment] = []
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._lock:
                if len(self.waiting()) + len(requests) > MAX_WAITING:
                    message = f"At most {MAX_WAITING} experiments can wait. Let some finish first."
                    raise ToolError("queue_full", message, cause="state")
                for position, request in enumerate(requests):
                    title = f"{request['name']} {request['variation'][1] if request['variation'] else ''}"
                    added.append(Experiment(id=self._free_id(now, title), queued_at=now, position=position, **request))
                    self.save(added[-1])
        except OSError as error:
            for experiment in added:
                self._path(experiment.id).unlink(missing_ok=True)
            message = f"The queue in {self.folder} cannot be written: {error}. Nothing was queued."
            raise ToolError("write_failed", message, cause="environment") from error
        return added

    def save(self, experiment: Experiment) -> None:
        with self._lock:
            write_atomic(self._path(experiment.id), experiment.model_dump_json(indent=1))

    def _path(self, experiment_id: str) -> Path:
        return self.folder / f"{experiment_id}.json"

    def _free_id(self, now: datetime, title: str) -> str:
        words = "-".join(re.findall(r"[a-z0-9]+", title.lower())) or "world"
        stem = f"exp-{now:%Y%m%d-%H%M%S}-{words[:60].rstrip('-')}"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(name for name in names if not self._path(name).exists())


class Worker:
    """Its engine has no window and shares nothing with the live one, which stays quick while experiments run."""

    def __init__(self, game: Game) -> None:
        host = game.host
        self.store = Store(host.state_dir / "experiments")
        self._game = game
        settings = host.settings.model_copy(update={"headless": True, "scene": None})
        self._engine = EngineBridge(host, host.cache_dir / "experiments" / "engine", settings)
        game.add_bridge(self._engine)
        self._is_working = False
        self._has_news = False

    def wake(self) -> None:
        self._has_news = True
        if not self._is_working:
            self._is_working = True
            self._game.spawn(self._work)

    async def finish(self) -> None:
        while self._is_working:
            await anyio.sleep(0.05)

    async def _work(self) -> None:
        try:
            while self._has_news:
                self._has_news = False
                while await self._game.host.in_thread(self.store.waiting):
                    await self._take_a_turn()
        finally:
            self._is_working = False

    async def _take_a_turn(self) -> None:
        """Whoever holds the lock knows that an experiment marked as running was cut short."""
        lock = FileLock(self.store.folder / "working.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            await anyio.sleep(_RETRY_SECONDS)
            return
        try:
            while waiting := await self._game.host.in_thread(self.store.waiting):
                await self._run(waiting[0])
        finally:
            await self._engine.stop()
            lock.release()

    async def _run(self, experiment: Experiment) -> None:
        host, started = self._game.host, time.monotonic()
        if experiment.attempts >= _MOST_ATTEMPTS:
            experiment.status, experiment.error = (
                "failed",
                experiment.error or f"It was cut short {_MOST_ATTEMPTS} times.",
            )
        else:
            experiment.status, experiment.attempts = "running", experiment.attempts + 1
            await host.in_thread(self.store.save, experiment)
            where = {"name": experiment.id, "folder": str(host.workspace / "experiments" / experiment.id)}
            try:
                experiment.outcome = await self._engine.request(
                    RUN_EXPERIMENT.name, experiment.recipe | where, timeout=_RUN_SECONDS
                )
                experiment.status, experiment.error = "completed", None
            except ToolError as error:
                # Only a link that broke is worth another try: a refusal would come again.
                experiment.status, experiment.error = (
                    "pending" if error.executed is not None else "failed",
                    error.message,
                )
                await self._engine.stop(force=True)
            experiment.duration_ms = round(1000 * (time.monotonic() - started))
        await host.in_thread(self.store.save, experiment)
        if not experiment.is_waiting:
            self._game.events.emit("log", f"The experiment {experiment.id} {experiment.status}.")
