"""Measuring a world, and mending what the measurements show."""

from pydantic import Field

from gamemcp_bevy.shared.tools import DRAWING_TIMEOUT, Arguments, EngineTool
from gamemcp_bevy.shared.tools.pictures import PictureSide
from gamemcp_bevy.shared.values import Name, Unit
from gamemcp_bevy.shared.values.blockout import Prompt


class Assessment(Arguments):
    reference_prompt: Prompt | None = Field(
        None, description="What the world should be. Each thing that it names and the world lacks is a finding."
    )
    width: PictureSide = 800
    height: PictureSide = 600


class EvaluateScene(Assessment):
    focus_entity: Name | None = Field(None, description="Frame and highlight it, and list only its findings.")


class AutoRefine(Assessment):
    max_iterations: int = Field(3, ge=1, le=10)
    target_score: Unit = Field(0.7, description="It stops at this score. Above 0.67 means no findings at all.")


EVALUATE_SCENE = EngineTool(
    "gen_evaluate_scene",
    EvaluateScene,
    "Screenshot the 3D world and measure what is wrong: things floating, buried, overlapping or unreachable, and a "
    "view that is too dark or blown out. The score is 2 / (2 + findings). Judge style from the picture yourself.",
    group="worldgen",
    read_only=True,
    verdict=["score"],
    timeout=DRAWING_TIMEOUT,
    keywords="check quality review lint problems clipping critique audit rate grade feedback issues mistakes "
    "glitches intersecting hovering sunken midair overexposed sanity qa assess inspect flaws weird off "
    "diagnose",
)

AUTO_REFINE = EngineTool(
    "gen_auto_refine",
    AutoRefine,
    "Fix what gen_evaluate_scene finds, as one undo step: set floating and buried things on the ground, part "
    "overlapping ones, remove generated things that bar the way, and correct the light. Reports before and after. "
    "It leaves the player's platforms alone, and never makes something unreachable.",
    group="worldgen",
    verdict=["reached_target"],
    timeout=3 * DRAWING_TIMEOUT,
    keywords="repair improve clean up snap to ground tidy polish autofix automatically cleanup settle drop "
    "hovering sunken midair clipping intersecting untangle separate unstick resolve issues mess sloppy "
    "exposure",
)
