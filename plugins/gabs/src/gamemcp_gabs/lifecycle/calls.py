"""Calling one of a game's tools, and explaining a failure by what became of the game."""

from typing import Any

from gamemcp import Result, ToolError
from gamemcp_gabs.lifecycle import claims, exits
from gamemcp_gabs.lifecycle.link import Link
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.protocol.results import as_result


async def call_tool(link: Link, params: dict[str, Any]) -> Result:
    """`params` are those of `tools/call`."""
    session = link.session
    session.config_file.reload()
    if session.entry is not None and session.entry.send_parameters:
        params["parameters"] = params["arguments"]
    try:
        await link.ensure(take_lease=True)
        return as_result(await session.bridge.call_tool(params))
    except ToolError as error:
        lost = error.code in ("connection_lost", "disconnected")
        raise session.with_track_record(await _explain_loss(session, error) if lost else error) from None


async def _explain_loss(session: Session, error: ToolError) -> ToolError:
    """The game's exit, if that is why a call lost its link."""
    if (claim := session.store.readable_claim()) is not None:
        await exits.await_exit(session, claim)
    if (await claims.reconcile(session)).claim is not None:
        return error
    return exits.not_running(session, may_have_run=error.executed is not False)
