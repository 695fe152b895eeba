"""Runs a script against a simulation, as fast as it can, and reports what happened."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gamemcp_bevy.engine.geometry.transforms import degrees_of
from gamemcp_bevy.engine.sim import vectors
from gamemcp_bevy.engine.sim.avatar import Avatar
from gamemcp_bevy.engine.sim.controls import control
from gamemcp_bevy.engine.sim.frame import Input
from gamemcp_bevy.engine.sim.ledger import STEP_SECONDS
from gamemcp_bevy.engine.sim.pilot import Pilot, StepFailedError
from gamemcp_bevy.engine.sim.shapes import pose_of
from gamemcp_bevy.engine.sim.simulation import Simulation
from gamemcp_bevy.shared.tools.play import MAX_SECONDS, Step

Json = dict[str, Any]
_DEFAULT_SECONDS = {"walk_to": 120.0, "jump": 15.0}
_MOST_FALLS_LISTED = 20


class Playtest:
    def __init__(
        self,
        play: Simulation,
        *,
        watched: Sequence[str] = (),
        photograph: Callable[[str], None] = lambda angle: None,
        stop_if_cancelled: Callable[[], None] = lambda: None,
    ) -> None:
        self._play = play
        self._watched = watched
        self._photograph = photograph
        self._stop_if_cancelled = stop_if_cancelled

    def run(self, steps: Sequence[Step], *, keep_going: bool = False) -> Json:
        play, outcomes, failures = self._play, [], []
        for index, step in enumerate(steps):
            outcome: Json = {"step": index, "action": step.action, "ok": True}
            try:
                self._perform(step)
            except StepFailedError as failure:
                outcome["ok"] = False
                failures.append({"step": index, **self._where(), **failure.facts})
            outcomes.append(outcome | self._where() | self._sightings())
            if failures and not keep_going:
                break
        falls = play.avatar.falls[:_MOST_FALLS_LISTED] if play.avatar else []
        return {
            "completed": not failures,
            "failures": failures,
            **play.report(),
            "falls": [{"time": round(time, 2), "from": vectors.rounded(point)} for time, point in falls],
            "steps": outcomes,
            "timeline": list(play.ledger.timeline),
            "earlier_events_dropped": play.ledger.listed - len(play.ledger.timeline),
        }

    def _perform(self, step: Step) -> None:
        if step.action == "screenshot":
            self._photograph(step.camera_angle or "current")
            return
        play, avatar = self._play, self._play.avatar
        limit = step.seconds or _DEFAULT_SECONDS.get(step.action, math.inf)
        started, deaths = play.ledger.seconds, avatar.deaths if avatar else 0
        falls = len(avatar.falls) if avatar else 0
        try:
            for _ in self._moves(step):
                if step.action in _DEFAULT_SECONDS and play.ledger.seconds - started >= limit:
                    raise StepFailedError("out_of_time", f"It was not done after {limit:g} s. Give it more seconds.")
                self._tick()
                if avatar and step.action != "wait":
                    self._check_on(avatar, falls, deaths)
        finally:
            if play.avatar:
                play.avatar.direction, play.avatar.runs, play.avatar.jumps = vectors.ZERO, False, False

    def _tick(self) -> None:
        self._stop_if_cancelled()
        if self._play.ledger.seconds > MAX_SECONDS:
            raise StepFailedError("out_of_time", f"A playtest ends after {MAX_SECONDS:,} s of play.")
        with self._play.stage.world.lock:  # The view may still be letting go of the last picture.
            self._play.step()

    def _check_on(self, avatar: Avatar, falls: int, deaths: int) -> None:
        if avatar is not self._play.avatar:
            raise StepFailedError("no_player", "The player was disabled, destroyed or replaced.")
        if len(avatar.falls) > falls:
            edge = vectors.rounded(avatar.falls[-1][1])
            raise StepFailedError("fell", f"It fell out of the world from {edge}, and respawned.", position=edge)
        if avatar.deaths > deaths:
            raise StepFailedError("died", "Its health ran out, and it respawned.")

    def _moves(self, step: Step) -> Iterator[None]:
        """Yields before each step of the simulation that the script's step takes."""
        play, avatar = self._play, self._play.avatar
        ticks = range(max(round((step.seconds or 0) / STEP_SECONDS), 1))
        if step.action == "wait":
            yield from (None for _ in ticks)
            return
        if avatar is None:
            raise StepFailedError("no_player", "The player is disabled or destroyed.")
        entity = play.stage.world.entities.get(step.entity or "")
        pilot = Pilot(play, avatar, entity, step.position)
        avatar.runs = bool(step.run)
        match step.action:
            case "walk_to":
                yield from pilot.walk()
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

    def _choice_number(self, wanted: str) -> int:
        speech = self._play.talk.speech
        if speech is None:
            raise StepFailedError("no_such_choice", "No dialogue is open. Walk to the NPC and click it first.")
        choices = [text.casefold() for text in speech.choices or ["Close"]]
        wanted = wanted.strip().casefold()
        numbered = list(enumerate(choices, 1))
        matches = [n for n, text in numbered if wanted in (str(n), text)] or [
            n for n, text in numbered if wanted in text
        ]
        if len(matches) != 1:
            problem = "Several choices match" if matches else "No choice matches"
            raise StepFailedError("no_such_choice", f"{problem} {wanted!r}.", choices=speech.choices or ["Close"])
        return matches[0]

    def _where(self) -> Json:
        avatar = self._play.avatar
        return {"time": round(self._play.ledger.seconds, 2)} | (
            {"position": vectors.rounded(avatar.position)} if avatar else {}
        )

    def _sightings(self) -> Json:
        return {"watch": {name: self._sighting(name) for name in self._watched}} if self._watched else {}

    def _sighting(self, name: str) -> Json:
        stage = self._play.stage
        entity, rotation = stage.world.entities[name], pose_of(stage.matrix(name)).rotation
        seen: Json = {
            "position": vectors.rounded(stage.position(name)),
            "rotation_degrees": vectors.rounded(degrees_of(rotation.quaternion)),
        }
        if body := stage.physics.loose.get(name):
            seen["velocity"] = vectors.rounded(body.linvel.to_tuple())
        return seen if stage.world.is_shown(entity) else seen | {"visible": False}
