"""Calls that run in the background."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any, Literal

import anyio

from gamemcp._base.errors import NextAction, ToolError
from gamemcp._base.results import Result, encode_json, failure
from gamemcp._jobs.call import Call

MAX_RUNNING = 256
MAX_FINISHED = 256
MAX_FINISHED_BYTES = 256 * 1024 * 1024
KEEP_SECONDS = 1800.0


class Job:
    """A call in the background, as `job_list`, `job_collect` and `job_cancel` see it.

    Attributes:
        id: What the caller passes to the `job_*` tools.
        result: The outcome, once there is one.
        ended: The `time.monotonic()` of that moment.
    """

    def __init__(self, tool_name: str, call: Call, work: Callable[[], Awaitable[Result]]) -> None:
        self.id = ""
        self.result: Result | None = None
        self._tool_name = tool_name
        self._call = call
        self._started = time.monotonic()
        self.ended: float | None = None
        self._cancelled = False
        self._scope = anyio.CancelScope()
        # Every MCP call is one, and a task of anyio's, with an event to wait on, is a tenth of a call's cost.
        self.task = asyncio.create_task(self._run(work))

    @property
    def status(self) -> Literal["running", "finished", "failed", "cancelled"]:
        if self.result is None:
            return "running"
        if self._cancelled:
            return "cancelled"
        return "failed" if self.result.is_error else "finished"

    @cached_property
    def result_bytes(self) -> int:
        """Ask only once it has ended."""
        assert self.result is not None
        return len(encode_json(self.result.value)) + sum(len(item.data) for item in self.result.media)

    def describe(self) -> dict[str, Any]:
        """Its id, tool, status, age in seconds and latest progress."""
        elapsed = round((self.ended or time.monotonic()) - self._started, 3)
        summary = {"job_id": self.id, "tool": self._tool_name, "status": self.status, "elapsed": elapsed}
        return summary | ({"progress": self._call.progress} if self._call.progress else {})

    def still_running(self) -> dict[str, Any]:
        """What a caller gets in place of a result that is not ready."""
        collect = NextAction("job_collect", "Wait for the result. Do not repeat the call.", {"job_id": self.id})
        return self.describe() | {"nextActions": [collect.as_json()]}

    @property
    def games(self) -> list[Any]:
        """The games that it has acted on."""
        return list(self._call.games)

    def detach(self, job_id: str) -> None:
        """Part it from the request that began it, which has been answered."""
        self.id = job_id
        self._call.on_progress = None

    def cancel(self) -> None:
        """Stop waiting for it and cancel its handler. What it has already done stays done."""
        self._scope.cancel()

    async def wait(self, seconds: float) -> Result | None:
        """Its result, or None if it is still running after `seconds`."""
        # One that answers from memory ends in its first turn, and needs no timer.
        await asyncio.sleep(0)
        if self.result is None:
            await asyncio.wait([self.task], timeout=seconds)
        return self.result

    async def _run(self, work: Callable[[], Awaitable[Result]]) -> None:
        try:
            with self._scope:
                self.result = await work()
        finally:
            if self.result is None:
                self._cancelled = True
                message = f"{self._tool_name} was cancelled. It may have partly run: check before repeating it."
                self.result = failure(ToolError("cancelled", message, cause="state", executed="unknown"))
            self.ended = time.monotonic()


class Jobs:
    def __init__(self) -> None:
        self._running: set[Job] = set()
        self._jobs: dict[str, Job] = {}

    def launch(self, tool_name: str, call: Call, work: Callable[[], Awaitable[Result]]) -> Job:
        """Run `work` where it can outlive its caller. It has no id until it is published."""
        job = Job(tool_name, call, work)
        self._running.add(job)
        job.task.add_done_callback(lambda _: self._running.remove(job))
        return job

    async def close(self) -> None:
        """Cancel them all, and wait until they have ended."""
        while self._running:
            for job in self._running:
                job.cancel()
            await asyncio.wait([job.task for job in self._running])

    def publish(self, job: Job) -> None:
        # Random, so that an id kept from before a restart cannot name another call.
        job.detach(f"job_{secrets.token_hex(5)}")
        self._jobs[job.id] = job

    def start(self, tool_name: str, call: Call, work: Callable[[], Awaitable[Result]]) -> Job:
        if sum(job.result is None for job in self.all()) >= MAX_RUNNING:
            raise ToolError(
                "too_many_jobs",
                f"{MAX_RUNNING} jobs are running, which is the limit. Wait for some or cancel them.",
                cause="state",
                next_actions=[NextAction("job_list", "See what is running.")],
                executed=False,
            )
        job = self.launch(tool_name, call, work)
        self.publish(job)
        return job

    def all(self) -> list[Job]:
        """The jobs that have not expired, oldest first."""
        ended = sorted(((job.ended, job.id) for job in self._jobs.values() if job.ended is not None), reverse=True)
        newer_bytes = 0
        for newer, (when, job_id) in enumerate(ended):
            is_crowded_out = newer >= MAX_FINISHED or newer_bytes >= MAX_FINISHED_BYTES
            newer_bytes += self._jobs[job_id].result_bytes
            if is_crowded_out or when < time.monotonic() - KEEP_SECONDS:
                del self._jobs[job_id]
        return list(self._jobs.values())

    def get(self, job_id: str) -> Job:
        for job in self.all():
            if job.id == job_id:
                return job
        raise ToolError(
            "job_not_found",
            f"There is no job '{job_id[:100]}'. The latest results are kept for 30 minutes, until a restart.",
            next_actions=[NextAction("job_list", "See the jobs that exist.")],
        )
