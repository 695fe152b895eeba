"""Finding usages across a project."""

import pytest

from tests.sbox.arena import by_id, component, give_id, guid, instance, override, put, saved, write


@pytest.fixture
async def find(serve, project):
    async with serve(project=project) as client:

        async def run(**wanted):
            found = await client.ok("sbox_find_usages", **wanted)
            return [
                (
                    row["file"].rpartition("/")[2],
                    row.get("line") or row.get("object", {}).get("path"),
                    row.get("property"),
                )
                for row in found["usages"]
            ]

        run.client = client
        yield run


async def test_a_prefab_however_it_is_named(find, project):
    gun = project / "Assets/Prefabs/Gun.prefab"
    give_id(gun, "gun asset")
    write(project / "Assets/old/prefabs/shotgun.prefab", saved("Other", Name="prefabs/gun.prefab"))
    put(project / "Assets/shop.item", {"Stock": [{"Prefab": by_id("gun asset", "before/the/move.prefab")}]})
    drop = override("health", "Drop", {"_type": "gameobject", "prefab": "Prefabs\\Gun.prefab"}, "Component")
    write(project / "Assets/yard.scene", instance("prefabs/drone.prefab", "d", overrides=[drop]))
    lines = [
        '// "prefabs/gun.prefab"',
        'Clone( "/Prefabs/Gun.prefab" );',
        '"prefabs/shotgun.prefab"',
        '"prefabs\\\\gun.prefab"',
    ]
    put(project / "Code/Shop.cs", "\r\n".join(lines))
    expected = [
        ("shop.item", None, "Stock[0].Prefab"),
        ("yard.scene", "yard/drone", "Drop"),
        ("Drone.prefab", "Drone/Drone/gun", None),
        ("Shop.cs", 2, None),
        ("Shop.cs", 4, None),
    ]
    for spelling in (
        "prefabs/gun.prefab",
        "GUN",
        "gun.prefab",
        "Assets\\Prefabs\\Gun.prefab",
        f'"{gun}"',
        guid("gun asset"),
    ):
        assert await find(asset=spelling) == expected, spelling
    cut = await find.client.ok("sbox_find_usages", asset="gun", maxResults=2)
    assert (cut["total"], len(cut["usages"]), cut["assets"], cut["usages"][1]["component"]) == (
        5,
        2,
        ["prefabs/gun.prefab"],
        "Health",
    )
    gun.unlink()
    assert expected[2] in await find(asset="prefabs/gun.prefab")


async def test_other_assets(find, project):
    put(project / "Assets/art/oak.vmat")
    put(project / "Assets/art/door.vmdl", '<!-- kv3 -->\n{\n  to = "art/oak.vmat"\n}')
    put(project / "Assets/sfx/bang.wav")
    put(project / "Assets/sfx/bang.sound", {"Sounds": ["sfx/bang.vsnd"]})
    put(project / "Code/Gun.cs", 'Sound.Play( "bang" );\nvar bang = 1;')
    put(project / "arena.sbproj", {"Metadata": {"StartupScene": "scenes/arena.scene"}})
    assert await find(asset="oak.vmat") == [("door.vmdl", 3, None)]
    assert await find(asset="sfx/bang.wav") == [("bang.sound", None, "Sounds[0]")]
    assert await find(asset="bang.sound") == [("Gun.cs", 1, None)]
    assert await find(asset="arena.scene") == [("arena.sbproj", None, "Metadata.StartupScene")]
    assert "'oak.vmat'?" in (await find.client.ok("sbox_find_usages", asset="oka.vmat"))["note"]


async def test_a_component_type_and_a_tag(find, project):
    medic = component(
        "Weapon", "medic", Heals={"_type": "component", "component_type": "Health"}, IgnoreTags="Flying,dead"
    )
    write(project / "Assets/yard.scene", saved("Medic", components=[medic], Tags="flying_fish"))
    put(project / "Code/Bar.cs", 'var health = 1;\nGet<Health>();\nGet<HealthBar>();\nTags.Has( "flying" );')
    put(
        project / "ProjectSettings/Collision.config",
        {"__type": "CollisionRules", "Pairs": [{"a": "solid", "b": "flying"}]},
    )
    assert await find(componentType="game.health") == [
        ("yard.scene", "yard/Medic", "Heals"),
        ("Drone.prefab", "Drone/Drone", None),
        ("Bar.cs", 2, None),
        ("Combat.cs", 1, None),
    ]
    assert await find(tag="flying") == [
        ("yard.scene", "yard/Medic", "IgnoreTags"),
        ("Drone.prefab", "Drone/Drone", "Tags"),
        ("Collision.config", None, "Pairs[0]"),
        ("Bar.cs", 4, None),
    ]


async def test_a_file_that_could_not_be_searched_is_named(find, project):
    put(project / "Assets/merged.scene", "{\n<<<<<<< HEAD\n")
    assert "conflict markers" in (await find.client.ok("sbox_find_usages", tag="team"))["warnings"][0]
    for arguments in ({}, {"tag": "a", "asset": "b"}, {"asset": " . "}):
        assert (await find.client.fails("sbox_find_usages", arguments))["code"] == "invalid_argument"
