"""Runs a script against a simulation, as fast as it can, and reports what happened."""

import math
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gamemcp import ToolError
from gamemcp_bevy.engine.geometry.transforms import Triple, degrees_of
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.controls import control
from gamemcp_bevy.engine.sim.destination import Destination
from gamemcp_bevy.engine.sim.failure import StepFailedError
from gamemcp_bevy.engine.sim.frame import Input
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.pilot import Pilot
from gamemcp_bevy.engine.sim.planning.planner import Planner
from gamemcp_bevy.engine.sim.shapes import pose_of
from gamemcp_bevy.engine.sim.simulation import Simulation
from gamemcp_bevy.engine.world import Entity
from gamemcp_bevy.shared.tools.play import MAX_SECONDS, Step
from gamemcp_bevy.shared.values.conditions import parse_condition

Json = dict[str, Any]
_DEFAULT_SECONDS = {"walk_to": 120.0, "jump": 15.0, "wait_until": 60.0}
_WAITS = ("wait", "wait_until")
_NEAR_THE_PLAYER, _AT_A_POSITION = 2.0, 0.5
_MOST_FALLS_LISTED = 20


class Playtest:
    """Attributes:
    play: The simulation, which a restart or another world replaces.
    """

    def __init__(
        self,
        play: Simulation,
        *,
        watched: Sequence[str] = (),
        photograph: Callable[[Simulation, str], None] = lambda play, angle: None,
        stop_if_cancelled: Callable[[], None] = lambda: None,
    ) -> None:
        self.play = play
        self.planner = Planner(play)
        self._watched = watched
        self._photograph = photograph
        self._stop_if_cancelled = stop_if_cancelled
        self._earlier_falls: list[tuple[float, Triple]] = []

    def run(self, steps: Sequence[Step], *, keep_going: bool = False) -> Json:
        outcomes, failures = [], []
        for index, step in enumerate(steps):
            if self.play.ledger.ending and step.action != "screenshot":
                continue
            outcome: Json = {"step": index, "action": step.action, "ok": True}
            try:
                self.perform(step)
            except StepFailedError as failure:
                outcome["ok"] = False
                failures.append({"step": index, **self._where(), **failure.facts})
            outcomes.append(outcome | self._where() | self._sightings())
            if failures and not keep_going:
                break
        play = self.play
        falls = [*self._earlier_falls, *(play.avatar.falls if play.avatar else [])][:_MOST_FALLS_LISTED]
        return {
            "completed": not failures,
            "failures": failures,
            **play.report(),
            **({"steps_not_played": left} if play.ledger.ending and (left := len(steps) - len(outcomes)) else {}),
            "falls": [{"time": round(time, 2), "from": vectors.rounded(point)} for time, point in falls],
            "steps": outcomes,
            "timeline": list(play.ledger.timeline),
            "earlier_events_dropped": play.ledger.listed - len(play.ledger.timeline),
        }

    def perform(self, step: Step) -> None:
        """Raises StepFailedError. A step also ends when the game does, or goes on to another world."""
        if step.action == "screenshot":
            self._photograph(self.play, step.camera_angle or "current")
            return
        play, avatar = self.play, self.play.avatar
        limit = step.seconds or _DEFAULT_SECONDS.get(step.action, math.inf)
        started, deaths = play.ledger.seconds, avatar.deaths if avatar else 0
        falls = len(avatar.falls) if avatar else 0
        entity = play.stage.world.entities.get(step.entity or "")
        if step.entity and entity is None:
            raise StepFailedError("gone", f"There is no {step.entity!r} in this world.")
        pilot = Pilot(self.planner, avatar, Destination(play, avatar, entity, step.position)) if avatar else None
        try:
            for _ in self._moves(step, pilot, entity):
                if step.action in _DEFAULT_SECONDS and play.ledger.seconds - started >= limit:
                    raise StepFailedError("out_of_time", f"It was not done after {limit:g} s. Give it more seconds.")
                self._tick()
                if (ending := play.ledger.ending) and ending.outcome == "lost":
                    raise StepFailedError("lost", f"The game was lost through {ending.source!r}. {ending.text}".strip())
                has_restarted = self.play is not play and self.play.level is play.level
                if (
                    has_restarted
                    and step.action in ("walk_to", "jump")
                    and not play.ledger.count("restarted", step.entity or "")
                ):
                    raise StepFailedError("died", "The game restarted on the way.")
                if ending or (self.play is not play and step.action not in _WAITS):
                    return
                if avatar and step.action not in _WAITS:
                    self._check_on(avatar, falls, deaths)
        except StepFailedError as failure:
            if pilot and (findings := pilot.findings) and failure.facts["problem"] != "out_of_time":
                reason = f"{failure.facts['reason']} {findings['reason']}".strip()
                failure.facts |= findings | {"reason": reason}
            raise
        finally:
            if play.avatar:
                play.avatar.direction, play.avatar.runs, play.avatar.jumps = vectors.ZERO, False, False

    def _tick(self) -> None:
        self._stop_if_cancelled()
        play = self.play
        if play.ledger.total_seconds > MAX_SECONDS:
            raise StepFailedError("out_of_time", f"A playtest ends after {MAX_SECONDS:,} s of play.")
        with play.stage.world.lock:  # The view may still be letting go of the last picture.
            play.step()
        try:
            self.play = play.successor()
        except ToolError as error:
            raise StepFailedError("no_next_world", error.message) from None
        if self.play is not play:
            self.planner = Planner(self.play)
            self._earlier_falls += play.avatar.falls if play.avatar else []

    def _check_on(self, avatar: Avatar, falls: int, deaths: int) -> None:
        if avatar is not self.play.avatar:
            raise StepFailedError("no_player", "The player was disabled, destroyed or replaced.")
        if len(avatar.falls) > falls:
            edge = vectors.rounded(avatar.falls[-1][1])
            raise StepFailedError("fell", f"It fell out of the world from {edge}, and respawned.", position=edge)
        if avatar.deaths > deaths:
            killer = self.play.actions.fate.killer
            raise StepFailedError("died", f"It was killed by {killer!r}, and respawned.", blocked_by=killer)

    def _moves(self, step: Step, pilot: Pilot | None, entity: Entity | None) -> Iterator[None]:
        """Yields before each step of the simulation that the script's step takes."""
        play, avatar = self.play, self.play.avatar
        ticks = range(max(round((step.seconds or 0) / STEP_SECONDS), 1))
        if step.action == "wait":
            yield from (None for _ in ticks)
            return
        if step.action == "wait_until":
            while not self._has_come_about(step):
                yield
            return
        if avatar is None or pilot is None:
            raise StepFailedError("no_player", "The player is disabled or destroyed.")
        avatar.runs = bool(step.run)
        match step.action:
            case "walk_to":
                yield from pilot.walk(over_doors=bool(step.over_doors))
            case "jump":
                yield from pilot.jump(aimed=bool(entity or step.position))
            case "hold":
                keys = frozenset(step.keys or ())
                for tick in ticks:
                    control(play, Input(keys, frozenset() if tick else keys), STEP_SECONDS)
                    yield
            case "turn":
                avatar.yaw = avatar.view = vectors.heading(vectors.minus(pilot.goal, avatar.position))
                yield
            case "click":
                assert entity is not None
                if reason := play.encounters.why_not_clickable(avatar, entity):
                    raise StepFailedError("cannot_click", f"{reason}.")
                play.encounters.click(avatar, entity)
                yield
            case "choose":
                play.talk.choose(self._choice_number(step.choice or ""))
                yield

    def _has_come_about(self, step: Step) -> bool:
        stage, avatar = self.play.stage, self.play.avatar
        if step.condition:
            own = avatar.name if avatar else ""
            return parse_condition(step.condition).holds(stage.ledger, own, own)
        if not step.entity or step.entity not in stage.world.entities or not (step.position or avatar):
            return False
        if step.position is None:
            assert avatar is not None
            return self.play.encounters.distance(avatar, step.entity) <= (step.within or _NEAR_THE_PLAYER)
        position = stage.position(step.entity)
        distance = math.dist(position[::2] if len(step.position) == 2 else position, step.position)
        return distance <= (step.within or _AT_A_POSITION)

    def _choice_number(self, wanted: str) -> int:
        speech = self.play.talk.speech
        if speech is None:
            raise StepFailedError("no_such_choice", "No dialogue is open. Walk to the NPC and click it first.")
        choices = [_folded(text) for text in speech.choices or ["Close"]]
        wanted = _folded(wanted)
        numbered = list(enumerate(choices, 1))
        matches = [n for n, text in numbered if wanted in (str(n), text)] or [
            n for n, text in numbered if wanted in text
        ]
        if len(matches) != 1:
            problem = "Several choices match" if matches else "No choice matches"
            raise StepFailedError("no_such_choice", f"{problem} {wanted!r}.", choices=speech.choices or ["Close"])
        return matches[0]

    def _where(self) -> Json:
        avatar = self.play.avatar
        return {"time": self.play.ledger.total_seconds} | (
            {"position": vectors.rounded(avatar.position)} if avatar else {}
        )

    def _sightings(self) -> Json:
        present = [name for name in self._watched if name in self.play.stage.world.entities]
        return {"watch": {name: self._sighting(name) for name in present}} if self._watched else {}

    def _sighting(self, name: str) -> Json:
        stage = self.play.stage
        entity, rotation = stage.world.entities[name], pose_of(stage.matrix(name)).rotation
        seen: Json = {
            "position": vectors.rounded(stage.position(name)),
            "rotation_degrees": vectors.rounded(degrees_of(rotation.quaternion)),
        }
        if body := stage.physics.loose.get(name):
            seen["velocity"] = vectors.rounded(body.linvel.to_tuple())
        return seen if stage.world.is_shown(entity) else seen | {"visible": False}


def _folded(text: str) -> str:
    """The same however its letter case, accents and spaces were typed."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
