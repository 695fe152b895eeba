"""Listing, collecting and cancelling background calls."""

from typing import Annotated, Any

from pydantic import Field

from gamemcp import tool
from gamemcp._builtin.core_game import LONGEST_WAIT, CoreContext

JobId = Annotated[str, Field(description="From the call that became a job, or from job_list.")]
_CANCEL_SECONDS = 5


@tool(read_only=True, group="jobs", keywords="tasks pending queue active ongoing async")
async def job_list(ctx: CoreContext) -> dict[str, Any]:
    """List this server's background jobs, running or ended in the last 30 minutes, with their progress."""
    return {"jobs": [job.describe() for job in ctx.game.server.jobs.all()]}


@tool(
    read_only=True,
    group="jobs",
    asked_wait=lambda arguments: arguments["wait"],
    keywords="task finished await outcome async done ready",
)
async def job_collect(
    ctx: CoreContext,
    job_id: JobId,
    wait: Annotated[float, Field(ge=0, le=LONGEST_WAIT, description="Seconds to wait for it to end.")] = 30,
) -> Any:
    """Wait for a background job and return its call's own result, or its progress if it is still running."""
    job = ctx.game.server.jobs.get(job_id)
    result = await job.wait(wait)
    for game in job.games:
        if game is not ctx.game:
            ctx.for_game(game)
    return result or job.still_running()


@tool(group="jobs", destructive=False, idempotent=True, routes=True, keywords="abort task stop kill interrupt halt")
async def job_cancel(ctx: CoreContext, job_id: JobId) -> dict[str, Any]:
    """Cancel a background job. What it has already done stays done."""
    job = ctx.game.server.jobs.get(job_id)
    job.cancel()
    await job.wait(_CANCEL_SECONDS)
    return job.describe()
