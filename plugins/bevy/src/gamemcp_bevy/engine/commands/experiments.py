"""Runs one experiment, from its words to a saved world, in a world of its own."""

from pydantic_core import to_json

from gamemcp.files import write_atomic
from gamemcp_bevy.engine.assessment import assess
from gamemcp_bevy.engine.engine import Call
from gamemcp_bevy.engine.formats.files import writing
from gamemcp_bevy.engine.formats.saves import save_world
from gamemcp_bevy.engine.registry import Json, command
from gamemcp_bevy.engine.view.shot import Shot
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.engine.worldgen.blockout import apply_blockout, revised
from gamemcp_bevy.engine.worldgen.effects import effects
from gamemcp_bevy.engine.worldgen.likeness import compare
from gamemcp_bevy.engine.worldgen.planning import plan
from gamemcp_bevy.engine.worldgen.regions import fill_regions
from gamemcp_bevy.engine.worldgen.vocabulary import read
from gamemcp_bevy.shared import requests

_WIDTH, _HEIGHT = 640, 480


@command(requests.RUN_EXPERIMENT, background=True)
def run_experiment(call: Call, args: requests.RunExperiment) -> Json:
    world, words = World(), read(args.text)
    spec = plan(words, args.size, args.seed)
    if args.density is not None:
        spec = revised(spec, layout=spec.layout.model_copy(update={"density": args.density}))
    apply_blockout(world, spec, outlines=False, terrain=True, paths=True)
    fill_regions(world, dict.fromkeys(spec.by_id), "nothing")
    save_world(world, args.folder, args.name, args.text)
    assessment = assess(call.view, world, Shot(_WIDTH, _HEIGHT, world=world))
    # What a variation overrules is not missed.
    done = effects(words, spec)
    likeness = compare(world, args.text, unless=done["ignored"])
    report = assessment.against(likeness).report() | {"words": done, "entity_count": len(world.entities)}
    screenshot = args.folder / "screenshot.png"
    with writing(args.folder):
        write_atomic(args.folder / "findings.json", to_json({"version": 1, **report}, indent=1))
        if assessment.picture:
            write_atomic(screenshot, assessment.picture.png())
    return report | {"output_path": str(args.folder), "screenshot_path": assessment.picture and str(screenshot)}
