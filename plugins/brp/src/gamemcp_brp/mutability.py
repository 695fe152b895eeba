"""Whether a component may be changed in place. Asking the game to do that to an immutable one makes it panic.

Only Bevy 0.19 says which are. Before that, we know the engine's own, and read the project's source for the game's.
"""

import re
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from gamemcp_brp.manifests import rust_files
from gamemcp_brp.world import World

# Those crates of Bevy 0.16 to 0.18 whose components are all mutable, but for the few named below.
_ENGINE_CRATES = re.compile(
    "bevy_(a11y|animation|anti_alias|audio|camera|core_pipeline|ecs|gizmos|gltf|input|light|mesh|pbr|picking"
    "|post_process|render|scene|sprite|sprite_render|state|text|transform|ui|ui_render|window|winit)"
)
_IMMUTABLE = {"ChildOf", "Hovered", "DirectlyHovered", "TilemapChunk"}
_COMMENT = re.compile(r"//[^\n]*")


class Mutability:
    """`declares_mutable` is given a crate's name and a type's, and looks at the project's source."""

    def __init__(self, world: World, declares_mutable: Callable[[str, str], Awaitable[bool]]) -> None:
        self.world = world
        self._declares_mutable = declares_mutable
        self._known: dict[str, bool] = {}

    async def is_known_mutable(self, component: str) -> bool:
        if component not in self._known:
            if (verdict := await self._judge(component)) is None:
                return False
            self._known[component] = verdict
        return self._known[component]

    async def _judge(self, component: str) -> bool | None:
        world = self.world
        if not world.dialect.has("world.mutate_components"):
            return False
        modules = component.partition("<")[0].split("::")
        crate, name = modules[0], modules[-1]
        if world.dialect.minor >= 19:
            schema = world.registry.schemas.get(component, {})
            if "componentInfo" not in schema:  # It is missing until the game first uses the type.
                schema = (await world.call("registry.schema", {"with_crates": [crate]})).get(component, {})
            return bool(schema["componentInfo"]["mutable"]) if "componentInfo" in schema else None
        if _ENGINE_CRATES.fullmatch(crate):
            return name not in _IMMUTABLE
        return await self._declares_mutable(crate, name)


def declared_mutable(folders: Iterable[Path], name: str) -> bool:
    """Whether every type of that name in the folders' Rust files derives Component and is plainly mutable."""
    declaration = re.compile(rf"\b(?:struct|enum)\s+{re.escape(name)}\b")
    verdicts = []
    for file in (file for folder in folders for file in rust_files(folder)):
        if name in (source := file.read_text(encoding="utf-8", errors="replace")):
            source = _COMMENT.sub("", source)
            for found in declaration.finditer(source):
                # Its attributes reach back to the end of the item before it.
                attributes = re.split(r"[;}]\s*\n", source[max(0, found.start() - 4000) : found.start()])[-1]
                derived = re.search(r"derive\([^)]*\bComponent\b", attributes)
                verdicts.append(bool(derived) and not re.search(r"\b(immutable|relationship)\b", attributes))
    return bool(verdicts) and all(verdicts)
