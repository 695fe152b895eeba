"""Players, bots and walking."""

import pytest

from tests.gmod.standin import DRUM


async def test_bots_join_and_leave_and_selectors_find_players(client):
    result = await client.ok("bot_spawn_sv", count=5, name="Dog")
    assert ([bot["name"] for bot in result["spawned"]], "3 of 5" in result["note"]) == (["Dog1", "Dog2", "Dog3"], True)
    first, second, _ = result["spawned"]
    assert (await client.fails("bot_spawn_sv"))["code"] == "no_free_slot"
    for realm in ("sv", "cl"):
        state = await client.ok(f"player_state_{realm}")
        assert (state["name"], state["health"], state["eye_pos"]["z"], state["on_ground"]) == ("Gordon", 100, 64, True)
        assert (await client.ok(f"player_state_{realm}", all=True))["count"] == 4
        for selector in [{"name": "OG2"}, {"userid": second["userid"]}, {"entindex": second["entindex"]}]:
            assert (await client.ok(f"player_state_{realm}", selector))["name"] == "Dog2"
    for selector, said in [
        ({"bot": True}, "Several"),
        ({"name": "%"}, "No player"),
        ({"host": True, "bot": True}, "one"),
    ]:
        assert said in (await client.fails("player_state_sv", selector))["message"]

    assert "not a bot" in (await client.fails("bot_remove_sv", name="Gordon"))["message"]
    assert (await client.ok("bot_remove_sv", userid=first["userid"]))["remaining_bots"] == 2
    result = await client.ok("bot_remove_sv", all=True)
    assert (len(result["removed"]), result["remaining_bots"]) == (2, 0)


async def test_setting_a_player(engine, client):
    async def change(**arguments):
        return await client.ok("player_set_sv", host=True, **arguments)

    result = await change(pos=[200, 0, 20], look_at=[200, 100, 164], health=150, armor=20)
    assert (result["settled"], result["final"]["pos"][2], result["moved_after_place"]) == (True, 0, 20)
    assert result["final"]["ang"] == [-45, 90, 0]
    assert (result["health"], result["armor"], result["in_solid"]) == (150, 20, False)

    result = await change(pos=[1050, 0, 100], pin=True, angles=[10, 20, 0])
    assert (result["pinned"], result["in_solid"], result["final"]["ang"][1]) == (True, True, 20)
    assert (await change(pos=[0, 0, 0], noclip=True))["movetype"] == "MOVETYPE_NOCLIP"
    engine.lua("Entity(1):SetVelocity(Vector(50, 0, 0))")
    assert (await change(kill_velocity=False, health=1))["final"]["vel"][0] == 50
    assert (await change(health=1))["final"]["vel"][0] == 0
    assert (await change(noclip=False))["movetype"] == "MOVETYPE_WALK"
    for arguments, held in [
        ({"lock": True}, (True, True, True)),
        ({"lock": False}, (False, False, False)),
        ({"lock_controls": True}, (True, False, False)),
    ]:
        result = await change(**arguments)
        assert (result["controls_locked"], result["godmode"], result["pinned"]) == held

    engine.lua("Entity(1):Kill()")
    assert (await client.fails("player_set_sv", host=True, pos=[0, 0, 0]))["code"] == "player_dead"
    drum = (await client.ok("entity_create_sv", pos=[0, -300, 0], model=DRUM))["index"]
    colors = {"player_color": [1, 0, 0], "weapon_color": [0, 0, 1]}
    pistol = {"give_weapon": "weapon_pistol", "select_weapon": "weapon_pistol"}
    assert (await change(respawn=True, look_at_entity=drum, **pistol, **colors))["gave_weapon"]
    state = await client.ok("player_state_sv")
    assert (state["alive"], state["active_weapon"]["class"], state["eye_angles"]["y"]) == (True, "weapon_pistol", -90)
    assert (state["player_color"]["x"], state["weapon_color"]["z"]) == (1, 1)
    assert "does not have it" in (await change(select_weapon="weapon_crowbar"))["note"]
    for arguments in [{"health": 5}, {"host": True}, {"host": True, "pin": True, "noclip": True, "health": 5}]:
        assert (await client.fails("player_set_sv", arguments))["executed"] is False
    assert engine.lua("return Entity(1):Health()") == 100


@pytest.fixture(params=["cl", "sv"])
async def walker(request, client):
    """The host through its own client, or a bot from the server: the tool, its selector, and player_set's."""
    if request.param == "cl":
        return "player_walk_cl", {}, {"host": True}
    await client.ok("bot_spawn_sv")
    return "player_walk_sv", {"bot": True}, {"bot": True}


async def test_walking_goes_through_the_movement_code(engine, client, walker):
    tool, who, selector = walker

    async def walk(start=(0, 500, 0), **arguments):
        await client.ok("player_set_sv", selector, pos=start, angles=[0, 0, 0])
        return await client.ok(tool, {"seconds": 30, **who, **arguments})

    result = await walk(forward=1, distance=30, sample_expr="ply:Health()")
    assert (result["ended_reason"], result["max_speed"], result["trajectory"][0]["v"]) == ("distance", 200, 100)
    assert (result["end"]["pos"][0] >= 30, result["end"]["pos"][1]) == (True, 500)

    result = await walk(side=1, run=True, stop_near={"point": [0, 400, 0], "distance": 50})
    assert (result["ended_reason"], result["max_speed"]) == ("near", 400)
    result = await walk(forward=-0.5, crouch=True, angles=[0, 90, 0], until="ply:GetPos().y < 495 and ply:Crouching()")
    assert (result["ended_reason"], result["max_speed"]) == ("until", 60)
    result = await walk([970, 500, 0], forward=1)
    assert (result["ended_reason"], result["end"]["pos"][0]) == ("stuck", 984)

    drum = (await client.ok("entity_create_sv", pos=[-100, 600, 0], model=DRUM))["index"]
    result = await walk(forward=1, look_at_entity=drum, stop_near={"entity": drum, "distance": 110})
    assert (result["ended_reason"], round(result["end"]["ang"][1])) == ("near", 135)
    result = await walk(yaw_rate=90, pitch_rate=-90, until="ply:EyeAngles().p < -9")
    assert result["end"]["ang"][0] < -9
    assert result["end"]["ang"][1] != 0
    result = await walk(oscillate={"channel": "side", "amplitude": 0.5, "period_seconds": 4}, distance=5)
    assert (round(result["end"]["pos"][0]), result["max_speed"] <= 100) == (0, True)
    assert (await walk(seconds=0.05, look_at=[0, 0, 64]))["ended_reason"] == "duration"
    for arguments in [{"jump": True, "bhop": True}, {"look_at": [0, 0, 0], "yaw_rate": 1}, {"until": "1 +"}]:
        assert (await client.fails(tool, {"seconds": 1, **who, **arguments}))["executed"] is False


async def test_jumping_teleports_and_cancelling(engine, client, walker):
    tool, who, selector = walker
    realm, subject = tool[-2:], f"Entity({2 if who else 1})"
    engine.console("sv_gravity 4000")
    counting = f"""jumps, ticks = 0, 0 hook.Add('Tick', 'count', function() ticks = ticks + 1
        if was and not {subject}:IsOnGround() then jumps = jumps + 1 end
        was = {subject}:IsOnGround() end)"""

    async def begin(**arguments):
        return (await client.ok(tool, {"seconds": 30, "async": True, **who, **arguments}))["job_id"]

    for style, until, check in [("jump", "jumps > 0 and ticks > 40", "jumps == 1"), ("bhop", "jumps > 2", "true")]:
        engine.lua(counting)
        job = await begin(**{style: True})
        assert (await client.fails(tool, who, seconds=1))["code"] == "busy"
        result = await client.ok("lua_run_sv", code="", wait_until=until, capture=check)
        assert (result["reason"], result["result"]) == ("until", True)
        await client.ok(f"job_cancel_{realm}", job_id=job)

    job = await begin(stop_on_teleport=True)
    await client.ok("player_set_sv", selector, pos=[-700, 0, 0])
    assert (await client.ok(f"job_collect_{realm}", job_id=job))["ended_reason"] == "teleport"

    job = await begin(forward=1, stop_when_stuck=False)
    engine.console("mcp_allow_player_control 0")
    assert "turned off" in (await client.fails(f"job_collect_{realm}", job_id=job))["message"]
    assert (await client.ok(f"debug_hooks_{realm}", name="mcp_walk"))["hooks"] == []


async def test_a_walk_goes_on_in_the_direction_that_a_portal_gives_it(engine, client, walker):
    tool, who, _ = walker
    engine.lua(f"""local subject = Entity({2 if who else 1}) hook.Add('Tick', 'portal', function()
        if subject:GetPos().x > 10 then subject:SetPos(Vector(-500, 500, 0)) subject:SetEyeAngles(Angle(0, 90, 0)) end
    end)""")
    result = await client.ok(tool, who, seconds=30, forward=1, angles=[0, 0, 0], until="ply:GetPos().y > 520")
    assert (result["teleported"], result["view_hold_released"], result["end"]["ang"]) == (True, True, [0, 90, 0])
