"""What the commands that make a world playable share."""

from collections.abc import Iterable, Mapping, Set
from typing import Any, TypeVar

from pydantic import BaseModel

from gamemcp import ToolError
from gamemcp_bevy.engine.audio.recordings import names_a_file
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.engine.formats.gltf.importing import free_names
from gamemcp_bevy.engine.geometry.ground import terrain_at
from gamemcp_bevy.engine.geometry.rays import surface_at
from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.media import with_sound_files
from gamemcp_bevy.engine.registry import Json
from gamemcp_bevy.engine.sim.session import Session
from gamemcp_bevy.engine.world import Component, Entity, Transform, World
from gamemcp_bevy.shared.values.play import MAX_PER_ENTITY

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

_BURIED_METRES = 0.01


def _new_session(engine: Engine) -> Session:
    return Session(engine.world, engine.open_next_world)


def session_of(engine: Engine) -> Session:
    """The live world's play, which from now on answers to the window's keys."""
    session = engine.view.directors["play"] = engine.service(_new_session)
    return session


def built(kind: type[M], args: BaseModel, **more: Any) -> M:
    """A model made of the arguments that it has fields for."""
    return kind(**{name: value for name, value in args if name in kind.model_fields} | more)


def attach(call: Call, name: str, component: Component, *notes: str | None, sounds: Iterable[str | None] = ()) -> Json:
    """Put a component on an existing entity, as one undo step. `sounds` are those that it plays."""
    with call.world.edit(f"set the {component.key} of {name}") as edit:
        edit.put(with_sound_files(call, edit, edit.entity(name).having(component), _files_among(sounds)))
    return outcome(name, component, *notes)


def create(
    call: Call,
    name: str,
    transform: Transform,
    *components: Component,
    notes: Iterable[str | None] = (),
    sounds: Iterable[str | None] = (),
) -> Json:
    with call.world.edit(f"add {name}") as edit:
        edit.add(with_sound_files(call, edit, Entity(name, transform).having(*components), _files_among(sounds)))
    return outcome(name, components[0], *notes)


def _files_among(sounds: Iterable[str | None]) -> list[str]:
    return [sound for sound in sounds if sound and names_a_file(sound)]


def outcome(name: str, component: Component, *notes: str | None) -> Json:
    return {"name": name, component.key: component.summary(), **noted(*notes)}


def noted(*notes: str | None) -> Json:
    return {"notes": given} if (given := [note for note in notes if note]) else {}


def free_name(world: World, wanted: str) -> str:
    return free_names(world.entities.__contains__)(wanted)


def extended(items: Iterable[T], item: T, what: str) -> tuple[T, ...]:
    """With one more at the end, unless it is there already: a call that is repeated adds nothing."""
    return at_most(MAX_PER_ENTITY, dict.fromkeys([*items, item]), what)


def at_most(limit: int, items: Iterable[T], what: str) -> tuple[T, ...]:
    """What one entity is to hold."""
    if len(result := tuple(items)) > limit:
        raise ToolError("too_many", f"An entity can have {limit} {what}. Put more on another entity.")
    return result


def refuse_unused(args: BaseModel, users: Mapping[str, Set[str]], *kinds: str) -> None:
    """Refuse arguments that only other kinds use, unless they have their defaults. `users` has the kinds for each."""
    fields = type(args).model_fields
    given = (name for name in users if getattr(args, name) != fields[name].default)
    if names := [name for name in given if users[name].isdisjoint(kinds)]:
        uses = "; ".join(f"{name} is for {', '.join(sorted(users[name]))}" for name in names)
        raise ToolError(
            "invalid_argument",
            f"{' with '.join(kinds)} makes no use of {', '.join(names)}. Leave that out, or choose otherwise: {uses}.",
            details={"unused": names},
        )


def burying_height(world: World, position: Triple) -> float | None:
    """The height of the terrain over a point, unless the point is in the open or has a floor, as in a cellar."""
    x, y, z = position
    height = float(terrain_at(world, (x, z)).height[0])
    is_buried = height > y + _BURIED_METRES and surface_at(world, [(x, z)], [y + _BURIED_METRES]).owner[0] is None
    return round(height, 3) if is_buried else None


def buried(world: World, position: Triple) -> str | None:
    """A note for something that cannot be seen or reached where it was put."""
    height = burying_height(world, position)
    return None if height is None else f"It is under the terrain, which is at {height:g} there. Raise its position."
