"""A world.ron as the contents of a world. What does not fit is left out and listed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.files import file_named, read_bytes, read_text
from gamemcp_bevy.engine.formats.gltf.importing import Imported, free_names, import_gltf
from gamemcp_bevy.engine.formats.localgpt.ron import Named, count_structs, parse_ron
from gamemcp_bevy.engine.geometry.transforms import matrix_of, triple
from gamemcp_bevy.engine.world import Component, Entity, Transform
from gamemcp_bevy.engine.world.assets import AssetStore
from gamemcp_bevy.engine.world.components.appearance import Material, Shape
from gamemcp_bevy.engine.world.components.behaviors import Behaviors, NamedBehavior
from gamemcp_bevy.engine.world.components.haze import Haze
from gamemcp_bevy.engine.world.components.sounds import Ambience, Emitter, Emitters, Layer
from gamemcp_bevy.engine.world.components.staging import Camera, Environment, Light
from gamemcp_bevy.engine.world.document import Json
from gamemcp_bevy.engine.world.step import Patch
from gamemcp_bevy.engine.world.transaction import check_entity_count

M = TypeVar("M", bound=BaseModel)

NEWEST_VERSION = 2
MAX_RON_BYTES = 64 * 1024 * 1024
_BOOKKEEPING = {"version", "meta", "next_entity_id", "id", "chunk", "creation_id"}
_FILES_BESIDE = ("npcs.ron", "history.jsonl", "layout/blockout.ron")
_ADVICE = {"avatar": "avatar (add a player with gen_spawn_player)"}
_PLANE_SIZE = {"x": 10.0, "z": 10.0}
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError)


def read_localgpt(file: Path, assets: AssetStore) -> tuple[Patch, list[str]]:
    """The contents, and what could not be carried over."""
    reader = _Reader(file.parent, assets)
    try:
        reader.read(_fields(_parse(file)))
    except _MALFORMED as error:
        raise ToolError("invalid_world", f"{file} is not a LocalGPT world: {_reason(error)}.") from error
    return reader.contents, reader.lost


class _Reader:
    def __init__(self, folder: Path, assets: AssetStore) -> None:
        self.contents = Patch()
        self.lost: list[str] = []
        self._folder = folder
        self._assets = assets
        self._names: dict[object, str] = {}
        self._taken: set[str] = set()
        self._free_name = free_names(self._taken.__contains__)
        self._ambience = Ambience()
        self._models: dict[Path, Imported] = {}

    def read(self, world: Json) -> None:
        if "meta" not in world and "entities" not in world:
            raise ValueError("it has neither meta nor entities")
        if (version := world.get("version", NEWEST_VERSION)) > NEWEST_VERSION:
            message = f"This LocalGPT world has version {version}, and this game-mcp reads up to {NEWEST_VERSION}."
            raise ToolError("newer_version", f"{message} Try upgrading game-mcp.")
        sources = list(world.pop("entities", ()))
        regions, count = dict.fromkeys(world.pop("region_files", ())), len(sources)
        for region in regions:
            with suppress(ToolError, *_MALFORMED):
                count += count_structs(read_text(file_named(self._folder, region), MAX_RON_BYTES), "entities")
        check_entity_count(count)
        for region in regions:
            with self._attempt(f"the region {region}"):
                sources += _fields(_parse(file_named(self._folder, region)))["entities"]
        check_entity_count(len(sources))
        entries = [_fields(source) for source in sources]
        names = [self._name(entry) for entry in entries]
        for name, entry in zip(names, entries, strict=True):
            self._add_entity(name, entry)
        self._break_parent_loops()
        if self._ambience.layers:
            self.contents.singletons[Ambience.key] = self._ambience
        if camera := world.pop("camera", None):
            with self._attempt("camera"):
                self.contents.singletons[Camera.key] = self._build(Camera, _fields(camera), "camera")
        if environment := world.pop("environment", None):
            with self._attempt("environment"):
                self._set_environment(_fields(environment))
        self.lost += [_ADVICE.get(key, key) for key, value in world.items() if value and key not in _BOOKKEEPING]
        self.lost += [name for name in _FILES_BESIDE if (self._folder / name).exists()]

    @contextmanager
    def _attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except (ToolError, *_MALFORMED) as error:
            if isinstance(error, ToolError) and error.code == "journal_failed":
                raise
            self.lost.append(f"{what}: {_reason(error)}")

    def _build(self, kind: type[M], fields: Json, place: str) -> M:
        self.lost += [f"{place}.{key}" for key in fields if key not in kind.model_fields]
        return kind(**{key: value for key, value in fields.items() if key in kind.model_fields})

    def _name(self, entry: Json) -> str:
        given = str(_inner(entry.pop("name")))
        name = self._reserve(given or "entity")
        if name != given:
            self.lost.append(f"the name {given[:200]!r}, which is now {name!r}")
        self._names[_inner(entry.get("id"))] = name
        self._names.setdefault(given, name)
        return name

    def _reserve(self, wanted: str) -> str:
        name = self._free_name(wanted)
        self._taken.add(name)
        return name

    def _resolve(self, reference: object) -> str:
        if (key := _inner(reference)) not in self._names:
            raise ValueError(f"there is no entity {key!r}")
        return self._names[key]

    def _add_entity(self, name: str, entry: Json) -> None:
        placement = _fields(entry.pop("transform", {}))
        entity = Entity(name, visible=bool(placement.pop("visible", True)))
        if "scale" in placement and not all(placement["scale"]):
            placement["scale"] = [factor or 1e-4 for factor in placement["scale"]]
        with self._attempt(f"{name}.transform"):
            entity = replace(entity, transform=self._build(Transform, placement, f"{name}.transform"))
        for key, value in entry.items():
            with self._attempt(f"{name}.{key}"):
                if key == "parent":
                    entity = replace(entity, parent=self._resolve(value))
                elif key not in _BOOKKEEPING and (component := self._component(entity, key, value)):
                    entity = entity.having(component)
        self.contents.entities[name] = entity

    def _break_parent_loops(self) -> None:
        """Of the links in a loop, the last in the file closes it."""
        entities = self.contents.entities
        order = {name: number for number, name in enumerate(entities)}
        settled: set[str] = set()
        for start in order:
            chain: dict[str, None] = {}
            name: str | None = start
            while name is not None and name not in settled and name not in chain and (entity := entities[name]):
                chain[name], name = None, entity.parent
            if name in chain and name is not None:
                last = max(list(chain)[list(chain).index(name) :], key=order.__getitem__)
                if closing := entities[last]:
                    entities[last] = replace(closing, parent=None)
                    self.lost.append(f"{last}.parent ({closing.parent!r}, which would make it its own ancestor)")
            settled.update(chain)

    def _component(self, entity: Entity, key: str, value: Any) -> Component | None:
        match key:
            case "shape":
                size = _tagged(value)
                kind = size.pop("type")
                size = _PLANE_SIZE | size if kind == "plane" else size
                return Shape(kind=kind, dimensions=size, origin="base" if kind == "pyramid" else "center")
            case "material":
                return self._build(Material, _material(_fields(value)), f"{entity.name}.material")
            case "light":
                return self._build(Light, _light(_fields(value), entity.transform), f"{entity.name}.light")
            case "behaviors":
                return self._behaviors(entity.name, value)
            case "audio":
                return self._audio(entity.name, _fields(value))
            case "mesh_asset":
                return self._model(entity.name, _fields(value))
        raise ValueError("game-mcp has no such component")

    def _behaviors(self, name: str, sources: list[Any]) -> Behaviors | None:
        items = []
        for index, source in enumerate(sources):
            with self._attempt(f"{name}.behaviors[{index}]"):
                fields = _tagged(source)
                fields |= {key: self._resolve(fields[key]) for key in ("center", "target") if key in fields}
                items.append(NamedBehavior.model_validate({"id": f"{fields['type']}_{index + 1}", "behavior": fields}))
        return Behaviors(items=tuple(items)) if items else None

    def _audio(self, name: str, audio: Json) -> Emitters | None:
        sound = _tagged(audio["source"])
        if sound["type"] in ("abc", "file"):
            raise ValueError("music and sound files are not read from a world.ron; add a file with gen_audio_emitter")
        if (rolloff := audio.get("rolloff", "inverse_square")) != "inverse_square":
            self.lost.append(f"{name}.audio.rolloff ({rolloff})")
        fields = {"name": name, "sound": sound, "volume": audio.get("volume", 1)}
        if sound["type"] in ("wind", "rain", "forest", "ocean", "cave", "stream", "silence"):
            self._ambience = self._ambience.changed(layers=(*self._ambience.layers, Layer.model_validate(fields)))
            if "radius" in audio:
                self.lost.append(f"{name}.audio.radius (it is heard everywhere)")
            return None
        if sound["type"] == "wind_emitter":
            sound["type"] = "wind"
        return Emitters(items=(Emitter.model_validate(fields | {"radius": audio.get("radius", 10)}),))

    def _model(self, name: str, reference: Json) -> Component | None:
        file = file_named(self._folder, reference["path"])
        if file not in self._models:
            self._models[file] = import_gltf(read_bytes(file), self._assets, folder=file.parent)
            self.lost += [f"{reference['path']}: {what}" for what in self._models[file].lost]
        if "node" in reference:
            self.lost.append(f"{name}.mesh_asset.node (the whole model is shown)")
        for child in self._models[file].children:
            own = self._reserve(f"{name}_{child.name}")
            self.contents.entities[own] = replace(child, name=own, parent=name)
        return self._models[file].whole

    def _set_environment(self, fields: Json) -> None:
        density, color = fields.pop("fog_density", 0), fields.pop("fog_color", fields.get("background_color"))
        if "ambient_intensity" in fields:
            fields["ambient_light"] = min(fields.pop("ambient_intensity"), 1)
        self.contents.singletons[Environment.key] = self._build(Environment, fields, "environment")
        if density:
            with self._attempt("environment.fog_density"):
                self.contents.singletons[Haze.key] = Haze(density=density, color=color or (1, 1, 1))


def _parse(file: Path) -> Any:
    text = read_text(file, MAX_RON_BYTES)
    check_entity_count(count_structs(text, "entities"))
    try:
        return parse_ron(text)
    except ValueError as error:
        raise ToolError("invalid_world", f"{file} is not valid RON: {error}.") from error


def _fields(struct: object) -> Json:
    """A struct's fields, whether or not its name is written, without those that are None."""
    fields = struct.value if isinstance(struct, Named) else struct
    if not isinstance(fields, dict) and fields != []:
        raise ValueError("a struct with named fields is expected")
    return {key: value for key, value in dict(fields).items() if value is not None}


def _inner(newtype: object) -> object:
    """What `(1)`, `EntityId(1)` and `1` all hold."""
    value = newtype.value if isinstance(newtype, Named) else newtype
    return _inner(value[0]) if isinstance(value, list) else value


def _tagged(variant: Named | str) -> Json:
    """`LookAt(target: x)` as tools take it: {"type": "look_at", "target": x}."""
    name, fields = (variant, {}) if isinstance(variant, str) else (variant.name, _fields(variant))
    return {**fields, "type": re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()}


def _material(fields: Json) -> Json:
    if isinstance(mode := fields.get("alpha_mode"), Named):
        fields["alpha_mode"] = f"{mode.name}:{_inner(mode)}"
    if "color" in fields:
        fields["color"] = [min(channel, 1) for channel in fields["color"]]
    return fields


def _light(fields: Json, transform: Transform) -> Json:
    """There a direction is the world's, and here it turns with its entity."""
    if "direction" not in fields:
        return fields | {"direction": (0, 0, -1)}
    turned_back = matrix_of(Transform(rotation_degrees=transform.rotation_degrees))[:3, :3].T
    return fields | {"direction": triple(np.round(turned_back @ triple(fields["direction"]), 6))}


def _reason(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors(include_url=False, include_input=False)[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg'].removeprefix('Value error, ')}".removeprefix(": ")
    if isinstance(error, ToolError | ValueError):
        return str(error).removesuffix(".")
    return f"the field {error} is missing" if isinstance(error, KeyError) else "a value is of the wrong kind"
