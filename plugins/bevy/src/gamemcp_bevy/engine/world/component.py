"""The two kinds of typed data in a world: components of an entity, and world-wide singletons."""

from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from typing import Any, ClassVar, Self, cast

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json, to_json


class Record(BaseModel):
    """Immutable, validated data. Also the base for values nested in a component."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def changed(self, **fields: Any) -> Self:
        """A validated copy with some fields replaced."""
        return type(self)(**{**dict(self), **fields})

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)


class Stored(Record):
    """A record that is saved under its `key`. The key and field names are a stored format."""

    key: ClassVar[str]
    registry: ClassVar[dict[str, Any]]
    is_small: ClassVar[bool] = False

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "key" in vars(cls) and cls.registry.setdefault(cls.key, cls) is not cls:
            raise TypeError(f"{cls.__name__} reuses the key {cls.key!r}")

    @classmethod
    def shared(cls, fields: Mapping[str, Any]) -> Self:
        """Validated. Small records that were given alike are one object: a large world has few different ones."""
        return cast("Self", _shared(cls, to_json(fields))) if cls.is_small else cls.model_validate(fields)

    def summary(self) -> dict[str, Any]:
        """What gen_entity_info and gen_scene_info show. Override it where the data is bulky."""
        return self.to_json()

    def references(self) -> Iterable[str]:
        """Names of the entities this refers to. An edit is refused unless they all exist."""
        return ()

    def without(self, deleted: Set[str]) -> Self | None:
        """What is left once entities it refers to are deleted; None removes it."""
        return None

    def asset_ids(self) -> Iterable[str]:
        """The files in `World.assets` that this needs."""
        return ()


class Component(Stored):
    """Data on an entity, at most one per key."""

    registry: ClassVar[dict[str, type["Component"]]] = {}


class Singleton(Stored):
    """Data on the world as a whole, at most one per key."""

    registry: ClassVar[dict[str, type["Singleton"]]] = {}


@lru_cache(maxsize=8192)
def _shared(kind: type[Stored], fields: bytes) -> Stored:
    return kind.model_validate(from_json(fields))
