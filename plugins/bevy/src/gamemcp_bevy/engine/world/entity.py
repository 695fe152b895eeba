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
        return cls(**{name: value for name, value in fields.items() if value not in _DEFAULTS.get(name, ())})


IDENTITY = Transform()
_DEFAULTS = {name: (value, list(value)) for name, value in IDENTITY}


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
