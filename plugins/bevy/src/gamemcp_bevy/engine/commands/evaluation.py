"""Measuring a world, and mending what the measurements show."""

from gamemcp_bevy.engine.assessment import assess
from gamemcp_bevy.engine.commands.inspection import MOST_NAMES_LISTED
from gamemcp_bevy.engine.commands.pictures import take_screenshot
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.geometry.cameras import current_camera
from gamemcp_bevy.engine.geometry.solidity import family, lineage
from gamemcp_bevy.engine.reachability import reached_in
from gamemcp_bevy.engine.registry import Json, command, pictures
from gamemcp_bevy.engine.view.shot import Shot
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.worldgen.drafts import drafting
from gamemcp_bevy.engine.worldgen.findings import Finding
from gamemcp_bevy.engine.worldgen.likeness import compare
from gamemcp_bevy.engine.worldgen.repairs import repair
from gamemcp_bevy.shared.tools.evaluation import AUTO_REFINE, EVALUATE_SCENE, AutoRefine, EvaluateScene
from gamemcp_bevy.shared.tools.pictures import Screenshot

_MOST_TRIED_SINGLY = 30


@command(EVALUATE_SCENE, background=True)
def gen_evaluate_scene(call: Call, args: EvaluateScene) -> Json:
    world = call.world.copy()
    focus = world.entity(args.focus_entity) if args.focus_entity else None
    assessment = assess(call.view, world, Shot(args.width, args.height))
    picture = assessment.picture
    if focus:
        assessment = assessment.about({entity.name for entity in (*family(world, focus), *lineage(world, focus))})
        close_up = Screenshot(
            width=args.width, height=args.height, camera_angle="entity_focus", highlight_entity=focus.name
        )
        picture = picture and take_screenshot(call, close_up)
    result = assessment.report() | {"entity_count": len(world.entities)}
    if args.reference_prompt:
        likeness = compare(world, args.reference_prompt)
        result |= assessment.against(likeness).report() | {"reference": likeness.report()}
    return result | (pictures(picture.png()) if picture else {})


@command(AUTO_REFINE, background=True)
def gen_auto_refine(call: Call, args: AutoRefine) -> Json:
    fixes: list[str] = []
    held_back: dict[str, None] = {}
    iterations, start = 0, call.world.copy()
    with drafting(call.world, "refine the scene") as draft:
        # One camera throughout, so that the two pictures can be compared.
        shot = Shot(args.width, args.height, current_camera(draft, args.width / args.height), draft)
        before = after = assess(call.view, draft, shot)
        while iterations < args.max_iterations and after.score < args.target_score:
            if not (done := _repair_safely(draft, after.findings, held_back)):
                break
            fixes, iterations, after = fixes + done, iterations + 1, assess(call.view, draft, shot)
        call.stop_if_cancelled()
    result = {
        "before": before.report(),
        "after": after.report(),
        "reached_target": after.score >= args.target_score,
        "iterations": iterations,
        "fix_count": len(fixes),
        "fixes": fixes[:MOST_NAMES_LISTED],
        "held_back": list(held_back)[:MOST_NAMES_LISTED],
    }
    if args.reference_prompt:
        likeness = compare(draft, args.reference_prompt)
        result |= {
            "before": before.against(compare(start, args.reference_prompt)).report(),
            "after": after.against(likeness).report(),
            "reached_target": after.against(likeness).score >= args.target_score,
            "reference": likeness.report(),
        }
    shown = (before.picture, after.picture) if fixes else (before.picture,)
    return result | pictures(*(picture.png() for picture in shown if picture))


def _repair_safely(draft: World, findings: list[Finding], held_back: dict[str, None]) -> list[str]:
    """Leave out, and note, each repair after which something could no longer be reached."""
    reached = reached_in(draft)

    def attempt(some: list[Finding]) -> tuple[list[str], set[str]]:
        version, done = draft.version, repair(draft, some)
        if lost := reached - reached_in(draft) if draft.version != version else set():
            draft.undo()
        return done, lost

    with draft.lock:  # The view may still be letting go of it.
        done, lost = attempt(findings)
        if not lost:
            return done
        kept: list[str] = []
        touched: set[str] = set()
        for finding in sorted(findings, key=lambda finding: bool(finding.entities))[:_MOST_TRIED_SINGLY]:
            if touched.isdisjoint(finding.entities):
                done, lost = attempt([finding])
                if lost:
                    held_back[f"{' '.join(done)} Not done: {min(lost)!r} could then not be reached."] = None
                else:
                    kept += done
                    touched.update(finding.entities)
        return kept
