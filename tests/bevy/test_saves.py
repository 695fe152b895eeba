"""Saving and loading worlds, and where they may be written."""

import json
import shutil
from pathlib import Path

import anyio
import pytest

from gamemcp.testing import connect
from gamemcp_bevy.engine.world.journal import read_world
from tests.bevy.gltf_files import poster, red_over_blue, write
from tests.bevy.helpers import cube, document

STORED = Path(__file__).parent / "stored"


async def save(client, name, **more):
    return Path((await client.ok("gen_save_world", name=name, **more))["path"])


def names_in(file):
    return list(json.loads(file.read_bytes())["entities"])


def is_kept_in(stored, loaded):
    """Later releases may add fields, and may change none."""
    if isinstance(stored, dict):
        return all(is_kept_in(value, loaded[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return all(is_kept_in(*pair) for pair in zip(stored, loaded, strict=True))
    return stored == loaded


async def test_a_saved_world_comes_back_by_name_folder_or_file(bevy, tmp_path):
    await bevy.ok("gen_load_gltf", path=write(tmp_path / "poster.gltf", poster()))
    await cube(bevy, "épée 剣", parent="poster")
    built = document(bevy)
    folder = await save(bevy, "Château d'eau", description='Two: "lines"\n---\nof it')
    (tmp_path / "poster.gltf").unlink()
    moved = shutil.copytree(folder, tmp_path / "elsewhere")
    for path in ("Château d'eau", "château D'EAU", folder, moved / "world.json", moved / "SKILL.md"):
        await cube(bevy, "extra")
        assert (await bevy.ok("gen_load_world", path=str(path)))["not_carried_over"] == []
        assert document(bevy) == built
    assert (await bevy.ok("gen_undo"))["entity_count"] == 3
    front_matter = (folder / "SKILL.md").read_text("utf-8").splitlines()[:3]
    assert front_matter == ["---", 'name: "Château d\'eau"', 'description: "Two: \\"lines\\" --- of it"']
    listed = {world["name"]: world for world in (await bevy.ok("gen_list_worlds"))["saved"]}
    assert listed["Château d'eau"]["description"].startswith("Two:")
    assert "Château d'eau" in (await bevy.fails("gen_load_world", path="chateau deau"))["message"]


async def test_saving_again_keeps_the_previous_copy_its_assets_and_the_users_notes(bevy, tmp_path):
    await bevy.ok("gen_load_gltf", path=write(tmp_path / "poster.gltf", poster()))
    folder = await save(bevy, "drafts", description="Kept")
    with (folder / "SKILL.md").open("a") as skill:
        skill.write("My notes\n")
    (folder / "assets" / "mine.txt").write_text("mine")
    await bevy.ok("gen_delete_entity", name="poster")
    await cube(bevy, "second")
    for _ in range(2):
        previous = (await bevy.ok("gen_save_world", name="drafts"))["previous"]
    assert (await bevy.ok("gen_load_world", path=previous))["entities"] == 1
    assert (await bevy.ok("gen_entity_info", name="poster"))["model"]["textures"] == 1
    await bevy.ok("gen_undo")
    await cube(bevy, "third")
    await save(bevy, "drafts")
    assert (names_in(folder / "world.json"), names_in(Path(previous))) == (["second", "third"], ["second"])
    oldest = (await bevy.ok("gen_list_worlds", name="drafts"))["earlier_saves"][-1]["path"]
    await bevy.ok("gen_load_world", path=oldest)
    assert (await bevy.ok("gen_entity_info", name="poster"))["model"]["textures"] == 1
    await bevy.ok("gen_delete_entity", name="poster")
    for number in range(22):
        await cube(bevy, str(number))
        await save(bevy, "drafts")
    earlier = (await bevy.ok("gen_list_worlds", name="drafts"))["earlier_saves"]
    assert [save["entity_count"] for save in earlier] == list(range(21, 1, -1))
    assert [file.name for file in (folder / "assets").iterdir()] == ["mine.txt"]
    skill = (folder / "SKILL.md").read_text("utf-8")
    assert skill.endswith("My notes\n") and '"Kept"' in skill


async def test_a_damaged_save_points_to_the_previous_one_and_does_not_displace_it(bevy):
    for name in "ab":
        await cube(bevy, name)
        folder = await save(bevy, "damaged")
    (folder / "world.json").write_text('{"format": "gamemcp-wo')
    assert "world.previous.json" in (await bevy.fails("gen_load_world", path="damaged"))["message"]
    assert (await bevy.fails("gen_save_world", name="damaged"))["code"] == "file_exists"
    await save(bevy, "damaged", overwrite=True)
    assert names_in(folder / "world.previous.json") == ["a"]
    assert len(list(folder.glob("world.json.*.bak"))) == 1


async def test_a_save_over_another_world_is_refused_with_both_sizes_and_the_ways_on(bevy):
    await bevy.ok("gen_spawn_batch", entities=[{"name": str(number), "shape": "Cone"} for number in range(200)])
    file = await save(bevy, "castle") / "world.json"
    await bevy.ok("gen_clear_scene")
    await cube(bevy)
    message = (await bevy.fails("gen_save_world", name="castle"))["message"]
    assert all(part in message for part in ("200 entities", "has 1 ", "gen_load_world", "another name", "overwrite"))
    assert len(names_in(file)) == 200
    for _ in range(2):
        await bevy.ok("gen_undo")
    await cube(bevy)
    await bevy.ok("games_kill", gameId="bevy")
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    await save(bevy, "castle")
    file.write_bytes(file.read_bytes().replace(b'"199"', b'"edited by hand"'))
    assert "has changed since" in (await bevy.fails("gen_save_world", name="castle"))["message"]
    replacing = await bevy.ok("gen_save_world", name="castle", overwrite=True)
    assert replacing["replaced"] == {"entity_count": 201} and "edited by hand" in names_in(Path(replacing["previous"]))


async def test_of_two_servers_that_save_one_world_at_once_one_is_refused(home):
    async with connect(home, only=["bevy"]) as first, connect(home, only=["bevy"]) as second:
        await cube(first)
        file = await save(first, "shared") / "world.json"
        assert "this world has 0" in (await second.fails("gen_save_world", name="shared"))["message"]

        async def try_saving(client, name):
            if not (await client.call("gen_save_world", name="shared")).is_error:
                told_saved.append(name)

        for attempt in range(10):
            told_saved, clients = [], {f"first {attempt}": first, f"second {attempt}": second}
            for name, client in clients.items():
                await client.ok("gen_load_world", path="shared")
                await cube(client, name)
            async with anyio.create_task_group() as group:
                for name, client in clients.items():
                    group.start_soon(try_saving, client, name)
            assert len(told_saved) == 1 and told_saved[0] in names_in(file)


async def test_a_name_that_occurs_twice_is_refused(bevy):
    for name in ("tower", "gate"):
        await cube(bevy, name)
    file = await save(bevy, "merged") / "world.json"
    file.write_bytes(file.read_bytes().replace(b'"gate"', b'"tower"'))
    assert "'tower' occurs 2 times" in (await bevy.fails("gen_load_world", path="merged"))["message"]


async def test_a_landscape_is_stored_with_its_generator(bevy):
    await bevy.ok("gen_add_terrain", name="land", resolution=8)
    saved = json.loads((await save(bevy, "seeded") / "world.json").read_bytes())
    assert saved["entities"]["land"]["components"]["terrain"]["generator"] >= 1


async def test_another_skill_is_not_overwritten(bevy):
    folder = (await save(bevy, "first")).with_name("cooking")
    folder.mkdir()
    (folder / "SKILL.md").write_text("Boil water.")
    assert (await bevy.fails("gen_save_world", name="cooking"))["code"] == "not_a_world"
    assert [(file.name, file.read_text()) for file in folder.iterdir()] == [("SKILL.md", "Boil water.")]


async def test_loading_without_clear_adds_and_renames(bevy):
    await cube(bevy, "tower")
    await cube(bevy, "flag", parent="tower")
    await bevy.ok("gen_set_camera", fov_degrees=30)
    await save(bevy, "tower")
    await bevy.ok("gen_set_camera", fov_degrees=80)
    loaded = await bevy.ok("gen_load_world", path="tower", clear=False)
    assert loaded["renamed"] == ["flag -> flag_2", "tower -> tower_2"]
    assert loaded["not_carried_over"] == ["camera (the world has its own)"]
    assert document(bevy)["entities"]["flag_2"]["parent"] == "tower_2"
    assert document(bevy)["singletons"]["camera"]["fov_degrees"] == 80
    await bevy.ok("gen_add_behavior", entity="flag", behavior={"type": "look_at", "target": "tower_2"})
    await save(bevy, "tower")
    assert "'tower_2'" in (await bevy.fails("gen_load_world", path="tower", clear=False))["message"]


async def test_loading_without_clear_does_not_part_a_lock_from_its_key(bevy):
    for name in ("key", "gate"):
        await cube(bevy, name)
    await bevy.ok("gen_add_door", entity_id="gate", requires_key="key")
    await save(bevy, "locked")
    assert "'key'" in (await bevy.fails("gen_load_world", path="locked", clear=False))["message"]


def model_in(saved):
    return saved["entities"]["poster"]["components"]["model"]


DAMAGE = {
    "newer": (lambda saved, _: saved.update(version=99), "Upgrade game-mcp"),
    "foreign": (lambda saved, _: saved.pop("format"), "not a world"),
    "unknown": (lambda saved, _: saved["entities"]["poster"]["components"].update(wings={}), "'wings'"),
    "orphan": (lambda saved, _: saved["entities"]["poster"].update(parent="gone"), "'gone'"),
    "value": (lambda saved, _: saved["entities"]["poster"].update(transform={"scale": [0, 1, 1]}), "scale"),
    "climbing": (lambda saved, _: model_in(saved).update(geometry="../../secret.bin"), "no asset id"),
    "range": (lambda saved, _: model_in(saved)["parts"][0]["mesh"].update(vertices=10**15), "beyond the end"),
    "texture": (lambda saved, _: model_in(saved)["parts"][0].update(texture=model_in(saved)["geometry"]), "texture"),
    "lost": (lambda saved, assets: (assets / model_in(saved)["geometry"]).unlink(), "There is no file"),
    "altered": (lambda saved, assets: next(assets.glob("*.glb")).write_bytes(red_over_blue(side=2)), "damaged"),
    "generator": (
        lambda saved, _: saved["entities"].update(a={"components": {"terrain": {"generator": 99}}}),
        "Upgrade",
    ),
    "crowded": (lambda saved, _: saved["entities"].update({str(n): {} for n in range(100_000)}), "100,000"),
}


@pytest.mark.parametrize("case", DAMAGE)
async def test_a_bad_save_is_refused_and_changes_nothing(bevy, tmp_path, case):
    await bevy.ok("gen_load_gltf", path=write(tmp_path / "poster.gltf", poster()))
    folder = await save(bevy, case)
    await cube(bevy)
    before, saved = document(bevy), json.loads((folder / "world.json").read_bytes())
    damage, cause = DAMAGE[case]
    damage(saved, folder / "assets")
    (folder / "world.json").write_text(json.dumps(saved))
    assert cause in (await bevy.fails("gen_load_world", path=case))["message"]
    assert document(bevy) == before


@pytest.mark.parametrize("name", ["..", "../up", "a/b", "a\\b", "C:x", "/etc", " ", "end.", "NUL", "com1.x", "a\nb"])
async def test_a_name_cannot_be_a_path(bevy, name):
    assert "folder's name" in (await bevy.fails("gen_save_world", name=name))["message"]


async def test_writing_outside_the_workspace_needs_the_grant(bevy, home, tmp_path):
    outside = tmp_path / "outside"
    calls = {
        "gen_save_world": {"name": "w", "path": str(outside / "w")},
        "gen_export_gltf": {"path": str(outside / "w.glb")},
        "gen_export_html": {"path": str(outside / "w.html")},
    }
    await cube(bevy)
    for tool, arguments in [*calls.items(), ("gen_export_screenshot", {"path": "../../w.png"})]:
        assert "bevy.write" in (await bevy.fails(tool, arguments))["message"]
    assert not outside.exists()
    async with connect(home, only=["bevy"], allow=["bevy.write"]) as allowed:
        await cube(allowed)
        for tool, arguments in calls.items():
            assert Path((await allowed.ok(tool, arguments))["path"]).exists()
        assert (await allowed.ok("gen_export_world"))["path"] == str(outside / "w" / "export" / "scene.glb")


async def test_a_link_in_a_worlds_folder_leads_nowhere(bevy, tmp_path):
    await bevy.ok("gen_load_gltf", path=write(tmp_path / "poster.gltf", poster()))
    folder = await save(bevy, "linked")
    shutil.move(folder / "assets", tmp_path / "assets")
    for name in ("assets", "export"):
        (folder / name).symlink_to(tmp_path / "assets", target_is_directory=True)
    assert (await bevy.fails("gen_load_world", path="linked"))["code"] == "path_outside"
    assert (await bevy.fails("gen_save_world", name="linked"))["code"] == "path_outside"
    assert "bevy.write" in (await bevy.fails("gen_export_world"))["message"]


async def test_the_stored_sample_opens_whole_also_as_windows_would_save_it(bevy, tmp_path):
    file = shutil.copytree(STORED / "world-v1", tmp_path / "world") / "world.json"
    stored = json.loads(file.read_bytes())
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    await bevy.ok("gen_load_world", path=str(file))
    assert all(is_kept_in(stored[key], document(bevy)[key]) for key in ("entities", "singletons"))
    assert (await bevy.ok("gen_scene_info"))["bounds"]


def test_the_stored_journal_opens_with_its_history():
    world = read_world(STORED / "journal-v1")
    assert (list(world.entities), world.entity("tower").transform.position) == (["tower"], (0, 2, 0))
    assert (world.redo().label, len(world.undo_steps)) == ("spawn flag", 3)
