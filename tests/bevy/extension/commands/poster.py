"""A component, its drawable, a director and their commands."""

import io
from dataclasses import replace

from PIL import Image

from gamemcp_bevy.engine.registry import command, pictures
from gamemcp_bevy.geometry.lighting import Fog, adjusts_look
from gamemcp_bevy.geometry.mesh import make_mesh
from gamemcp_bevy.geometry.parts import Part, Surface, drawable
from gamemcp_bevy.view.shot import Shot
from gamemcp_bevy.world import Component, Entity, Singleton


class Poster(Component):
    key = "poster"

    picture: str
    about: str

    def references(self):
        return [self.about]


class Mist(Singleton):
    key = "mist"


@drawable(Poster)
def poster_parts(world, entity, poster):
    corners = [(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)]
    uvs = [(0, 1), (1, 1), (1, 0), (0, 0)]
    mesh = make_mesh(corners, [0, 1, 2, 0, 2, 3], uvs=uvs, colors=[(0, 1, 1, 1)] * 4)
    return [Part(mesh, Surface(texture=world.assets.read(poster.picture)))]


@adjusts_look
def misty(world, look):
    return replace(look, fog=Fog((0, 0, 1, 1), 0, 1)) if world.singleton(Mist) else look


class Drift:
    """Moves the cube right by a metre a second."""

    def __init__(self, engine):
        self.world, self.seconds = engine.world, 0
        engine.view.directors["drift"] = self

    def advance(self, frame, seconds, user):
        self.seconds += seconds
        cube = self.world.entities["cube"]
        frame.entities["cube"] = replace(cube, transform=cube.transform.changed(position=(self.seconds, 0, 0)))
        frame.extras["badge"] = True


@command()
def add_poster(call):
    """A yellow texture on cyan vertices, which makes green."""
    png = io.BytesIO()
    Image.new("RGB", (2, 2), "yellow").save(png, "PNG")
    with call.world.edit("add a poster") as edit:
        edit.add(Entity("poster").having(Poster(picture=call.world.assets.add(png.getvalue(), "png"), about="cube")))


@command()
def add_mist(call):
    with call.world.edit("add mist") as edit:
        edit.set(Mist())


@command()
def drift(call):
    call.engine.service(Drift)


@command(background=True)
def shoot_without_cube(call):
    other = call.world.copy()
    with other.edit("remove the cube") as edit:
        edit.delete("cube")
    return pictures(call.view.shoot(Shot(160, 120, world=other)).png())
