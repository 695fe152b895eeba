"""Playing the world, in the window or by a script."""

from typing import Literal, Self

from pydantic import Field, model_validator

from gamemcp import Arguments
from gamemcp_bevy.specs.playtest import MAX_SCREENSHOTS, MAX_SECONDS, MAX_STEPS, Step
from gamemcp_bevy.tools._forward import DRAWING_TIMEOUT, forward
from gamemcp_bevy.tools.pictures import PictureSide
from gamemcp_bevy.values import Name, Seed


class Play(Arguments):
    action: Literal["start", "pause", "reset", "status"] = Field(
        "start", description="start also resumes. reset ends play and shows the world as it was built."
    )
    seed: Seed = Field(0, description="For wandering NPCs.")


class Playtest(Arguments):
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)
    seed: Seed = Field(0, description="For wandering NPCs.")
    keep_going: bool = Field(False, description="Run the later steps after one fails.")
    watch: list[Name] = Field(
        default_factory=list, max_length=20, description="Entities whose pose and velocity to report after each step."
    )
    screenshot_at_end: bool = Field(False, description="Also when a step has failed, to see where.")
    width: PictureSide = 640
    height: PictureSide = 400

    @model_validator(mode="after")
    def _is_short_enough(self) -> Self:
        seconds = sum(step.seconds or 0 for step in self.steps if step.action in ("hold", "wait"))
        if seconds > MAX_SECONDS:
            raise ValueError(f"the script holds and waits for {seconds:,.0f} s, and the limit is {MAX_SECONDS:,} s")
        if (
            count := self.screenshot_at_end + sum(step.action == "screenshot" for step in self.steps)
        ) > MAX_SCREENSHOTS:
            raise ValueError(f"the script takes {count} screenshots, and the limit is {MAX_SCREENSHOTS}")
        return self


TOOLS = [
    forward(
        "gen_playtest",
        Playtest,
        "Play the 3D world yourself from a script, with no window and faster than real time, to check that a level can "
        "be won or how its physics behave. Returns whether each step worked, where the player got stuck or fell, the "
        "events, score, inventory and screenshots. It changes nothing, and the same script gives the same result. "
        'Steps look like [{"action":"walk_to","entity":"lever"},{"action":"click","entity":"lever"}].',
        group="play",
        read_only=True,
        timeout=3 * DRAWING_TIMEOUT,
        keywords="test level simulate bot automate verify winnable walk physics beatable completable finishable "
        "solvable playthrough walkthrough runthrough qa headless autoplay attempt jump gap parkour puzzle "
        "softlock impossible speedrun beat dry",
    ),
    forward(
        "gen_play",
        Play,
        "Start, pause or reset play in the Bevy window, for a person to try the world, or read its score and latest "
        "events. Edits show at once, and nothing that happens in play is saved. To play it yourself, use gen_playtest.",
        group="play",
        timeout=DRAWING_TIMEOUT,
        keywords="run game simulate stop restart resume controls myself interactive hands keyboard mouse wasd "
        "explore roam hop live realtime manual playmode unpause enter exit demo human spin around",
    ),
]
