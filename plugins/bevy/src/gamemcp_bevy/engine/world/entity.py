"""Entities are immutable: an edit replaces one, so `is` tells whether anything changed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar, cast

from gamemcp_bevy.engine.world.component import Component, Record
from gamemcp_bevy.shared.values import Name, Scale, Vec3

C = TypeVar("C", bound=Component)


class Transform(Record):
    """Relative to the parent. The rotation is Rx * Ry * Rz, like Bevy's `EulerRot::XYZ`."""

    position: Vec3 = (0.0, 0.0, 0.0)
    rotation_degrees: Vec3 = (0.0, 0.0, 0.0)
    scale: Scale = (1.0, 1.0, 1.0)

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "Transform":
        """Validated, and sharing the values that are at their defaults."""
        transform = cls(**{name: value for name, value in fields.items() if not _is_default(name, value)})
        # pydantic's note of which fields were given would be a quarter of its size.
        object.__setattr__(transform, "__pydantic_fields_set__", _EVERY_FIELD)
        return transform


IDENTITY = Transform()
_DEFAULTS = {name: (value, list(value)) for name, value in IDENTITY}
_EVERY_FIELD = set(_DEFAULTS)


def _is_default(name: str, value: object) -> bool:
    return value in _DEFAULTS.get(name, ()) and "-" not in repr(value)  # -0.0 is saved as it came.


@dataclass(frozen=True, slots=True)
class Entity:
    """Change the plain fields with `dataclasses.replace`."""

    name: Name
    transform: Transform = IDENTITY
    parent: str | None = None
    visible: bool = True
    components: Mapping[str, Component] = field(default_factory=dict)

    def get(self, kind: type[C]) -> C | None:
        return cast("C | None", self.components.get(kind.key))

    def having(self, *components: Component) -> Self:
        """A copy with these components added or replaced."""
        return replace(self, components={**self.components, **{c.key: c for c in components}})

    def lacking(self, *kinds: type[Component]) -> Self:
        """A copy without these components."""
        keys = {kind.key for kind in kinds}
        return replace(self, components={k: c for k, c in self.components.items() if k not in keys})

    def references(self) -> Iterator[str]:
        for component in self.components.values():
            yield from component.references()
