"""A game of the config file, as the core sees it. The work is done by modules that load on first use."""

from __future__ import annotations

import contextlib
from collections.abc import Awaitable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import anyio

from gamemcp import Capability, Check, Context, Game, Host, Resource, Setup, Tool, ToolError
from gamemcp_gabs.config.file import ConfigFile
from gamemcp_gabs.guidance import GUIDE
from gamemcp_gabs.outcomes import NOT_FAILURES
from gamemcp_gabs.settings import Folders, GabsSettings

if TYPE_CHECKING:
    from gamemcp_gabs.config.model import Entry
    from gamemcp_gabs.lifecycle.link import Link
    from gamemcp_gabs.lifecycle.session import Session
    from gamemcp_gabs.state.records import Claim

# Just inside the 3 seconds that the core allows a hook.
_LISTING_SECONDS = 2.5
END_OTHERS = Capability("end_others", "Stop or kill this game when game-mcp did not start it.", offer=False)


class ConfiguredGame(Game):
    """It outlasts its entry for as long as it has a claim, so that a running game can always be stopped.

    Attributes:
        attach_on_start: False for the command line, which exits and leaves the game to a server.
    """

    host: Host[GabsSettings]

    def __init__(self, game_id: str, folders: Folders, config_file: ConfigFile) -> None:
        super().__init__(game_id, guide=GUIDE, capabilities=[END_OTHERS])
        self.folders = folders
        self.config_file = config_file
        self.attach_on_start = True
        self._link: Link | None = None

    @property
    def entry(self) -> Entry | None:
        return self.config_file.config.games.get(self.id)

    def take_names_from_entry(self) -> None:
        entry = self.entry
        self.name = (entry.name if entry else "") or self.id
        self.description = entry.description if entry else ""
        self.aliases = (entry.target,) if entry and entry.target else ()

    @property
    def link(self) -> Link:
        if self._link is None:
            from gamemcp_gabs.lifecycle import calls
            from gamemcp_gabs.lifecycle.link import Link
            from gamemcp_gabs.lifecycle.session import Session

            session = Session(self, self.folders, self.config_file, lambda params: calls.call_tool(self.link, params))
            self._link = Link(session)
        return self._link

    @property
    def session(self) -> Session:
        return self.link.session

    async def close(self) -> None:
        """The game itself runs on, for the next server to pick up."""
        if self._link is not None:
            self._link.watcher.stop()
            await self.session.ownership.release()
            await self.session.bridge.connections.finish()

    def summary(self) -> Mapping[str, Any]:
        if self.entry is None:
            return {"configured": False}
        from gamemcp_gabs.config.rules import entry_warnings

        warnings = entry_warnings(self.id, self.entry)
        profiles = {"profiles": list(self.entry.profiles), "defaultProfile": self.entry.default_profile or None}
        return {"launchMode": self.entry.launch_mode, **profiles} | (
            {"warningCount": len(warnings)} if warnings else {}
        )

    async def show(self) -> Mapping[str, Any]:
        from gamemcp_gabs import overview

        return await overview.show(self.session)

    async def doctor(self) -> Sequence[Check]:
        from gamemcp_gabs import overview

        return await overview.doctor(self.session)

    async def setup(self, user: Setup) -> None:
        user.say(f"{self.name} needs nothing from game-mcp but its entry in {self.config_file.path}.")
        user.say(f"Its tools come from a GABP mod in the game. Check it: {self.folders.command(f'doctor {self.id}')}")

    async def status(self) -> Mapping[str, Any]:
        from gamemcp_gabs.lifecycle.status import status

        return await status(self.session) | ({} if self.entry else {"configured": False})

    async def start(
        self,
        ctx: Context[Any],
        profile: str | None = None,
        launch_inputs: Mapping[str, Any] | None = None,
        timeout: float | None = None,
        reset_endpoint: bool = False,
    ) -> Any:
        from gamemcp_gabs.lifecycle.start import Request, start

        request = Request(profile, launch_inputs or {}, timeout, reset_endpoint, self.attach_on_start)
        return await self._reported(start(self.link, request), profile)

    async def stop(self, ctx: Context[Any]) -> Any:
        from gamemcp_gabs.lifecycle.stop import end

        return await self._reported(end(self.session, "stop", partial(ctx.require, END_OTHERS.name)))

    async def kill(self, ctx: Context[Any]) -> Any:
        from gamemcp_gabs.lifecycle.stop import end

        return await self._reported(end(self.session, "kill", partial(ctx.require, END_OTHERS.name)))

    async def connect(self, ctx: Context[Any], force_takeover: bool = False, timeout: float | None = None) -> Any:
        from gamemcp_gabs.lifecycle.connect import DEFAULT_SECONDS, connect

        return await self._reported(connect(self.link, force=force_takeover, seconds=timeout or DEFAULT_SECONDS))

    async def refresh_tools(self) -> None:
        with anyio.move_on_after(_LISTING_SECONDS), contextlib.suppress(ToolError):
            if self._is_linked:
                await self.session.mirror.refresh()
            elif self._may_have_bridge:
                await self.link.ensure(take_lease=False)

    async def forward(self, name: str) -> Tool | None:
        """Raises why the game cannot be reached, which says more than that the tool is unknown."""
        try:
            await self.link.ensure(take_lease=False)
        except ToolError as error:
            raise self.session.with_track_record(error) from None
        return self.session.mirror.find(name)

    async def poll_events(self) -> None:
        """Events are pushed, but only over a link. Once there has been one, the watcher keeps it up."""
        if (self._link is None or self.session.bridge.launch_id is None) and self._may_have_bridge:
            await self.refresh_tools()

    @property
    def supports_attention(self) -> bool:
        if self._is_linked:
            return self.session.bridge.reports_attention
        if not self._may_have_bridge:
            return False
        claim = self._stored_claim()
        # Until the game has said, assume so: asking is what connects, and the first call must not slip past.
        return claim is None or claim.reports_attention is not False

    async def attention(self) -> Mapping[str, Any] | None:
        await self.link.ensure(take_lease=False)
        return await self.session.bridge.attention()

    async def acknowledge_attention(self, attention_id: str) -> Mapping[str, Any]:
        await self.link.ensure(take_lease=True)
        if not self.session.bridge.reports_attention:
            raise ToolError(
                "attention_unsupported", f"{self.id} reports no attention: there is nothing to acknowledge."
            )
        if not attention_id:
            raise ToolError("invalid_argument", "attentionId is empty. Take it from games_get_attention.")
        answer = await self.session.bridge.request("attention/ack", {"attentionId": attention_id})
        return {"acknowledged": False, "currentAttention": None} | (answer if isinstance(answer, dict) else {})

    async def resources(self) -> list[Resource]:
        about = f"The status of {self.name}, under the address that GABS gives it."
        found = [
            Resource(
                f"gab://{quote(self.id, safe='')}/state", f"{self.id} status", self.status, about, "application/json"
            )
        ]
        if self._may_have_bridge:
            from gamemcp_gabs.resources import list_resources

            with anyio.move_on_after(_LISTING_SECONDS), contextlib.suppress(ToolError):
                await self.link.ensure(take_lease=False)
                found += await list_resources(self.link)
        return found

    @property
    def _is_linked(self) -> bool:
        return self._link is not None and self.session.is_linked

    @property
    def _may_have_bridge(self) -> bool:
        if not self.folders.is_claimed(self.id):
            return self.entry is not None and self.entry.attach is not None
        claim = self._stored_claim()
        return claim is not None and claim.endpoint is not None

    def _stored_claim(self) -> Claim | None:
        """Without making the session, since the core asks `supports_attention` from another thread."""
        from gamemcp_gabs.state.store import Store

        return Store(self.host, self.id, self.folders).readable_claim()

    async def _reported(self, work: Awaitable[dict[str, Any]], profile: str | None = None) -> dict[str, Any]:
        try:
            return await work
        except ToolError as error:
            self.session.with_track_record(error, profile)
            if error.code in NOT_FAILURES:
                return error.as_json()
            raise
        except OSError as error:
            # Such as a full disk, which is no fault of the plugin's.
            message = f"The system refused: {error}. Mend that, then check games_status."
            raise ToolError("os_error", message, cause="environment") from None
