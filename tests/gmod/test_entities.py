"""Entities, traces, files and the game's settings."""

import pytest

from tests.gmod.standin import CRATE, DRUM, write
from tests.support import eventually


def xyz(x, y, z):
    return {"x": x, "y": y, "z": z}


async def prop(client, pos, model=DRUM, **more):
    return (await client.ok("entity_create_sv", pos=pos, model=model, **more))["index"]


async def test_an_entity_is_made_as_asked_and_both_realms_read_it(engine, client):
    base = await prop(client, [300, 0, 0])
    made = await client.ok(
        "entity_create_sv",
        pos=[300, 0, 100],
        model=CRATE,
        angles=[0, 45, 0],
        color=[255, 0, 0, 128],
        keyvalues={"targetname": "box", "spawnflags": 256},
        movetype="MOVETYPE_NONE",
        collision_group="COLLISION_GROUP_WORLD",
        parent=base,
    )
    assert (made["class"], made["frozen"], made["has_physics"], made["mass"]) == ("prop_physics", True, True, 35)
    index = made["index"]
    assert engine.lua(f"return standIn.live(Entity({index})).keyvalues") == {"targetname": "box", "spawnflags": "256"}
    assert engine.lua(f"return Entity({index}):GetRenderMode() == RENDERMODE_TRANSCOLOR")
    engine.lua(f"Entity({index}).note = {{ 1, 2 }} Entity({index}):SetNWInt('fuel', 3)")
    for partner in (f"Entity({index})", "game.GetWorld()"):
        engine.lua(f"constraint.Weld(Entity({base}), {partner}, 0, 0)")

    everything = {"entindex": index, "include_table": True, "include_nw_vars": True, "include_constraints": True}
    server, seen = [await client.ok(f"entity_state_{realm}", everything) for realm in ("sv", "cl")]
    for state in (server, seen):
        assert (state["pos"], state["angles"]["y"], state["color"]["a"]) == (xyz(300, 0, 100), 45, 128)
        assert (state["movetype"], state["collision_group"]) == ("MOVETYPE_NONE", "COLLISION_GROUP_WORLD")
        assert (state["parent"]["index"], state["parent_local"]["pos"]) == (base, xyz(0, 0, 100))
        assert (state["creation_id"], state["nw_vars"]) == (made["creation_id"], {"fuel": 3})
    assert (server["name"], server["entity_table"]["note"], server["constraint_count"]) == ("box", [1, 2], 1)
    assert ("physics" in seen, seen["entity_table"], server["physics"]["motion_enabled"]) == (False, {}, False)
    assert [(await client.ok("entity_state_sv", entindex=n))["valid"] for n in (0, 999)] == [False, False]

    joints = await client.ok("constraint_find_sv", entindex=base)
    assert (joints["type_counts"], [row["index"] for row in joints["network"]]) == ({"Weld": 2}, [index])
    assert [row["partners"][0]["class"] for row in joints["constraints"]] == ["prop_physics", "worldspawn"]


async def test_an_addons_entity_spawns_attached_and_shows_every_kind_of_networked_variable(engine, client):
    engine.lua("""scripted_ents.Register({
        SetupDataTables = function(self) self:NetworkVar('Int', 0, 'Fuel') self:NetworkVar('Entity', 0, 'Pilot') end,
        Initialize = function(self)
            self:SetNW2Int('parent', self:GetParent():EntIndex()) self:SetFuel(7) self:SetPilot(Entity(1))
        end }, 'ship')""")
    base = await prop(client, xyz(300, 0, 0), color="#ff8000", parent="")
    made = await client.ok("entity_create_sv", {"class": "ship", "pos": "1 2 3", "parent": base})
    state = await client.ok("entity_state_sv", index=made["index"], include_nw_vars=True)
    assert (state["pos"], state["nw2_vars"], state["network_vars"]["Fuel"]) == (xyz(1, 2, 3), {"parent": base}, 7)
    assert state["network_vars"]["Pilot"]["name"] == "Gordon"
    assert (await client.ok("entity_state_sv", entindex=base))["color"] == {"r": 255, "g": 128, "b": 0, "a": 255}
    assert (await client.ok("entity_set_sv", entindex=made["index"], parent=""))["parent"] is False
    error = await client.fails("entity_create_sv", pos=[0, 0, 0], model="models/effects/no_physics.mdl")
    assert "prop_dynamic" in error["message"]


async def test_bad_requests_make_nothing(engine, client):
    before = engine.lua("return #ents.GetAll()")
    for arguments, said in [
        ({}, "needs a model"),
        ({"model": "models/nope.mdl"}, "not a model"),
        ({"class": "no_such_class"}, "no entity class"),
        ({"class": "player"}, "bot_spawn_sv"),
        ({"model": DRUM, "movetype": "FLY"}, "MOVETYPE_NOCLIP"),
        ({"model": DRUM, "parent": 900}, "index 900"),
        ({"model": DRUM, "pos": [1e30, 0, 0]}, "out of range"),
    ]:
        error = await client.fails("entity_create_sv", {"pos": [0, 0, 0], **arguments})
        assert (said in error["message"], error["executed"]) == (True, False), error
    assert engine.lua("return #ents.GetAll()") == before


async def test_finding(client):
    far, crate, near = (
        await prop(client, [600, 0, 0]),
        await prop(client, [0, 300, 20], CRATE),
        await prop(client, [100, 0, 0]),
    )
    hidden = await prop(client, [-9000, 0, 0])

    async def found(realm="sv", **arguments):
        return [row["index"] for row in (await client.ok(f"entity_find_{realm}", arguments))["results"]]

    assert await found(**{"class": "PROP_*"}) == [near, crate, far, hidden]
    assert await found("cl", **{"class": "*o*phys*s"}) == [near, crate, far]
    assert await found(**{"class": "prop"}) == await found(**{"class": "*" * 5000 + "x"}) == []
    assert await found(model="OILDRUM", point=[700, 0, 0], radius=650) == [far, near]
    assert await found(around=crate, radius=10) == [crate]
    assert await found(radius=150) == [1, near]
    assert await found(box={"mins": [700, 50, 50], "maxs": [50, -50, 0]}) == [far, near]
    result = await client.ok("entity_find_sv", all=True, limit=2, include_bounds=True, include_fields=["movetype"])
    assert (result["total_matched"], result["capped"], result["center_source"]) == (5, True, "host")
    row = result["results"][1]
    assert (row["distance"], row["movetype"], row["bounds"]["obb_maxs"]) == (100, "MOVETYPE_VPHYSICS", xyz(14, 14, 45))
    assert "Pass a filter" in (await client.fails("entity_find_sv"))["message"]


async def test_changing_and_settling(engine, client):
    index, other = await prop(client, [300, 0, 0]), await prop(client, [500, 0, 0])
    looks = {"material": "phoenix/wood", "skin": 1, "model_scale": 2, "nodraw": True}
    result = await client.ok("entity_set_sv", looks, index=index, color=[1, 2, 3], angles=[0, 90, 0], mass=5)
    assert sorted(result["applied"]) == sorted([*looks, "color", "angles", "mass"])
    state = await client.ok("entity_state_sv", entindex=index)
    assert ({key: state[key] for key in looks}, state["physics"]["mass"], state["color"]["b"]) == (looks, 5, 3)

    result = await client.ok("entity_set_sv", index=index, pos=[300, 0, 10], frozen=False)
    assert (result["settled"], result["pos"], result["moved_after_place"]) == (True, xyz(300, 0, 0), 10)
    assert (await client.ok("entity_set_sv", index=other, pos=[1050, 0, 50]))["in_solid"]
    result = await client.ok("entity_set_sv", index=other, velocity=[0, 0, 9], parent=index)
    assert ([row["field"] for row in result["skipped"]], result["parent"]["index"]) == (["velocity"], index)
    assert "own children" in (await client.fails("entity_set_sv", index=index, parent=other))["message"]
    body = {"movetype": "MOVETYPE_NONE", "collision_group": "COLLISION_GROUP_DEBRIS"}
    result = await client.ok("entity_set_sv", body, index=other, parent=-1)
    assert (result["parent"], {key: result[key] for key in body}) == (False, body)

    result = await client.ok("entity_set_sv", index=index, gravity=False, wake=True, velocity=[0, 0, 100])
    assert (result["velocity"], result["settled"], result["pos"]["z"] > 0) == (xyz(0, 0, 100), False, True)
    point = (await client.ok("entity_create_sv", {"class": "info_target", "pos": [0, 0, 0]}))["index"]
    assert (await client.ok("entity_set_sv", index=point, mass=1))["skipped"][0]["why"] == "it has no physics object"
    for arguments in [{"index": 1, "skin": 1}, {"index": index}, {"index": index, "skin": 0, "movetype": "no"}]:
        assert (await client.fails("entity_set_sv", arguments))["executed"] is False
    assert engine.lua(f"return Entity({index}):GetSkin()") == 1


async def test_removing_waits_until_they_are_gone(engine, client):
    theirs = engine.lua("return ents.Create('info_target'):EntIndex()")
    tagged, crate, single, last = [
        await prop(client, [100 * n, 0, 0], model, tag=tag)
        for n, (model, tag) in enumerate([(DRUM, "a"), (CRATE, "b"), (DRUM, "b"), (DRUM, "b")], 1)
    ]
    for selector, gone in [
        ({"tag": "a"}, tagged),
        ({"model": "crate"}, crate),
        ({"index": single}, single),
        ({"mcp_spawned": True}, last),
        ({"class": "*"}, theirs),
    ]:
        result = await client.ok("entity_remove_sv", selector)
        assert ([row["index"] for row in result["entities"]], result["removed"], result["settled"]) == ([gone], 1, True)
        assert not engine.lua(f"return IsValid(Entity({gone}))")
    for selector in [{}, {"index": 1}, {"index": 0}, {"model": ""}, {"tag": "a", "class": "b"}]:
        assert (await client.fails("entity_remove_sv", selector))["executed"] is False


@pytest.mark.parametrize("realm", ["sv", "cl"])
async def test_traces_files_and_models(engine, client, realm):
    drum = await prop(client, [500, 0, 30])
    await client.ok(f"lua_run_{realm}", code="", wait_until=f"IsValid(Entity({drum}))")

    async def trace(**arguments):
        return await client.ok(f"world_trace_{realm}", {"start": [100, 0, 50], **arguments})

    hit = await trace(dir=[5, 0, 0])
    assert (hit["entity"]["index"], hit["distance"], hit["hit_normal"]) == (drum, 386, xyz(-1, 0, 0))
    for passing in [{"filter": [drum]}, {"mask": "MASK_SOLID_BRUSHONLY"}]:
        hit = await trace(endpos=[2000, 0, 50], **passing)
        assert (hit["hit_world"], hit["hit_pos"]["x"], hit["material_type"]) == (True, 1000, "MAT_CONCRETE")
    assert (await trace(dir=[1, 0, 0], mins=[-6, -6, -6], maxs=[6, 6, 6]))["distance"] == 380
    assert not (await trace(dir=[1, 0, 0], distance=10))["hit"]
    assert (await trace(start=[0, 0, -5], distance=0))["start_contents"] == ["CONTENTS_SOLID"]
    assert "both mins" in (await client.fails(f"world_trace_{realm}", start=[0, 0, 0], mins=[0, 0, 0]))["message"]

    looking = f"player_trace_{realm}"
    assert (await client.ok(looking))["entity"]["index"] == drum
    assert not (await client.ok(looking, host=True, distance=100))["hit"]
    (row,) = (await client.ok(looking, all=True, origin=[0, 0, 200], mins=[-5, -5, -5], maxs=[5, 5, 5]))["traces"]
    assert (row["distance"], row["subject"]["name"]) == (995, "Gordon")

    write(engine.game_dir / "data" / "note.txt", "12345")
    result = await client.ok(f"file_exists_{realm}", path="note.txt", search_path="DATA")
    assert (result["exists"], result["is_dir"], result["size_bytes"], result["modified"][-1]) == (True, False, 5, "Z")
    assert not (await client.ok(f"file_exists_{realm}", path="note.txt"))["exists"]
    result = await client.ok(f"file_find_{realm}", pattern="maps/*.bsp", sort="namedesc", limit=1)
    assert (result["files"], result["file_count"], result["files_truncated"]) == (["gm_flatgrass.bsp"], 2, True)
    assert (await client.ok(f"file_find_{realm}", pattern="*", path="DATA"))["folders"] == ["mcp"]
    assert "search path" in (await client.fails(f"file_find_{realm}", pattern="*", path="NOWHERE"))["message"]

    info = await client.ok(f"model_info_{realm}", model=DRUM, include_render_bounds=True)
    assert (info["bounds"]["size"], info["render_bounds"]["maxs"]) == (xyz(28, 28, 45), xyz(13, 13, 44))
    assert (info["materials"], info["sequences"], info["skin_count"]) == (["oil_drum001a"], ["idle"], 2)
    assert not (await client.ok(f"model_info_{realm}", model="models/nope.mdl"))["exists"]


async def test_game_settings(engine, client):
    async def tuning():
        return (await client.ok("game_state_sv"))["tuning"]

    state = await client.ok("game_state_sv")
    assert (state["map"], state["gamemode"], state["maxplayers"]) == ("gm_construct", "sandbox", 4)
    assert (state["players"][0]["is_host"], state["human_count"], state["cheats_enabled"]) == (True, 1, False)

    knobs = (await client.ok("game_set_sv", gravity=99999, timescale=0.5, phys_timescale=2))["knobs"]
    assert (knobs["gravity"]["value"], knobs["gravity"]["clamped_from"]) == (10000, 99999)
    assert (knobs["timescale"]["took"], "sv_cheats" in knobs["timescale"]["note"]) == (False, True)
    engine.console("sv_cheats 1")
    await client.ok("game_set_sv", fakelag=80, timescale=0.01, restore_after=60)
    assert await tuning() == {"gravity": 10000, "timescale": 0.01, "phys_timescale": 2, "fakelag": 80}
    result = await client.ok("game_set_sv", fakelag=90, timescale=0.02, restore_after=0.3)
    assert result["restore"]["to"] == {"fakelag": 0, "timescale": 1}

    async def restored():
        return await tuning() == {"gravity": 10000, "timescale": 1, "phys_timescale": 2, "fakelag": 0}

    await eventually(restored)

    for pretend in (True, False):
        result = await client.ok("game_set_cl", background_render=pretend)
        assert (engine.lua("return system.HasFocus()", "client"), result["real_has_focus"]) == (pretend, False)
