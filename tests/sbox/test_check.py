"""The check for broken references."""

import json

import pytest

from gamemcp_sbox.analysis import catalogue
from tests.sbox.arena import by_id, component, give_id, guid, instance, link_to, override, put, saved, target, write
from tests.support import run_cli


def prefab(path):
    return {"_type": "gameobject", "prefab": path}


def holding(file, *packages, **values):
    return write(file, saved("Holder", components=[component("Weapon", "held", **values)]), __references=list(packages))


@pytest.fixture
def check(serve, project):
    """Gives the targets that are broken and those that cannot be told, and the whole report."""

    async def run(**settings):
        async with serve(project=project, settings=settings) as client:
            report = await client.ok("sbox_check_references")
        return *([row.get("target") for row in report[key]] for key in ("broken", "cannotTell")), report

    return run


async def test_broken_references_are_found_and_sound_ones_are_not(serve, project):
    assets = project / "Assets"
    (assets / "here.vmdl_c").touch()
    put(assets / "obj/bang.wav")
    sound = [
        link_to("Hidden"),
        link_to("in lost"),
        prefab("prefabs/gun.prefab"),
        "here.vmdl",
        "obj/bang.vsnd",
        "a.sound",
    ]
    door = component(
        "Weapon",
        "door",
        Sound=sound,
        Keys=[link_to("deleted")],
        Lock={"_type": "component", "component_id": guid("deleted lock"), "go": guid("Door")},
        Loot=prefab("prefabs/loot.prefab"),
        Next="scenes/cellar.scene",
        Model="models/dev/box.vmdl",
        Skin="doors/oak.vmat",
    )
    async with serve(project=project) as client:
        assert (await client.ok("sbox_check_references"))["broken"] == []
        lost = instance("lost.prefab", "lost", {"x": "in lost"})
        hidden = saved("Hidden", Tags="mcp_ignore")
        write(assets / "hall.scene", saved("Door", components=[door]), hidden, lost, saved("Twin"), saved("Twin"))
        put(assets / "cut.prefab", "{")
        put(assets / "merged.scene", "<<<<<<< HEAD")
        write(assets / "ring.prefab", saved("Ring", instance("ring.prefab", "inner")))
        report = await client.ok("sbox_check_references")
        assert (await client.ok("sbox_check_references", scene="hall"))["brokenCount"] == 7
    assert {(row["kind"], row.get("property"), row.get("target")) for row in report["broken"]} == {
        ("missing_object", "Keys[0]", guid("deleted")),
        ("missing_component", "Lock", guid("deleted lock")),
        ("missing_prefab", "Loot", "prefabs/loot.prefab"),
        ("missing_scene", "Next", "scenes/cellar.scene"),
        ("missing_asset", "Skin", "doors/oak.vmat"),
        ("missing_prefab", None, "lost.prefab"),
        ("duplicate_id", None, guid("Twin")),
        ("unreadable_file", None, None),
        ("merge_conflict", None, None),
    }
    assert report["brokenCount"] == 10
    assert [row["asset"] for row in report["assetsNotInProject"]] == ["models/dev/box.vmdl"]
    (loot,) = (row for row in report["broken"] if row.get("property") == "Loot")
    assert (loot["object"], loot["component"]) == ({"id": guid("Door"), "path": "hall/Door"}, "Weapon")


async def test_resources_settings_and_classes(check, project):
    put(
        project / "Code/Item.cs",
        '[AssetType( Name = "Item", Extension = "item" )]\n[Alias( "Old.Name" )] class Item {}',
    )
    put(project / "Code/Gone.cs", '// class Gone {}\n/*\nclass Gone {}\n*/\nvar a = Clone( "fx/smoke.prefab" );')
    put(project / "Code/UI/Hud.razor", "<root></root>")
    put(project / "Assets/sword.item", {"Prefab": "sword.prefab", "Upgrade": "items/axe.item", "Title": "#shop.item"})
    put(
        project / "arena.sbproj",
        {"Metadata": {"StartupScene": "scenes/menu.scene", "SystemScene": "scenes/arena.scene"}},
    )
    names = ["Game.Gone", "Game.Hud", "Moved.Health", "Old.Name", "TemporaryEffect", "Sandbox.Newer"]
    write(project / "Assets/a.prefab", saved("A", components=[{"__type": name} for name in names]))
    broken, unknown, _ = await check()
    assert sorted(broken) == ["Game.Gone", "items/axe.item", "scenes/menu.scene", "sword.prefab"]
    assert unknown == ["Sandbox.Newer", "fx/smoke.prefab"]


async def test_cloud_packages(check, project):
    assets = project / "Assets"
    holding(assets / "a.prefab", "org.muzzle_flash#12", "org.tv#3", Fx=prefab("fx/muzzle.flash.prefab"))
    # Its one package is there for the model, so it does not excuse the prefab.
    holding(assets / "b.prefab", "org.tv#3", Model="models/tv/tv.vmdl", Drop=prefab("deleted.prefab"))
    holding(assets / "c.prefab", "org.fire_pack#4", Fx=prefab("fx/flame.prefab"))
    holding(assets / "d.prefab", "org.tv#3", Fx=prefab("tv.prefab"))
    broken, unknown, report = await check()
    assert (broken, unknown, report["resolved"]["cloud"]) == (["deleted.prefab"], ["fx/flame.prefab", "tv.prefab"], 2)
    assert "org.fire_pack" in report["cannotTell"][0]["reason"]
    put(project / ".sbox/cloud/fx/flame.prefab_c")
    put(project / "arena.sbproj", {"Metadata": {"ParentPackage": "org.base_game"}})
    assert (await check())[:2] == ([], ["deleted.prefab", "tv.prefab"])
    put(project / "arena.sbproj", {"PackageReferences": ["org.props"], "Metadata": {"StartupScene": "gone.scene"}})
    assert (await check())[:2] == (["gone.scene"], ["deleted.prefab", "tv.prefab"])


async def test_the_engine_settles_what_cannot_be_told_without_it(check, project, engine):
    values = {"A": prefab("prefabs/engine/boom.prefab"), "B": prefab("prefabs/engine/gone.prefab")}
    holding(project / "Assets/a.prefab", **values, C="models/dev/box.vmdl", D="models/gone.vmdl")
    write(project / "Assets/b.prefab", saved("B", components=[component(name, name) for name in ("Newer", "Gone")]))
    broken, unknown, report = await check()
    assert (broken, len(unknown), report["assetsNotInProjectCount"]) == ([], 4, 2)
    put(engine.folder / "addons/base/Assets/prefabs/engine/boom.prefab_c")
    put(engine.folder / "core/models/dev/box.vmdl_c")
    put(engine.folder / "bin/managed/Sandbox.Engine.dll", "\0Newer\0")
    broken, unknown, report = await check(**{"sbox.cli": str(engine.cli)})
    assert (broken, unknown) == (["prefabs/engine/gone.prefab", "models/gone.vmdl", "Sandbox.Gone"], [])
    assert (report["resolved"]["engine"], report["assetsNotInProject"]) == (2, [])


async def test_an_id_wins_over_a_stale_path(check, project):
    give_id(project / "Assets/Prefabs/Gun.prefab", "gun asset")
    give_id(put(project / "Assets/art/new.vmdl"), "model")
    give_id(project / "Assets/deleted.prefab", "left behind")
    values = {"A": prefab(by_id("gun asset", "old.prefab")), "B": [by_id("model", "art/old.vmdl")]}
    holding(
        project / "Assets/a.prefab",
        **values,
        C=by_id("left behind", "deleted.prefab"),
        D=by_id("no meta", "prefabs/gun.prefab"),
    )
    write(project / "Assets/b.scene", instance(by_id("gun asset", "old.prefab"), "gun"))
    broken, unknown, report = await check()
    assert (broken, unknown, report["resolved"]["movedById"]) == (["deleted.prefab"], [], 3)


async def test_references_into_instances(check, project):
    ids = {"gun": "my gun", "muzzle": "my muzzle", "old part": "my old part"}
    watcher = saved("Watcher", components=[component("Weapon", "w", Seen=[link_to(label) for label in ids.values()])])
    aim = override("health", "Other", link_to("muzzle"), "Component")
    write(project / "Assets/a.scene", instance("prefabs/drone.prefab", "d", ids, [aim]), watcher)
    assert (await check())[0] == [guid("my old part")]
    write(
        project / "Assets/a.scene",
        instance("prefabs/drone.prefab", "d", ids, [aim], RemovedObjects=[{"Id": target("gun")}]),
        watcher,
    )
    rows = (await check())[2]["broken"]
    assert sorted((row["component"], row["property"]) for row in rows) == [
        *[("Health", "Other"), ("Health", "Target")],
        *[("Weapon", f"Seen[{n}]") for n in range(3)],
    ]


async def test_each_kind_of_change_is_noticed_by_the_next_check(serve, project, monkeypatch):
    monkeypatch.setattr(catalogue, "CLOCK_STEP_NS", 0)
    (project / "Assets/art").mkdir()
    file = holding(project / "Assets/a.prefab", Skin="art/a.vmat")
    changes = [
        (lambda: None, 1),
        (lambda: put(project / "Assets/art/a.vmat"), 0),
        (lambda: holding(file, Skin="art/other.vmat"), 1),
        (file.unlink, 0),
    ]
    async with serve(project=project) as client:
        for change, broken in changes:
            change()
            assert [(await client.ok("sbox_check_references"))["brokenCount"] for _ in range(2)] == [broken] * 2


async def test_the_check_needs_a_project(serve, project, tmp_path):
    async with serve() as client:
        assert (await client.fails("sbox_check_references"))["code"] == "project_not_set"
        assert (await client.fails("sbox_check_references", project=str(tmp_path)))["code"] == "project_not_found"
        assert (await client.ok("sbox_check_references", project=str(project)))["files"] == 4


def test_the_command_exits_with_1_for_what_is_broken(home, project, tmp_path):
    holding(project / "Assets/a.prefab", "org.pack#1", Fx=prefab("fx.prefab"))
    assert run_cli(home, "sbox", "check", cwd=project / "Assets").returncode == 0
    strict = run_cli(home, "sbox", "check", "--strict", "--json", project)
    assert (strict.returncode, json.loads(strict.stdout)["cannotTellCount"]) == (1, 1)
    (project / "Assets/Prefabs/Gun.prefab").unlink()
    done = run_cli(home, "sbox", "check", project)
    assert done.returncode == 1
    assert "Drone.prefab: broken: missing_prefab prefabs/gun.prefab, at Drone/Drone/gun" in done.stdout
    assert run_cli(home, "sbox", "check", tmp_path).returncode == 2
