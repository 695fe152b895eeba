"""The document: entities, components, transactions, undo and the journal."""

from gamemcp_bevy.discovery import import_modules
from gamemcp_bevy.world.component import Component, Singleton
from gamemcp_bevy.world.entity import Entity, Transform
from gamemcp_bevy.world.transaction import Transaction
from gamemcp_bevy.world.world import World

__all__ = ["Component", "Entity", "Singleton", "Transaction", "Transform", "World"]

import_modules("gamemcp_bevy.world.components")
