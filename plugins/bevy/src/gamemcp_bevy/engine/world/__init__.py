"""The document: entities, components, transactions, undo and the journal."""

from gamemcp_bevy.engine.world.component import Component, Singleton
from gamemcp_bevy.engine.world.entity import Entity, Transform
from gamemcp_bevy.engine.world.transaction import Transaction
from gamemcp_bevy.engine.world.world import World
from gamemcp_bevy.shared.discovery import import_modules

__all__ = ["Component", "Entity", "Singleton", "Transaction", "Transform", "World"]

import_modules("gamemcp_bevy.engine.world.components")
