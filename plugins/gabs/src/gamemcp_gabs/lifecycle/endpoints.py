"""A launch's port and token. The port is kept, for the sake of firewall rules and port mappings; the token never."""

import secrets

from gamemcp import NextAction, ToolError
from gamemcp_gabs.config.model import Entry
from gamemcp_gabs.launch import ports
from gamemcp_gabs.lifecycle.session import Session
from gamemcp_gabs.outcomes import next_actions, outcome
from gamemcp_gabs.state.records import Endpoint, EndpointCache
from gamemcp_gabs.state.store import Store


def choose(session: Session, entry: Entry, reset: bool) -> Endpoint:
    """It tries ports, so call it in a thread."""
    if entry.attach is not None:
        if ports.has_listener(entry.attach.port):
            message = f"Port {entry.attach.port} is taken by something that does not accept the token under attach."
            raise outcome("endpoint_unavailable", session.id, message, port=entry.attach.port)
        return Endpoint(port=entry.attach.port, token=entry.attach.token)
    token, allowed = secrets.token_hex(32), session.config.ports
    remembered, claimed = _ports_of_games(session)
    cached = session.store.read(EndpointCache)
    if cached and not reset and cached.port not in claimed and any(cached.port in span for span in allowed):
        if ports.is_free(cached.port):
            return Endpoint(port=cached.port, token=token)
        # Otherwise the system has only lent the port to some outgoing connection.
        if ports.has_listener(cached.port):
            raise _cached_port_in_use(session.id, cached.port)
    port = ports.pick(allowed, remembered | claimed) or ports.pick(allowed, claimed)
    if port is None:
        raise outcome("endpoint_unavailable", session.id, "Every port in portRanges is taken. Free one.")
    return Endpoint(port=port, token=token)


def _ports_of_games(session: Session) -> tuple[set[int], set[int]]:
    """The ports that games will want again, and those of running games, which may not have bound them yet."""
    folders = session.folders
    stores = [Store(session.host, game_id, folders) for game_id in folders.game_ids()]
    remembered = {cached.port for store in stores if (cached := store.read(EndpointCache))}
    claimed = {claim.endpoint.port for store in stores if (claim := store.readable_claim()) and claim.endpoint}
    return remembered, claimed


def _cached_port_in_use(game_id: str, port: int) -> ToolError:
    message = f"Something listens on port {port}, which {game_id} used last time. It may be the game, still running."
    error = outcome("endpoint_unavailable", game_id, message, status="endpoint_cache_in_use", port=port)
    reset = NextAction(
        "games_start", "If it is not the game, take a new port.", {"gameId": game_id, "resetEndpoint": True}
    )
    error.next_actions = [*next_actions(game_id, ["status", "connect"]), reset]
    return error
