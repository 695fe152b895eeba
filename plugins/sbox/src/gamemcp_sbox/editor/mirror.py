"""The editor's own tools, served as `sbox_editor_<name>`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import Field

from gamemcp import Arguments, Context, Game, Media, Result, Tool, ToolError, did_you_mean
from gamemcp_sbox.editor import policy
from gamemcp_sbox.editor.connection import Editor
from gamemcp_sbox.editor.library import TOOL_PREFIX
from gamemcp_sbox.editor.link import SEARCH, Link, Reply, reading_reply
from gamemcp_sbox.model import as_text

PREFIX = "sbox_editor_"
MAX_BATCH = 500
_BATCH_SECONDS = 600


class EditorCall(Arguments):
    name: str = Field(description="The editor's own name for the tool.")
    arguments: dict[str, Any] | None = Field(None, description="As its input schema has them.")


class EditorCalls(Arguments):
    calls: list[EditorCall] = Field(min_length=1, max_length=MAX_BATCH)


class Mirror:
    """The tools stay while the editor is away, so that calling one says that it is.

    Attributes:
        is_current: The latest attempt to list them succeeded.
    """

    def __init__(self, game: Game, editor: Editor) -> None:
        self.is_current = False
        self._game = game
        self._editor = editor
        self._link: Link | None = None
        self._definitions: list[Mapping[str, Any]] = []
        self._tools: dict[str, Tool] = {}

    @property
    def count(self) -> int:
        return len(self._tools)

    async def refresh(self, link: Link | None = None) -> None:
        self.is_current = False
        link = link or (await self._editor.reach()).link
        definitions = await link.list_tools()
        if (link, definitions) != (self._link, self._definitions):
            replaced = {tool.name for tool in self._game.tools} if link.kind == "ozmium" else set()
            with reading_reply():
                self._tools = {
                    name: self._tool(link, definition)
                    for definition in definitions
                    if (name := as_text(definition["name"])) not in replaced and not name.startswith(TOOL_PREFIX)
                }
            self._link, self._definitions = link, definitions
            self._game.set_live_tools(self._tools.values())
        self.is_current = True

    def stand_in(self, name: str) -> Tool:
        """For a tool that could not be listed in time. It waits for the editor, or says why that is no use."""

        async def handler(ctx: Context[Any], arguments: dict[str, Any]) -> Result:
            return await self._route(ctx, EditorCall(name=name.removeprefix(PREFIX), arguments=arguments))

        return Tool(name, "A tool of the s&box editor.", handler, arguments={"type": "object"}, routes=True)

    def _tool(self, link: Link, definition: Mapping[str, Any]) -> Tool:
        name = definition["name"]
        make = partial(Tool, PREFIX + name, aliases=[name], group="editor")
        # These two are never passed on: each call that they name goes through our own gates instead.
        if name.lower() == "call_tool":
            return make("Call one of the s&box editor's tools by name.", self._route, arguments=EditorCall, routes=True)
        if name.lower() == "call_tools":
            description = "Call several of the s&box editor's tools in order. The first failure ends the batch."
            return make(description, self._route_all, arguments=EditorCalls, routes=True, timeout=_BATCH_SECONDS)
        schema = dict(definition.get("inputSchema") or {"type": "object"})
        read_only = policy.is_read_only(link.kind, definition)
        return make(
            as_text(definition.get("description") or name),
            partial(self._call, link, name, read_only),
            arguments=schema,
            read_only=read_only,
            requires=() if read_only else [policy.grant_for(name, schema.get("properties") or ())],
            keywords=f"s&box {definition.get('toolset') or ''}",
        )

    async def _call(
        self, link: Link, name: str, read_only: bool, ctx: Context[Any], arguments: dict[str, Any]
    ) -> Result:
        if not read_only and policy.carries_code(arguments):
            ctx.require("unsafe", "Writing a source file or an ActionGraph")
        async with self._editor.visit(name) as source:
            if source.link is not link:
                await self.refresh(source.link)
                message = (
                    f"Another server, {source.link.url}, answers now, with other tools. Search for the tool again."
                )
                raise ToolError("tool_unavailable", message, cause="state", executed=False)
            reply = await link.call(name, arguments, changes=not read_only)
        return _as_result(reply)

    async def _route(self, ctx: Context[Any], call: EditorCall) -> Result:
        wanted = call.name.strip().removeprefix(PREFIX)
        if not self.is_current or self._named(wanted) is None:
            await self.refresh()
        if (tool := self._named(wanted)) is None:
            message = f"The editor offers no tool '{wanted[:200]}'.{did_you_mean(wanted, self._tools)}"
            raise ToolError("tool_not_found", message, next_actions=[SEARCH], executed=False)
        return await ctx.call(tool.name, call.arguments)

    def _named(self, name: str) -> Tool | None:
        """The editor ignores letter case in names."""
        return self._tools.get(name) or next((t for key, t in self._tools.items() if key.lower() == name.lower()), None)

    async def _route_all(self, ctx: Context[Any], batch: EditorCalls) -> Result:
        results: list[Any] = []
        media: list[Media] = []
        for call in batch.calls:
            try:
                result = await self._route(ctx, call)
            except ToolError as error:
                result = Result(error.as_json(), is_error=True)
            if result.is_error:
                failure = {key: value for key, value in result.value.items() if key != "executed" or not results}
                progress = {
                    "failedCall": len(results),
                    "results": results,
                    "skipped": len(batch.calls) - len(results) - 1,
                }
                return Result(failure | progress, media, is_error=True)
            results.append(result.value)
            media += result.media
        return Result({"results": results}, media)


def _as_result(reply: Reply) -> Result:
    if len(reply.texts) == 1 and reply.text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return Result(json.loads(reply.text), reply.media)
    return Result(reply.text if reply.texts else {"images": len(reply.media)}, reply.media)
