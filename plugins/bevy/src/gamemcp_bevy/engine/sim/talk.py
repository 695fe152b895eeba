"""The one conversation that the player can be in."""

import math

from gamemcp_bevy.engine.geometry.transforms import Triple
from gamemcp_bevy.engine.sim.overlay import Speech
from gamemcp_bevy.engine.sim.stage import Stage
from gamemcp_bevy.engine.world.components.characters import Dialogue
from gamemcp_bevy.shared.tools.characters import DialogueNode

_PARTING_METRES = 2.0
"""How far beyond its trigger_radius a conversation lasts."""
_STEPS_BETWEEN_CHECKS = 10


class Talk:
    def __init__(self, stage: Stage) -> None:
        self.partner: str | None = None
        self._stage = stage
        self._current: tuple[Dialogue, DialogueNode] | None = None

    @property
    def speech(self) -> Speech | None:
        if self._current is None or self.partner is None:
            return None
        node = self._current[1]
        return Speech(node.speaker or self.partner, node.text, tuple(choice.text for choice in node.choices))

    def begin(self, name: str, dialogue: Dialogue) -> None:
        self.end()
        self.partner = name
        self._stage.ledger.emit("dialogue_started", name)
        self._say(name, dialogue, dialogue.start_node)

    def choose(self, number: int) -> None:
        """Counted from 1. After a last line, any number ends the conversation."""
        if self._current is None or self.partner is None:
            return
        dialogue, node = self._current
        if not node.choices:
            self.end()
        elif number <= len(node.choices):
            choice = node.choices[number - 1]
            self._stage.ledger.emit("dialogue_choice", self.partner, choice.text)
            if choice.next_node_id:
                self._say(self.partner, dialogue, choice.next_node_id)
            else:
                self.end()

    def end(self) -> None:
        if self.partner is not None:
            self._stage.ledger.emit("dialogue_ended", self.partner)
        self.partner = self._current = None

    def update(self, player: Triple) -> None:
        stage = self._stage
        if self._current is None or self.partner is None or stage.ledger.steps % _STEPS_BETWEEN_CHECKS:
            return
        partner, reach = stage.world.entities.get(self.partner), self._current[0].trigger_radius + _PARTING_METRES
        if (
            not partner
            or not stage.is_on(partner)
            or math.dist(player, stage.nearest_point(partner.name, player)) > reach
        ):
            self.end()

    def _say(self, name: str, dialogue: Dialogue, node_id: str) -> None:
        node = next(node for node in dialogue.nodes if node.id == node_id)
        self._current = (dialogue, node)
        choices = {"choices": [choice.text[:80] for choice in node.choices]} if node.choices else {}
        self._stage.ledger.emit("dialogue_node", name, node.id, text=node.text[:300], **choices)
