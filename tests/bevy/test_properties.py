"""What holds after any sequence of edits: saving, the journal and undo lose nothing."""

import pytest

from gamemcp_bevy.engine.geometry.bounds import world_bounds
from gamemcp_bevy.engine.world import Component, Singleton, World, journal
from gamemcp_bevy.engine.world.document import to_document
from tests.bevy.random_edits import Builder, editing_tools


def contents(world):
    return dict(world.entities), dict(world.singletons)


def kinds_in(world):
    return {*world.singletons, *(key for entity in world.entities.values() for key in entity.components)}


def edit_at_random(builder, steps):
    """Gives the contents before the first undo step and after each."""
    world, states = builder.world, [contents(builder.world)]
    for _ in range(steps):
        roll = builder.chance.random()
        if roll < 0.15:
            (world.undo if roll < 0.1 else world.redo)()
            assert contents(world) == states[len(world.undo_steps)]
            continue
        tool, depth = builder.chance.choice([*editing_tools(), "gen_spawn_batch"]), len(world.undo_steps)
        builder.insist(tool, tries=5)
        if len(world.undo_steps) == depth:
            assert contents(world) == states[depth], f"{tool} changed the world with no undo step"
        else:
            assert len(world.undo_steps) == depth + 1, f"{tool} took several undo steps"
            states[depth + 1 :] = [contents(world)]
    return states


def assert_survives_saving(builder, tmp_path):
    builder.run("save_world", name="saved", path=str(tmp_path / "saved"))
    with Builder(tmp_path / "another", seed=0) as other:
        assert other.run("gen_load_world", path=str(tmp_path / "saved"))["not_carried_over"] == []
        assert contents(other.world) == contents(builder.world)
        assert world_bounds(other.world) == world_bounds(builder.world)
        other.run("save_world", name="saved", path=str(tmp_path / "again"))
    assert (tmp_path / "again" / "world.json").read_bytes() == (tmp_path / "saved" / "world.json").read_bytes()


@pytest.mark.parametrize("seed", range(12))
def test_saving_replaying_and_undoing_lose_nothing(tmp_path, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(journal, "_SMALLEST_TO_COMPACT", 2_000)
    with Builder(tmp_path, seed) as builder:
        states = edit_at_random(builder, 80)
        assert_survives_saving(builder, tmp_path)
        for world in (journal.read_world(builder.journal), builder.world):
            assert contents(world) == states[len(world.undo_steps)]
            while world.undo():
                assert contents(world) == states[len(world.undo_steps)]
            assert to_document(world) == to_document(World())
            while world.redo():
                assert contents(world) == states[len(world.undo_steps)]
            assert contents(world) == states[-1]


def test_every_kind_of_component_is_saved_replayed_and_undone(tmp_path):
    missing = {*Component.registry, *Singleton.registry}
    for seed in range(10):
        with Builder(tmp_path / str(seed), seed) as builder:
            builder.build_everything()
            assert_survives_saving(builder, tmp_path / str(seed))
            assert contents(journal.read_world(builder.journal)) == contents(builder.world)
            while builder.world.undo_steps:
                missing -= kinds_in(builder.world)
                builder.world.undo()
            assert contents(builder.world) == ({}, {})
        if not missing:
            break
    assert not missing, "teach tests/bevy/random_edits.py to make these"
