"""The text-to-3D server's protocol."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field

from gamemcp_bevy.server.services.http import Service

MAX_MESH_BYTES = 256 * 2**20


class _Health(BaseModel):
    status: str = "ok"


class _Accepted(BaseModel):
    task_id: str = Field(min_length=1, max_length=200, coerce_numbers_to_str=True)


class Progress(BaseModel):
    status: Literal["queued", "generating", "complete", "failed", "cancelled"]
    progress: float | None = Field(None, allow_inf_nan=False)
    error: str | None = None


async def check_health(server: Service) -> None:
    if (status := (await server.ask(_Health, "GET", "/health")).status) != "ok":
        raise server.failure("server_not_ready", f"says that it is {status[:100]!r}. Try again when it is ready.")


async def submit(server: Service, request: Mapping[str, Any]) -> str:
    """Returns the server's own id for the task, ready for a URL."""
    body = {"type": "mesh", "output_format": "glb", **request}
    return quote((await server.ask(_Accepted, "POST", "/generate", json=body)).task_id, safe="")


async def collect(server: Service, remote_id: str, report: Callable[[Progress], Awaitable[None]]) -> bytes:
    """Wait for the mesh. If the wait is given up, the server is told to stop."""
    try:
        async with aclosing(server.poll(Progress, f"/status/{remote_id}")) as updates:
            while (latest := await anext(updates)).status in ("queued", "generating"):
                await report(latest)
    except BaseException:
        await server.farewell(f"/cancel/{remote_id}")
        raise
    if latest.status != "complete":
        raise server.failure(
            "generation_failed", f"reports the task {latest.status}: {(latest.error or 'no reason')[:500]}"
        )
    return await server.fetch("GET", f"/result/{remote_id}/mesh", MAX_MESH_BYTES)
