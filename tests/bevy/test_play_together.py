"""Where play meets the rest: terrain, sounds, and worlds that are put together from several."""

from dataclasses import replace

from pytest import approx

from gamemcp_bevy.engine.audio.mixing import heard
from gamemcp_bevy.engine.world.components.landscape import Terrain
from tests.bevy.helpers import cube, document
from tests.bevy.playing import STANDING, Window, box, level, needs_physics, play, track, trigger, wait

pytestmark = needs_physics

PLATEAU = {"noise_type": "flat", "resolution": 2, "position": [0, 6, 0]}


async def test_characters_put_under_the_terrain_stand_on_it_before_play_too(bevy):
    await bevy.ok("gen_add_terrain", PLATEAU)
    assert "raised to y = 6.9" in (await bevy.ok("gen_spawn_player"))["notes"][0]
    await bevy.ok("gen_add_npc", name="Zoë", position=[4, 0, 0])
    await bevy.ok("gen_set_spawn_point", name="camp", position=[9, 1, 0], is_default=False)
    await box(bevy, "cellar", [-9, -0.5, 0], (4, 1, 4))
    assert "notes" not in await bevy.ok("gen_add_npc", name="rat", position=[-9, 0, 0])
    entities = document(bevy)["entities"]
    assert [entities[name]["transform"]["position"][1] for name in ("Player", "Zoë", "camp", "rat")] == [6.9, 6, 6.9, 0]
    assert (await play(bevy, wait(0.5)))["position"][1] == approx(6 + STANDING, abs=0.02)


async def test_a_sign_or_teleporter_under_the_terrain_is_pointed_out(bevy):
    await bevy.ok("gen_add_terrain", PLATEAU)
    for tool, more in (("gen_add_sign", {"text": "Hi"}), ("gen_add_teleporter", {"destination": [9, 7, 9]})):
        assert "terrain, which is at 6 there" in (await bevy.ok(tool, more, position=[0, 2, 0]))["notes"][0]
        assert "notes" not in await bevy.ok(tool, more, position=[0, 7, 0])


async def test_land_that_rises_during_play_lifts_those_on_it(bevy):
    await bevy.ok("gen_add_terrain", PLATEAU)
    await bevy.ok("gen_spawn_player")
    await bevy.ok("gen_add_npc", name="Zoë", position=[4, 6, 0])
    window = Window(bevy)
    window.run(0.2)
    for height in (6.5, 12):
        with window.world.edit("raise the land") as edit:
            [(land, _)] = window.world.having(Terrain)
            edit.put(replace(land, transform=land.transform.changed(position=(0, height, 0))))
        shown = window.run(0.5).entities
        heights = [shown[name].transform.position[1] for name in ("Player", "Zoë")]
        assert heights == approx([height + STANDING, height], abs=0.05)


async def test_a_watched_character_is_upright_whichever_way_it_faces(bevy):
    await level(bevy, rotation=[0, 135, 0])
    assert await track(bevy, "Player", 0.1, field="rotation_degrees") == [[0, 135, 0]]


async def test_a_sound_stops_when_its_parent_is_collected_and_a_copy_has_its_own(bevy):
    await level(bevy)
    await cube(bevy, "gem", position=[0, 1, -3])
    await cube(bevy, "core", parent="gem")
    await bevy.ok("gen_audio_emitter", name="hum", entity="core", sound={"type": "hum"}, radius=30)
    await bevy.ok("gen_add_collectible", entity_id="gem")
    await cube(bevy, "torch", position=[5, 1, 0], scale=[0.2, 1, 0.2])
    await bevy.ok("gen_audio_emitter", name="flame", entity="torch", sound={"type": "fire"}, radius=30)
    await trigger(bevy, "torch", "timer", "spawn", interval=0.5, once=True, destination=[-5, 1, 0])
    window = Window(bevy)

    def sides(frame):
        voices = heard(window.world, frame.camera, frame.entities).items()
        return sorted((voice.sound.type, right > left + 0.01) for voice, (left, right) in voices)

    assert sides(window.run()) == [("fire", True), ("hum", False)]
    assert sides(window.run(1.5, "KeyW")) == [("fire", False), ("fire", True)]


async def test_adding_a_world_to_another_leaves_one_player(bevy):
    await level(bevy)
    await cube(bevy, "hat", parent="Player")
    await bevy.ok("gen_save_world", name="room")
    loaded = await bevy.ok("gen_load_world", path="room", clear=False)
    assert "the player 'Player' (the world has its own)" in loaded["not_carried_over"]
    assert loaded["renamed"] == ["ground -> ground_2"]
    assert sorted(document(bevy)["entities"]) == ["Player", "ground", "ground_2", "hat"]
