"""The one definition of each in-game tool. The host declares its tools from it, and set-up writes it into the addon."""

from gamemcp_gmod.definitions import code, debugging, entities, players, view, world
from gamemcp_gmod.definitions.model import REALMS, SUFFIXES, Definition, Realm

__all__ = ["DEFINITIONS", "REALMS", "SUFFIXES", "Definition", "Realm"]

DEFINITIONS: tuple[Definition, ...] = tuple(
    definition for family in (code, entities, players, world, debugging, view) for definition in family.DEFINITIONS
)
