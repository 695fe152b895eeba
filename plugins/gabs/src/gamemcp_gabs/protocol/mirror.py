"""A game's tools, as tools of the server."""

import difflib
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from gamemcp import Context, Game, NextAction, Result, Tool, ToolError, did_you_mean
from gamemcp_gabp._wire import TOOL_NAME
from gamemcp_gabs.config.model import Config
from gamemcp_gabs.protocol import descriptors
from gamemcp_gabs.protocol.bridge import GabpBridge
from gamemcp_gabs.protocol.connection import as_object

# Takes the parameters of `tools/call`.
CallTool = Callable[[dict[str, Any]], Awaitable[Result]]

CALL_SECONDS = 30
MAX_TOOLS = 5000


class Mirror:
    """The tools stay through a disconnect or a crash, so that a call says what happened and not that it is unknown."""

    def __init__(self, game: Game, bridge: GabpBridge, config: Callable[[], Config], call_tool: CallTool) -> None:
        self.tools: list[Tool] = []
        self._game = game
        self._bridge = bridge
        self._config = config
        self._call_tool = call_tool
        self._made_from: object = None
        self._sends_parameters = False

    async def refresh(self) -> None:
        listed = as_object(await self._bridge.request("tools/list")).get("tools")
        game, config = self._game, self._config()
        if (inputs := (listed, config.longest_tool_name, config.names_originals)) == self._made_from:
            return
        entries = map(as_object, listed if isinstance(listed, list) else [])
        by_name = {entry["name"]: entry for entry in entries if isinstance(entry.get("name"), str) and entry["name"]}
        if len(by_name) > MAX_TOOLS:
            game.events.emit("error", f"The game lists {len(by_name)} tools. The first {MAX_TOOLS} are served.")
        self._sends_parameters = any(map(descriptors.may_read_parameters, by_name.values()))
        tools: dict[str, Tool] = {}
        for gabp_name, descriptor in list(by_name.items())[:MAX_TOOLS]:
            name = descriptors.mirrored_name(game.id, gabp_name, config.longest_tool_name, tools)
            tools[name] = self._tool(name, descriptor)
        self._publish(list(tools.values()), inputs)

    def clear(self) -> None:
        if self.tools:
            self._publish([], None)

    def find(self, name: str) -> Tool | None:
        """A listed tool, or else one that sends a slash or dotted name as it is: a bridge need not list every tool."""
        if listed := next((tool for tool in self.tools if name in (tool.name, *tool.aliases)), None):
            return listed
        game_id = self._game.id
        bare = name[len(game_id) + 1 :] if name.startswith((f"{game_id}/", f"{game_id}.")) else name
        spellings = (text.replace(".", "/") for text in (bare, name))
        if (gabp_name := next(filter(TOOL_NAME.fullmatch, spellings), None)) is None:
            return None
        description = f"{game_id} does not list {gabp_name}; a call is sent to it unchecked.{self._hint(gabp_name)}"
        mirrored = descriptors.mirrored_name(game_id, gabp_name, self._config().longest_tool_name)
        return self._tool(mirrored, {"name": gabp_name, "description": description})

    def _publish(self, tools: list[Tool], made_from: object) -> None:
        self.tools, self._made_from = tools, made_from
        self._game.set_live_tools(tools)

    def _hint(self, gabp_name: str) -> str:
        return did_you_mean(gabp_name, [tool.details["gabpName"] for tool in self.tools])

    def _tool(self, name: str, descriptor: Mapping[str, Any]) -> Tool:
        game_id = self._game.id
        gabp_name = descriptor["name"]
        local_name = gabp_name.replace("/", ".")
        original = f"{game_id}.{local_name}"
        tags = [str(tag) for tag in descriptor["tags"]] if isinstance(descriptor.get("tags"), list) else []
        description = str(descriptor.get("description") or descriptor.get("title") or gabp_name)
        if descriptor.get("deprecated") is True:
            description += "\nDeprecated."
        if self._config().names_originals and name != f"{game_id}_{local_name.replace('.', '_')}":
            description += f" (Original: {original})"

        async def call(_ctx: Context[Any], arguments: dict[str, Any]) -> Result:
            params = {"name": gabp_name, "arguments": arguments}
            params |= {"parameters": arguments} if self._sends_parameters else {}
            try:
                return await self._call_tool(params)
            except ToolError as error:
                if error.code == "tool_not_found":
                    self._suggest_others(error, gabp_name)
                raise

        return Tool(
            name,
            description,
            call,
            arguments=descriptors.input_schema(descriptor),
            keep_name=True,
            aliases=descriptors.aliases(game_id, gabp_name),
            read_only="read-only" in map(str.lower, tags),
            tags=tags,
            keywords=" ".join([str(descriptor.get("title") or ""), *tags]),
            timeout=CALL_SECONDS,
            asked_wait=descriptors.asked_wait,
            details={"gabpName": gabp_name, "localName": local_name, "originalName": original},
            output_schema=as_object(descriptor.get("outputSchema")),
        )

    def _suggest_others(self, error: ToolError, gabp_name: str) -> None:
        others = {tool.details["gabpName"]: tool.name for tool in self.tools if tool.details["gabpName"] != gabp_name}
        error.details |= {"requested": gabp_name, "candidates": _closest(gabp_name, others)}
        search = {"gameId": self._game.id, "query": gabp_name}
        error.next_actions = [NextAction("games_tool_names", "Search the game's tools.", search)]


def _closest(gabp_name: str, mirrored: Mapping[str, str]) -> list[str]:
    return [mirrored[name] for name in difflib.get_close_matches(gabp_name[:100], mirrored, n=5, cutoff=0.4)]
