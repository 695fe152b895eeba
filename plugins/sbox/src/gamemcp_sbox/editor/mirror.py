"""The tools of the editor, or of a game, served as `sbox_editor_<name>`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field

from gamemcp import Arguments, Context, Game, Media, Result, Tool, ToolError, did_you_mean
from gamemcp_sbox.convars import hide_secret_readings, note_secrets
from gamemcp_sbox.editor import asset_writing, policy, tabs
from gamemcp_sbox.editor.cli_link import CliLink
from gamemcp_sbox.editor.connection import Editor
from gamemcp_sbox.editor.library import TOOL_PREFIX
from gamemcp_sbox.editor.link import SEARCH, Link, Reply, reading_reply, with_outcome
from gamemcp_sbox.editor.loose import as_editor_takes
from gamemcp_sbox.editor.source import LiveSource
from gamemcp_sbox.model import SceneInfo, as_text
from gamemcp_sbox.settings import INSTANCE_HELP

PREFIX = "sbox_editor_"
MAX_BATCH = 500
_BATCH_SECONDS = 600
_INSTANCE_SCHEMA = {"anyOf": [{"type": "integer"}, {"type": "string"}], "description": INSTANCE_HELP}


class EditorCall(Arguments):
    name: str = Field(description="The editor's own name for the tool.")
    arguments: dict[str, Any] | None = Field(None, description="As its input schema has them.")


class RoutedCall(EditorCall):
    instance: int | str | None = Field(None, description=INSTANCE_HELP)


class RoutedCalls(Arguments):
    calls: list[EditorCall] = Field(min_length=1, max_length=MAX_BATCH)
    instance: int | str | None = Field(None, description=INSTANCE_HELP)


@dataclass(frozen=True)
class _Remote:
    """One of a server's tools.

    Attributes:
        grant: The capability that it needs, or None if it is read-only.
        instance_key: The argument that we add, to choose an instance.
    """

    definition: Mapping[str, Any]
    name: str
    is_ozmium: bool
    grant: str | None
    instance_key: str

    @property
    def writes_asset(self) -> bool:
        return self.name == asset_writing.TOOL and not self.is_ozmium

    @classmethod
    def read(cls, link: Link, definition: Mapping[str, Any]) -> "_Remote":
        name = as_text(definition["name"])
        parameters = (definition.get("inputSchema") or {}).get("properties") or ()
        taken = any(key.lower() == "instance" for key in parameters)
        grant = None if policy.is_read_only(definition, link.is_ozmium) else policy.grant_for(name, parameters)
        return cls(definition, name, link.is_ozmium, grant, "sboxInstance" if taken else "instance")


class Mirror:
    """The tools stay while the editor is away, so that calling one says that it is.

    Attributes:
        is_current: The latest attempt to list them succeeded.
    """

    def __init__(self, game: Game, editor: Editor) -> None:
        self.is_current = False
        self._game = game
        self._editor = editor
        # The latest list of an editor and of a game, each with the link that gave it.
        self._lists: dict[str, tuple[Link, dict[str, _Remote]]] = {}
        self._remotes: dict[str, _Remote] = {}

    @property
    def count(self) -> int:
        return len(self._remotes)

    async def refresh(self, link: Link | None = None, instance: str | None = None) -> None:
        self.is_current = False
        link = link or await self._any_link(instance)
        definitions = await link.list_tools()
        replaced = {tool.name for tool in self._game.tools} if link.is_ozmium else set()
        with reading_reply():
            offered = (_Remote.read(link, definition) for definition in definitions)
            remotes = {r.name: r for r in offered if r.name not in replaced and not r.name.startswith(TOOL_PREFIX)}
            lists = self._lists | {_kind(link): (link, remotes)}
            served = {name: r for kind in ("game", "editor") if kind in lists for name, r in lists[kind][1].items()}
            if served != self._remotes:
                self._game.set_live_tools([self._tool(remote) for remote in served.values()])
        self._lists, self._remotes = lists, served
        self.is_current = True

    def stand_in(self, name: str) -> Tool:
        """For a tool that is not listed. It waits for the editor or asks another instance, or says why not."""

        async def handler(ctx: Context[Any], given: dict[str, Any]) -> Result:
            arguments = {key: value for key, value in given.items() if key != "instance"}
            instance = None if given.get("instance") is None else str(given["instance"])
            return await self._route(ctx, RoutedCall(name=name, arguments=arguments, instance=instance))

        return Tool(name, "A tool of the s&box editor.", handler, arguments={"type": "object"}, routes=True)

    async def _any_link(self, instance: str | None) -> Link:
        """Editors have much the same tools, so while a call has yet to choose, the first one's are shown."""
        try:
            return (await self._editor.reach(instance=instance)).link
        except ToolError as error:
            if error.code != "ambiguous_instance" or instance is not None:
                raise
            first = min(self._editor.instances, key=lambda instance: instance.kind != "editor")
            return (await self._editor.reach(instance=str(first.pid))).link

    def _tool(self, remote: _Remote) -> Tool:
        make = partial(Tool, PREFIX + remote.name, aliases=[remote.name], group="editor")
        # These two are never passed on: each call that they name goes through our own gates instead.
        if remote.name.lower() == "call_tool":
            return make("Call one of the s&box editor's tools by name.", self._route, arguments=RoutedCall, routes=True)
        if remote.name.lower() == "call_tools":
            description = "Call several of the s&box editor's tools in order. The first failure ends the batch."
            return make(description, self._route_all, arguments=RoutedCalls, routes=True, timeout=_BATCH_SECONDS)
        schema = dict(remote.definition.get("inputSchema") or {"type": "object"})
        if not remote.is_ozmium:
            schema["properties"] = {**(schema.get("properties") or {}), remote.instance_key: _INSTANCE_SCHEMA}
        if remote.writes_asset:
            schema = asset_writing.with_restore(schema)
        return make(
            as_text(remote.definition.get("description") or remote.name),
            partial(self._call, remote),
            arguments=schema,
            normalize=partial(as_editor_takes, schema),
            read_only=remote.grant is None,
            requires=[remote.grant] if remote.grant else (),
            keywords=f"s&box {remote.definition.get('toolset') or ''}",
        )

    async def _call(self, remote: _Remote, ctx: Context[Any], given: dict[str, Any]) -> Result:
        arguments = {key: value for key, value in given.items() if key != remote.instance_key}
        changes, host, copy = remote.grant is not None, ctx.game.host, None
        if remote.writes_asset:
            arguments = await asset_writing.editors_arguments(host, arguments)
        if isinstance(command := arguments.get("command"), str):
            note_secrets(host, command)
        if changes and policy.carries_code(arguments):
            ctx.require("unsafe", "Writing a source file or an ActionGraph")
        async with self._editor.visit(remote.name, given.get(remote.instance_key), changes=changes) as source:
            edits = changes and _kind(source.link) == "editor" and tabs.may_edit_scene(remote.name)
            try:
                await self._expect_offered(source.link, remote)
                scene, warnings = await _scene_to_edit(source, arguments) if edits else (None, [])
                if remote.writes_asset:
                    copy = await asset_writing.keep_previous(host, source.link, arguments["path"])
            except ToolError as error:
                error.executed = False
                raise with_outcome(error) from None
            reply = await source.link.call(remote.name, arguments, changes=changes)
        if remote.name == "read_console":
            return Result(hide_secret_readings(reply.text))
        if copy is not None:
            with reading_reply():
                return Result({**reply.json(), "previousKeptAs": str(copy)})
        return _as_result(reply, scene, warnings)

    async def _expect_offered(self, link: Link, remote: _Remote) -> None:
        """The grants were judged by one server's list. On another, a tool of that name may be something else."""
        kind = _kind(link)
        if kind not in self._lists or self._lists[kind][0] is not link:
            await self.refresh(link)
        theirs = self._lists[kind][1].get(remote.name)
        if theirs is None or (theirs.is_ozmium, theirs.grant) != (remote.is_ozmium, remote.grant):
            lack = f"has no tool '{remote.name}'" if theirs is None else f"means something else by '{remote.name}'"
            message = f"The server that answers now, {link}, {lack}. Search for the tool again, or pass instance."
            raise ToolError("tool_unavailable", message, cause="state", next_actions=[SEARCH], details=link.address)

    async def _route(self, ctx: Context[Any], call: RoutedCall) -> Result:
        wanted = call.name.strip().removeprefix(PREFIX)
        if not self.is_current or self._named(wanted) is None:
            await self.refresh(instance=None if call.instance is None else str(call.instance))
        if (remote := self._named(wanted)) is None:
            message = f"The editor offers no tool '{wanted[:200]}'.{did_you_mean(wanted, self._remotes)}"
            raise ToolError("tool_not_found", message, next_actions=[SEARCH], executed=False)
        choice = {} if call.instance is None else {remote.instance_key: call.instance}
        return await ctx.call(PREFIX + remote.name, choice | (call.arguments or {}))

    def _named(self, name: str) -> _Remote | None:
        """The editor ignores letter case in names."""
        remotes = self._remotes
        return remotes.get(name) or next((r for key, r in remotes.items() if key.lower() == name.lower()), None)

    async def _route_all(self, ctx: Context[Any], batch: RoutedCalls) -> Result:
        results: list[Any] = []
        media: list[Media] = []
        for call in batch.calls:
            try:
                routed = RoutedCall(name=call.name, arguments=call.arguments, instance=batch.instance)
                result = await self._route(ctx, routed)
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


def _kind(link: Link) -> str:
    return "game" if isinstance(link, CliLink) and link.instance.kind == "game" else "editor"


async def _scene_to_edit(source: LiveSource, arguments: Mapping[str, Any]) -> tuple[SceneInfo | None, list[str]]:
    return (source.info, []) if source.link.is_ozmium else await tabs.scene_to_edit(source.link, arguments)


def _as_result(reply: Reply, edited: SceneInfo | None, warnings: list[str]) -> Result:
    value: Any = reply.text if reply.texts else {"images": len(reply.media)}
    if len(reply.texts) == 1 and reply.text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(reply.text)
    if edited is None:
        return Result(value, reply.media)
    if isinstance(value, dict):
        # The tool's own fields win.
        return Result({"scene": vars(edited)} | ({"warnings": warnings} if warnings else {}) | value, reply.media)
    lines = [f"Scene: {edited.name}" + (f" ({edited.path})" if edited.path else "")]
    return Result("\n".join([reply.text, *lines, *(f"Warning: {warning}" for warning in warnings)]), reply.media)
