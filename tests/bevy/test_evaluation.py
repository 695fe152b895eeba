"""Findings, and what gen_auto_refine does about them."""

import pytest

from gamemcp_bevy.engine.world import Entity, Transform
from gamemcp_bevy.engine.world.components.interactions import Collectible
from gamemcp_bevy.engine.world.components.worldgen import Prop
from gamemcp_bevy.engine.worldgen.drafts import stamped
from gamemcp_bevy.engine.worldgen.findings import examine
from gamemcp_bevy.engine.worldgen.repairs import repair
from tests.bevy.generating import box, floor, generated
from tests.bevy.helpers import HEIGHT, RED, WIDTH, document, need_renderer, pixels, where

SMALL = {"width": WIDTH, "height": HEIGHT}


def found(report):
    return sorted((finding["kind"], *finding["entities"]) for finding in report["findings"])


@pytest.fixture
async def faulty(bevy):
    need_renderer()
    await floor(bevy, color=[0.4, 0.5, 0.4])
    await box(bevy, "table", [-5, 3, 0], (2, 1, 2))
    await box(bevy, "vase", [-5, 3.75, 0], (0.5, 0.5, 0.5))
    await box(bevy, "chest", [0, -0.4, 5])
    await box(bevy, "crate", [5, 0.5, 0])
    await box(bevy, "twin", [5.3, 0.5, 0])
    return bevy


async def test_each_fault_is_found_and_measured(faulty):
    reply = await faulty.call("gen_evaluate_scene", SMALL, reference_prompt="a table by a castle, cosy")
    faults = [("buried", "chest"), ("floating", "table", "vase"), ("missing",), ("overlapping", "twin", "crate")]
    assert found(reply.value) == faults
    assert [finding["detail"][:4] for finding in reply.value["findings"]] == ["The ", "90% ", "2.50", "70% "]
    assert reply.value["score"] == 0.333
    assert [note.rpartition(": ")[2] for note in reply.value["notes"]] == ["table.", "cosy."]
    assert reply.value["reference"] == {"found": ["table"], "missing": ["castle"], "not_checked": ["cosy"]}
    assert pixels(reply.media[0].data).shape == (HEIGHT, WIDTH, 3)


async def test_a_focus_is_highlighted_and_has_only_its_own_findings(faulty):
    reply = await faulty.call("gen_evaluate_scene", SMALL, focus_entity="vase")
    assert found(reply.value) == [("floating", "table", "vase")]
    assert where(pixels(reply.media[0].data), RED).mean() > 0.02


async def test_refining_mends_them_as_one_undo_step(faulty):
    before = document(faulty)
    reply = await faulty.call("gen_auto_refine", SMALL)
    assert (reply.value["before"]["score"], reply.value["after"]["score"], len(reply.media)) == (0.4, 1, 2)
    heights = [(await faulty.ok("gen_entity_info", name=name))["position"][1] for name in ("table", "vase", "chest")]
    assert heights == pytest.approx([0.5, 1.25, 0.5])
    assert (await faulty.ok("gen_evaluate_scene", SMALL))["findings"] == []
    await faulty.ok("gen_undo")
    assert document(faulty) == before
    assert (await faulty.ok("gen_auto_refine", SMALL, target_score=0.3))["fixes"] == []
    assert document(faulty) == before


async def test_what_is_built_or_hovers_on_purpose_is_no_fault(bevy):
    await floor(bevy)
    await box(bevy, "wall", [0, 2, 0], (6, 4, 0.5))
    await box(bevy, "window", [0, 2, 0], (1, 1, 0.6))
    await box(bevy, "roof", [0, 4.1, 0], (7, 0.4, 3))
    await box(bevy, "footing", [0, -0.4, 0], (6, 1, 1))
    await box(bevy, "cladding", [1, 2, 0], (6, 4, 0.5))
    await box(bevy, "star", [5, 6, 5], emissive=[5, 5, 1])
    await box(bevy, "platform", [-5, 4, 5], (3, 0.5, 3))
    await box(bevy, "prize", [-5, 4.75, 5])
    await bevy.ok("gen_set_role", entity="platform", role="ground")
    assert (await bevy.ok("gen_evaluate_scene", SMALL))["findings"] == []


@pytest.mark.parametrize(("fault", "intensity", "ambient"), [("too_dark", 1, 0), ("blown_out", 1e10, 1)])
async def test_bad_light_is_measured_without_the_sky_and_corrected(bevy, fault, intensity, ambient):
    need_renderer()
    await floor(bevy, color=[1, 1, 1])
    await bevy.ok("gen_set_light", name="sun", intensity=intensity)
    await bevy.ok("gen_set_environment", ambient_light=ambient)
    result = await bevy.ok("gen_auto_refine", SMALL)
    assert (found(result["before"]), found(result["after"])) == ([(fault,)], [])
    assert (await bevy.ok("gen_evaluate_scene", SMALL))["exposure"] == result["after"]["exposure"]


def test_generated_things_are_reseated_and_parted():
    world = generated("a village")
    house = world.entities["village_house_1"].transform.position
    with world.edit("spoil") as edit:
        for name, shift in (("village_house_2", (0, 3, 0)), ("village_house_3", (0, -9, 0))):
            place = tuple(map(sum, zip(world.entities[name].transform.position, shift, strict=True)))
            edit.put(Entity(name, Transform(position=place), components=world.entities[name].components))
        edit.add(Entity("intruder", Transform(position=house)).having(Prop(kind="oak")))
    findings, _ = examine(world)
    assert [finding.kind for finding in findings] == ["floating", "buried", "overlapping"]
    repair(world, findings)
    assert examine(world) == ([], [])
    assert world.entities["village_house_1"].transform.position == house


def test_only_an_unedited_generated_thing_is_removed_to_open_a_way():
    for mark, opened in ((lambda entity: stamped(entity, "a1"), True), (lambda entity: entity, False)):
        world = generated("an empty flat plain without trees", side=40)
        with world.edit("wall in") as edit:
            edit.add(mark(Entity("pyramid", Transform(position=(0, 0, 0))).having(Prop(kind="pyramid"))))
            edit.add(Entity("coin", Transform(position=(0, 0.5, 0))).having(Collectible()))
        findings, _ = examine(world)
        assert [(finding.entities, finding.blocker) for finding in findings if finding.kind == "unreachable"] == [
            (("coin",), "pyramid")
        ]
        repair(world, [finding for finding in findings if finding.kind == "unreachable"])
        assert ("pyramid" not in world.entities) is opened


def test_a_check_that_finds_too_much_stops_and_says_so(monkeypatch):
    monkeypatch.setattr("gamemcp_bevy.engine.worldgen.findings.MOST_FINDINGS", 2)
    world = generated("a meadow", side=20)
    with world.edit("spoil") as edit:
        for number in range(3):
            edit.add(Entity(f"crate {number}", Transform(position=(4 * number, 50, 0))).having(Prop(kind="crate")))
    findings, notes = examine(world)
    assert [finding.kind for finding in findings] == ["floating"] * 2
    assert "more than 2" in notes[0]
