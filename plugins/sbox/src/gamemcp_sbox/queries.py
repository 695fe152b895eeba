"""The query engine: each scene tool's answer, from any source."""

from collections.abc import Awaitable, Sequence
from functools import partial
from typing import Any

from gamemcp import Host, ToolError
from gamemcp_sbox import reports, selection
from gamemcp_sbox.model import Fact, Node, Scene, Source, descend
from gamemcp_sbox.reports import Json
from gamemcp_sbox.transforms import Vector

_FACTS: dict[Fact, str] = {
    "prefabs": "which objects are prefab instances",
    "isNetworkRoot": "which objects are network roots",
}


class Query:
    """One call's view of one scene."""

    def __init__(self, host: Host[Any], source: Source, scene: Scene) -> None:
        self._in_thread = host.in_thread
        self._source = source
        self._scene = scene

    async def summary(self) -> Json:
        completed = await self._if_affordable(self._source.complete(self._scene.nodes))
        counts = await self._in_thread(partial(reports.summary, self._source, self._scene, completed=completed))
        return self._answer(counts)

    async def hierarchy(self, root_id: str | None, *, root_only: bool, include_disabled: bool) -> str:
        walk = partial(selection.shown, self._scene, root_id, root_only=root_only, include_disabled=include_disabled)
        nodes = await self._in_thread(walk)
        await self._if_affordable(self._source.complete_tags(nodes))
        lines = await self._in_thread(partial(reports.hierarchy_lines, nodes, count_children=root_only))
        return "\n".join(self._source.provenance_lines(self._scene.info) + lines)

    async def matching(
        self,
        *,
        name: str | None = None,
        component: str | None = None,
        path: str | None = None,
        enabled_only: bool = False,
        tag: str | None = None,
        network_root: bool | None = None,
        prefab_instance: bool | None = None,
    ) -> list[Node]:
        """The cheap filters go first, since some sources must be asked about each object that is left."""
        if network_root is not None:
            self._need("isNetworkRoot")
        if prefab_instance is not None:
            self._need("prefabs")
        nodes = await self._in_thread(
            partial(
                selection.by_outline, self._scene, name=name, component=component, path=path, enabled_only=enabled_only
            )
        )
        if tag:
            await self._source.complete_tags(nodes)
            nodes = selection.with_tag(nodes, tag)
        if network_root is not None:
            await self._source.complete(nodes)
            nodes = [node for node in nodes if node.network_root is network_root]
        if prefab_instance is not None:
            await self._source.complete(nodes)
            nodes = [node for node in nodes if (node.prefab is not None) is prefab_instance]
        return nodes

    async def listing(
        self,
        nodes: Sequence[Node],
        limit: int,
        what: str = "matching object(s)",
        order: str | None = None,
        origin: Vector | None = None,
    ) -> Json:
        if order == "distance":
            await self._source.complete(nodes)
        page = await self._in_thread(selection.first, nodes, selection.clamp_results(limit), order, origin)
        await self._source.complete(page)
        text = f"Found {len(nodes)} {what} among {len(self._scene.nodes)}."
        if len(page) < len(nodes):
            text += f" Showing {len(page)}: narrow the search or raise maxResults (up to {selection.MAX_RESULTS})."
        rows = [reports.row(self._source, self._scene, node, origin) for node in page]
        return self._answer({"summary": text, "total": len(nodes), "results": rows})

    async def nearby(self, nodes: Sequence[Node], origin: Vector, radius: float, limit: int) -> Json:
        await self._source.complete(nodes)
        near, unplaced = await self._in_thread(selection.within, nodes, origin, radius)
        if unplaced:
            self._source.warnings.append(f"{unplaced} object(s) with no known position were left out.")
        what = f"object(s) within {radius:g} of ({', '.join(f'{value:g}' for value in origin)})"
        return await self.listing(near, limit, what, "distance", origin)

    async def instances(self, prefab_path: str | None, enabled_only: bool, limit: int) -> Json:
        nodes = await self.matching(enabled_only=enabled_only, prefab_instance=True)
        if prefab_path:
            wanted = prefab_path.replace("\\", "/").casefold()
            nodes = [node for node in nodes if wanted in (node.prefab or "").casefold()]
            return await self.listing(nodes, limit, f"instance(s) of '{prefab_path[:200]}'")
        breakdown = reports.prefab_breakdown(nodes)
        shown = breakdown[: selection.clamp_results(limit)]
        text = f"{len(breakdown)} prefab(s) with {len(nodes)} instance(s) in all."
        if len(shown) < len(breakdown):
            text += f" Showing the {len(shown)} most used."
        return self._answer({"summary": text, "breakdown": shown})

    async def details(self, object_id: str | None, name: str | None, recursive: bool) -> Json:
        matches = await self._in_thread(selection.identified, self._scene, object_id, name)
        node = matches[0]
        await self._source.complete(list(descend([node])) if recursive else [node])
        described = await self._in_thread(reports.details, self._source, self._scene, node, recursive)
        return self._answer(reports.other_matches(self._scene, matches, node) | described)

    async def properties(self, object_id: str | None, name: str | None, type_name: str) -> Json:
        matches = await self._in_thread(selection.identified, self._scene, object_id, name)
        node = next((match for match in matches if selection.components_matching(match, type_name)), None)
        if node is None:
            present = ", ".join(component.type for component in matches[0].components) or "none"
            raise ToolError(
                "component_not_found",
                f"'{self._scene.path_of(matches[0])}' has no component like '{type_name[:200]}'. It has: {present}.",
                details=reports.other_matches(self._scene, matches, matches[0]),
            )
        component, *others = selection.components_matching(node, type_name)
        values = await self._source.properties(node, component)
        fields = {
            "gameObjectId": reports.identity(node)["id"],
            "gameObjectName": node.name,
            "componentType": component.type,
            "enabled": component.enabled,
            **reports.other_matches(self._scene, matches, node),
            **({"otherComponents": [other.type for other in others]} if others else {}),
        }
        return self._answer(fields | values)

    def _answer(self, fields: Json) -> Json:
        # First, so that it shows in the preview of a result that is too long.
        return self._source.provenance(self._scene.info) | fields

    def _need(self, fact: Fact) -> None:
        if fact not in self._source.unknown:
            return
        if self._source.name == "file":
            message = (
                f"A saved file cannot tell {_FACTS[fact]}. Drop that filter, or leave out scene to ask the editor."
            )
        else:
            message = (
                f"The editor's stock server cannot tell {_FACTS[fact]}. Ask the user to install the editor library "
                "with: gamemcp setup sbox"
            )
        raise ToolError("unknown_to_source", message, cause="config", details=self._source.provenance(self._scene.info))

    async def _if_affordable(self, completion: Awaitable[None]) -> bool:
        try:
            await completion
        except ToolError as error:
            if error.code != "scene_too_large":
                raise
            self._source.warnings.append(f"Only the outline of the scene was read. {error.message}")
            return False
        return True
