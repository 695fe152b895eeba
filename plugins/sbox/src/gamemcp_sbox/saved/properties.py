"""The saved properties of a component."""

from collections.abc import Mapping, Sequence
from typing import Any

from gamemcp_sbox.model import MAX_DEPTH, Component


def remap(value: Any, id_maps: Sequence[Mapping[str, str]], depth: int = 0) -> Any:
    """A copy in which ids from a prefab are those of its instance."""
    if isinstance(value, str):
        for id_map in id_maps:
            value = id_map.get(value, value)
        return value
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {key: remap(item, id_maps, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [remap(item, id_maps, depth + 1) for item in value]
    return value


def own_values(data: Mapping[str, Any]) -> dict[str, Any]:
    """Less the serialiser's keys, such as `__type`."""
    return {key: value for key, value in data.items() if not key.startswith("__")}


def saved_properties(component: Component) -> dict[str, Any]:
    properties: dict[str, Any] = remap(own_values(component.data or {}), component.id_maps)
    return properties
