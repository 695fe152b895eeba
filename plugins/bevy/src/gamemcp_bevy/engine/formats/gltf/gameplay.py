"""What an export says in `extras`, for every kind of component alike. docs/bevy/gltf.md describes the format."""

from collections.abc import Iterable

from gamemcp_bevy.engine.formats.gltf.building import Builder
from gamemcp_bevy.engine.formats.gltf.container import OUR_EXTRAS, Json
from gamemcp_bevy.engine.world import Entity, World
from gamemcp_bevy.engine.world.component import Stored

VERSION = 1
NOT_EXPORTED = {"generated", "blockout"}
"""These serve only to regenerate a world."""
_IN_THE_NODES = {"mesh", "model"}
"""Too large to be written twice."""


class Extras:
    """Writes the files that components need, such as sounds, as it meets them."""

    def __init__(self, world: World, out: Builder) -> None:
        self._world, self._out = world, out
        self._assets: dict[str, None] = {}

    def of_entity(self, entity: Entity) -> Json:
        is_baked = self._world.is_shown(entity) and not _IN_THE_NODES.isdisjoint(entity.components)
        held = (value for key, value in entity.components.items() if not (is_baked and key in _IN_THE_NODES))
        fields: Json = {"components": self._encoded(held)}
        if is_baked:
            fields["baked"] = True
        if not entity.visible:
            fields["visible"] = False
        if any(entity.transform.rotation_degrees):
            fields["rotation_degrees"] = entity.transform.rotation_degrees
        return _ours(fields)

    def of_scene(self) -> Json:
        """Ask for it last."""
        singletons = self._encoded(self._world.singletons.values())
        assets = {asset: self._out.file(self._world.assets.read(asset)) for asset in self._assets}
        return _ours({"singletons": singletons, "assets": assets})

    def _encoded(self, records: Iterable[Stored]) -> Json:
        kept = sorted((record for record in records if record.key not in NOT_EXPORTED), key=lambda record: record.key)
        self._assets.update((asset, None) for record in kept for asset in record.asset_ids())
        return {record.key: record.to_json() for record in kept}


def derived() -> Json:
    """For a light or a camera, whose node only repeats a component or a singleton in glTF's terms."""
    return _ours({"derived": True})


def _ours(fields: Json) -> Json:
    return {"extras": {OUR_EXTRAS: {"version": VERSION, **fields}}}
