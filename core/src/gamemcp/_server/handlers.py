"""Answers MCP requests from a runtime."""

import base64
import math
import string
from typing import Any

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult

from gamemcp._base.errors import ToolError, did_you_mean
from gamemcp._base.logging import get_logger, is_verbose
from gamemcp._base.results import Media, Result, failure
from gamemcp._base.version import __version__
from gamemcp._jobs.call import Call
from gamemcp._plugins.game import Game
from gamemcp._plugins.guard import anything, several
from gamemcp._plugins.resources import Prompt, Resource
from gamemcp._registry.listing import CORE_ID
from gamemcp._runtime.replies import Reply, result_text, shape_reply
from gamemcp._runtime.runtime import Runtime
from gamemcp._server.instructions import instructions
from gamemcp._server.protocol import Announcer, AnnouncingServer

Request = ServerRequestContext[Any]
Page = types.PaginatedRequestParams | None

_ANNOUNCE_DELAY = 0.05
_READ_SECONDS = 30.0
_NO_SUCH_TOOL = ("tool_not_found", "ambiguous_tool")


async def make_server(runtime: Runtime) -> Server[Any]:
    handlers = _Handlers(runtime)
    for game in () if runtime.options.read_only else handlers.usable_games():
        game.spawn(runtime.server.games.attempt, game, "resume")
    server = AnnouncingServer(
        "game-mcp",
        version=__version__,
        instructions=await instructions(runtime),
        # No schema of ours maps an argument to a header, so there is nothing for the SDK to check against.
        get_tool_input_schema=lambda _name: None,
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
        on_list_prompts=handlers.list_prompts,
        on_get_prompt=handlers.get_prompt,
        on_subscriptions_listen=handlers.announcer.listen,
    )
    # The SDK opens an OpenTelemetry span for each request, and nothing here collects them.
    server.middleware.clear()
    if is_verbose():
        server.middleware.append(log_messages)
        get_logger().debug("listed tools", names=[entry.listed_name for entry in runtime.listing.entries()])
    return server


async def log_messages(ctx: Request, call_next: CallNext) -> HandlerResult:
    get_logger().debug("received", method=ctx.method, id=ctx.request_id, params=str(ctx.params)[:2000])
    result = await call_next(ctx)
    get_logger().debug("answered", method=ctx.method, id=ctx.request_id, result=str(result)[:2000])
    return result


class _Handlers:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.announcer = Announcer()
        self._announcing = False
        if runtime.listing.can_change:
            runtime.server.games.listeners.append(self._tools_changed)

    async def list_tools(self, ctx: Request, _params: Page) -> types.ListToolsResult:
        runtime = self._runtime
        if runtime.listing.can_change:
            await runtime.server.games.refresh()
            await runtime.server.tools.refresh(game for game in self.usable_games() if game in runtime.listing.games())
            self.announcer.note_listing(ctx)
        return types.ListToolsResult.model_validate({"tools": [e.definition() for e in runtime.listing.entries()]})

    async def call_tool(self, ctx: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        runtime = self._runtime
        long_results = runtime.server.long_results
        call = Call("mcp", ctx.session.report_progress)
        try:
            entry = await runtime.server.tools.resolve(params.name)
        except ToolError as error:
            runtime.dispatcher.audit(params.name, None, params.arguments or {}, call, error.code)
            if error.code in _NO_SUCH_TOOL:
                raise MCPError(types.INVALID_PARAMS, error.message, error.as_json()) from None
            return _tool_result(
                await shape_reply(runtime.secrets.mask_result(failure(error)), (), long_results, structured=False)
            )
        # Waiting for a job must not make another.
        patience = math.inf if entry.name == "job_collect" else runtime.settings.job_after_seconds
        result = await runtime.dispatcher.call_or_job(entry, params.arguments, call, patience)
        return _tool_result(await shape_reply(result, call.games, long_results, structured=entry.game.id == CORE_ID))

    async def list_resources(self, _ctx: Request, _params: Page) -> types.ListResourcesResult:
        listed = [
            types.Resource(uri=item.uri, name=item.name, description=item.description, mime_type=item.mime_type)
            for item in await self._resources()
        ]
        return types.ListResourcesResult(resources=listed)

    async def list_resource_templates(self, _ctx: Request, _params: Page) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(self, _ctx: Request, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        resources = {item.uri: item for item in await self._resources()}
        if (resource := resources.get(params.uri)) is None:
            message = f"There is no resource {params.uri[:200]}.{did_you_mean(params.uri, resources)}"
            raise MCPError(types.INVALID_PARAMS, message, {"uri": params.uri})
        try:
            content = await self._runtime.guard.call(f"Reading {resource.uri}", resource.read, anything, _READ_SECONDS)
        except ToolError as error:
            raise MCPError(types.INTERNAL_ERROR, self._runtime.secrets.mask(error.message)) from error
        common: dict[str, Any] = {"uri": resource.uri, "mime_type": resource.mime_type}
        if isinstance(content, bytes):
            blob = base64.b64encode(content).decode()
            return types.ReadResourceResult(contents=[types.BlobResourceContents(blob=blob, **common)])
        text = result_text(self._runtime.secrets.mask_result(Result(content))).decode()
        return types.ReadResourceResult(contents=[types.TextResourceContents(text=text, **common)])

    async def list_prompts(self, _ctx: Request, _params: Page) -> types.ListPromptsResult:
        listed = [
            types.Prompt(
                name=prompt.name,
                description=prompt.description,
                arguments=[
                    types.PromptArgument(name=name, description=about, required=True)
                    for name, about in prompt.arguments.items()
                ],
            )
            for prompt in (await self._prompts()).values()
        ]
        return types.ListPromptsResult(prompts=listed)

    async def get_prompt(self, _ctx: Request, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        prompts = await self._prompts()
        if (prompt := prompts.get(params.name)) is None:
            message = f"There is no prompt '{params.name[:200]}'.{did_you_mean(params.name, prompts)}"
            raise MCPError(types.INVALID_PARAMS, message)
        given = params.arguments or {}
        if given.keys() != prompt.arguments.keys():
            message = (
                f"The prompt {prompt.name} takes exactly these arguments: {', '.join(prompt.arguments) or 'none'}."
            )
            raise MCPError(types.INVALID_PARAMS, message)
        content = types.TextContent(text=string.Template(prompt.template).safe_substitute(given))
        messages = [types.PromptMessage(role="user", content=content)]
        return types.GetPromptResult(description=prompt.description, messages=messages)

    async def _prompts(self) -> dict[str, Prompt]:
        answers = await self._runtime.ask_plugins("gamemcp_prompts", several(Prompt))
        return {prompt.name: prompt for prompts in answers.values() for prompt in prompts}

    async def _resources(self) -> list[Resource]:
        games = self._runtime.server.games
        await games.refresh()
        live: dict[Game, list[Resource]] = {game: [] for game in self.usable_games()}

        async def ask(game: Game) -> None:
            live[game] = await games.attempt(game, "resources") or []

        async with anyio.create_task_group() as group:
            for game in live:
                group.start_soon(ask, game)
        answers = await self._runtime.ask_plugins("gamemcp_resources", several(Resource))
        return [item for items in (*answers.values(), *live.values()) for item in items]

    def usable_games(self) -> list[Game]:
        """No game, while the grants cannot be read."""
        try:
            return self._runtime.server.games.usable
        except ToolError:
            return []

    def _tools_changed(self) -> None:
        if not self._announcing:
            self._announcing = True
            self._runtime.game(CORE_ID).spawn(self._announce_soon)

    async def _announce_soon(self) -> None:
        await anyio.sleep(_ANNOUNCE_DELAY)
        self._announcing = False
        await self.announcer.announce()


def _tool_result(reply: Reply) -> types.CallToolResult:
    content: list[Any] = [*(types.TextContent(text=text) for text in reply.texts), *map(_media_block, reply.media)]
    if reply.structured is None:
        return types.CallToolResult(content=content, is_error=reply.is_error)
    return types.CallToolResult(content=content, is_error=reply.is_error, structured_content=reply.structured)


def _media_block(item: Media) -> types.ImageContent | types.AudioContent:
    data = base64.b64encode(item.data).decode()
    if item.mime_type.startswith("audio/"):
        return types.AudioContent(data=data, mime_type=item.mime_type)
    return types.ImageContent(data=data, mime_type=item.mime_type)
