"""The game's types: their short names, and their shapes as Bevy's schema gives them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from gamemcp import NextAction, ToolError, did_you_mean

Kind = Literal["component", "resource", "event", "type"]

ENTITY = "bevy_ecs::entity::Entity"
TRANSFORM = "bevy_transform::components::transform::Transform"
GLOBAL_TRANSFORM = "bevy_transform::components::global_transform::GlobalTransform"
_MODULES = re.compile(r"(?:\w+::)+")
_VECTOR = re.compile(r"glam::(|D|B|[IU](?:8|16|64)?)(?:Vec([234])A?|Quat)")
_COMPONENT_TYPES = {"": "f32", "D": "f64", "B": "bool", "I": "i32", "U": "u32"}
_NAMES = ("bevy_ecs::name::Name", "bevy_core::name::Name")
_PARENTS = ("bevy_ecs::hierarchy::ChildOf", "bevy_hierarchy::components::parent::Parent")
_CHILDREN = ("bevy_ecs::hierarchy::Children", "bevy_hierarchy::components::children::Children")
HIERARCHY = (*_PARENTS, *_CHILDREN)


@dataclass(frozen=True)
class Shape:
    """How a type is built.

    Attributes:
        kind: Bevy's Struct, Tuple, List, Array, Set, Map, Enum or Value; or our Newtype, Option, Vector, Unit, Unknown.
        fields: The types of its named or numbered parts. For an enum, the paths of its variants.
        item: The type that a collection, an option, a newtype or a vector holds.
        traits: What it reflects, such as Default. With Deserialize, its JSON need not follow its shape.
    """

    kind: str
    fields: Mapping[str, str] = field(default_factory=dict)
    item: str = ""
    traits: frozenset[str] = frozenset()


# Bevy 0.15 has no schema. These are the shapes that we need of it.
_KNOWN = {
    _PARENTS[1]: Shape("Newtype", item=ENTITY),
    _CHILDREN[1]: Shape("List", item=ENTITY),
    TRANSFORM: Shape("Struct", {"translation": "glam::Vec3", "rotation": "glam::Quat", "scale": "glam::Vec3"}),
    GLOBAL_TRANSFORM: Shape("Newtype", item="glam::Affine3A"),
}


@lru_cache(maxsize=4096)
def without_modules(path: str) -> str:
    return _MODULES.sub("", path)


class Registry:
    def __init__(self, components: Iterable[str], resources: Iterable[str], schemas: Mapping[str, Any]) -> None:
        self.schemas = dict(schemas)
        self.components = frozenset(components)
        self.resources = frozenset(resources)
        self.name = next((path for path in _NAMES if path in self.components), None)
        self.parent = next((path for path in _PARENTS if path in self.components), None)
        self.children = next((path for path in _CHILDREN if path in self.components), None)
        self._everything = self.components | self.resources | self.schemas.keys()
        self._uses = Counter(map(without_modules, self.components | self.resources))
        self._variants: dict[str, Any] = {}
        self._shapes: dict[str, Shape] = {}
        self._holds_entities: dict[str, bool] = {}
        self._found: dict[tuple[str, Kind], str] = {}

    def short(self, path: str) -> str:
        """The name that results use: the whole path only where two types share a short one."""
        short = without_modules(path)
        return path if self._uses[short] > 1 else short

    def of_kind(self, kind: Kind) -> frozenset[str]:
        if kind == "event":
            return frozenset(path for path, schema in self.schemas.items() if "Event" in schema.get("reflectTypes", ()))
        return {"component": self.components, "resource": self.resources, "type": self._everything}[kind]

    def knows(self, name: str, kind: Kind) -> bool:
        return bool(_matching(name, self.of_kind(kind)))

    def find(self, name: str, kind: Kind) -> str:
        """The whole path for a caller's name. Raises, naming the nearest, unless there is exactly one."""
        if (name, kind) not in self._found:
            matches = _matching(name, self.of_kind(kind))
            if len(matches) != 1:
                raise self._refusal(name, kind, matches)
            self._found[name, kind] = matches[0]
        return self._found[name, kind]

    def shape(self, path: str) -> Shape:
        if path not in self._shapes:
            self._shapes[path] = self._read_shape(path)
        return self._shapes[path]

    def parts(self, path: str) -> Iterator[str]:
        """The type and every type within it, each once."""
        seen, waiting = {path, ""}, [path]
        while waiting:
            yield (current := waiting.pop())
            shape = self.shape(current)
            inner = {shape.item, *shape.fields.values()} - seen
            seen |= inner
            waiting += inner

    def holds_entities(self, path: str) -> bool:
        if path not in self._holds_entities:
            self._holds_entities[path] = ENTITY in self.parts(path)
        return self._holds_entities[path]

    def _read_shape(self, path: str) -> Shape:
        if vector := _VECTOR.fullmatch(path):
            item = _COMPONENT_TYPES.get(vector[1], vector[1].lower())
            return Shape("Vector", dict.fromkeys("xyzw"[: int(vector[2] or 4)], item), item)
        schema = self.schemas.get(path) or self._variants.get(path)
        if schema is None:
            return _KNOWN.get(path, Shape("Unknown"))
        kind, traits = schema.get("kind", "Unit"), frozenset(schema.get("reflectTypes", ()))
        if path in _NAMES:
            return Shape("Newtype", item="alloc::string::String", traits=traits)
        if kind == "Enum":
            return self._enum_shape(path, schema.get("oneOf", []), traits)
        if kind == "Struct":
            properties = schema.get("properties", {})
            # Only `required` keeps the order of the source.
            names = dict.fromkeys([*schema.get("required", ()), *sorted(properties)])
            return Shape(kind, {name: _referred(properties[name]) for name in names}, traits=traits)
        if kind in ("Tuple", "TupleStruct"):
            items = [_referred(item) for item in schema.get("prefixItems", ())]
            if len(items) == 1 and not path.startswith("("):
                return Shape("Newtype", item=items[0], traits=traits)
            return Shape("Tuple", {str(place): item for place, item in enumerate(items)}, traits=traits)
        item = schema.get("valueType") or schema.get("items")
        return Shape(kind, item=_referred(item) if item else "", traits=traits)

    def _enum_shape(self, path: str, listed: list[Any], traits: frozenset[str]) -> Shape:
        variants: dict[str, Any] = {item: {} for item in listed if isinstance(item, str)}
        variants |= {item["shortPath"]: item for item in listed if not isinstance(item, str)}
        if path.startswith("core::option::Option<"):
            return Shape("Option", item=path.partition("<")[2][:-1])
        self._variants |= {f"{path}::{name}": {"kind": "Unit", **schema} for name, schema in variants.items()}
        return Shape("Enum", {name: f"{path}::{name}" for name in variants}, traits=traits)

    def _refusal(self, name: str, kind: Kind, matches: list[str]) -> ToolError:
        name = name[:200]
        if matches:
            names = [self.short(path) for path in matches]
            names = names if len(set(names)) == len(names) else matches
            message = f"'{name}' could be any of: {', '.join(names[:10])}. Give one of those."
            return ToolError("ambiguous_type", message, executed=False)
        if others := _matching(name, self._everything):
            is_a = "resource" if others[0] in self.resources else "component" if others[0] in self.components else ""
            message = f"{name} is a {is_a}: give it as '{is_a}'." if is_a else f"{name} is not reflected as a {kind}."
            if not is_a or kind == "event":
                message = f"{name} is not reflected as that. Give it #[reflect({kind.title()})] in the game's source."
        else:
            needs = "#[derive(Reflect)]" + ("" if kind == "type" else f", #[reflect({kind.title()})]")
            message = (
                f"The game shows no {kind} '{name}'.{did_you_mean(name, map(self.short, self.of_kind(kind)))} A type "
                f"of its own needs {needs} and, before Bevy 0.17 or if generic, app.register_type::<T>()."
            )
        search = NextAction("brp_types", "List the types.", {} if kind == "type" else {"kind": kind})
        return ToolError("unknown_type", message, next_actions=[search], executed=False)


def _referred(node: Mapping[str, Any]) -> str:
    return str(node["type"]["$ref"]).removeprefix("#/$defs/")


def _matching(name: str, paths: frozenset[str]) -> list[str]:
    """The paths that fit best: as written, then in any letter case, then without their type arguments."""
    if name in paths:
        return [name]
    wanted = name.replace(" ", "")
    forms = {path: (path.replace(" ", ""), without_modules(path).replace(" ", "")) for path in paths}
    for fits in (
        lambda whole, short: short == wanted or whole.endswith(f"::{wanted}"),
        lambda whole, short: wanted.lower() in (short.lower(), whole.lower()),
        lambda whole, short: short.partition("<")[0].lower() == wanted.lower(),
    ):
        if found := sorted(path for path, form in forms.items() if fits(*form)):
            return found
    return []
