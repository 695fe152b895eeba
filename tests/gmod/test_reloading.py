"""Edit, reload and get the errors, for each kind of file."""

from pathlib import Path

from tests.gmod.standin import write

BOTH = ("server", "client")
ADDON = {
    "lua/autorun/mine.lua": """
        AddCSLuaFile("mine/hud.lua") AddCSLuaFile("mine/config.lua")
        config = include("mine/config.lua")
        if SERVER then include("mine/money.lua") else include("mine/hud.lua") end""",
    "lua/mine/config.lua": "return { version = 1 }",
    "lua/mine/money.lua": "money = 1",
    "lua/mine/hud.lua": "hud = 1",
    "lua/mine/stray.lua": "stray = 1",
    "lua/weapons/zapper/init.lua": "AddCSLuaFile('cl_init.lua') AddCSLuaFile('shared.lua') include('shared.lua')",
    "lua/weapons/zapper/cl_init.lua": "include('shared.lua')",
    "lua/weapons/zapper/shared.lua": "SWEP.Primary.Ammo = 'none' function SWEP:Version() return 1 end",
    "lua/entities/crate.lua": "AddCSLuaFile() DEFINE_BASECLASS('base_anim') function ENT:Version() return 1 end",
    "lua/weapons/gmod_tool/stools/painter.lua": "TOOL.ClientConVar.size = '1' function TOOL:Version() return 1 end",
    "lua/effects/puff.lua": "function EFFECT:Version() return 1 end",
    "gamemodes/race/gamemode/init.lua": "AddCSLuaFile('shared.lua') include('shared.lua')",
    "gamemodes/race/gamemode/cl_init.lua": "include('shared.lua')",
    "gamemodes/race/gamemode/shared.lua": "DeriveGamemode('laps') function GM:Version() return 1 end",
    "gamemodes/laps/gamemode/init.lua": "derived = (derived or 0) + 1 function GM:Laps() return 1 end",
    "gamemodes/other/gamemode/init.lua": "error('not the running gamemode')",
}


def install(game_dir):
    folder = game_dir / "addons" / "mine"
    for name, text in ADDON.items():
        write(folder / name, text)

    def edit(name, version):
        return write(folder / name, ADDON[name].replace("1", str(version)))

    return folder, edit


async def test_each_kind_of_file_is_reloaded_where_it_runs(game_dir, play):
    _, edit = install(game_dir)
    async with play("+maxplayers", "2", "+gamemode", "race", switches=["mcp_enable"]) as (engine, client):

        def everywhere(code):
            return [engine.lua(f"return {code}", realm) for realm in BOTH]

        async def reload(path, kind, *realms):
            result = await client.ok("gmod_reload", path=str(path), watch_seconds=0)
            assert (result["clean"], result["kind"], sorted(result["realms"])) == (True, kind, sorted(realms)), result

        live = {
            name: engine.lua(f"return ents.Create('{name}'):EntIndex()") for name in ("zapper", "crate", "gmod_tool")
        }
        engine.lua(f"Entity({live['gmod_tool']}).Tool.painter.Stage = 5")
        engine.console("")

        await reload(edit("lua/mine/money.lua", 2), "script", "server")
        edit("lua/mine/hud.lua", 2)
        await reload("mine\\hud.lua", "script", "client")
        assert (everywhere("money"), everywhere("hud")) == ([2, None], [None, 2])
        # What it returns matters, so the file that includes it runs.
        edit("lua/mine/config.lua", 2)
        await reload('"addons/mine/lua/mine/config.lua"', "script", *BOTH)
        assert everywhere("config.version") == [2, 2]

        await reload(edit("lua/weapons/zapper/shared.lua", 2), "weapon", *BOTH)
        await reload(game_dir / "addons/mine/lua/weapons/zapper/init.lua", "weapon", "server")
        await reload(edit("lua/entities/crate.lua", 2), "entity", *BOTH)
        await reload(edit("lua/weapons/gmod_tool/stools/painter.lua", 2), "tool", *BOTH)
        await reload(edit("lua/effects/puff.lua", 2), "effect", "client")
        await reload(edit("gamemodes/race/gamemode/shared.lua", 2), "gamemode", *BOTH)
        await reload(edit("gamemodes/laps/gamemode/init.lua", 2), "gamemode", "server")
        holders = [f"Entity({live['zapper']})", f"Entity({live['crate']})", f"Entity({live['gmod_tool']}).Tool.painter"]
        for holder in [*holders, "weapons.Get('zapper')", "baseclass.Get('crate')", "GAMEMODE"]:
            assert everywhere(f"{holder}:Version()") == [2, 2], holder
        assert engine.lua("return standIn.effects.puff:Version()", "client") == 2
        assert engine.lua(f"return {{ GAMEMODE:Laps(), {holders[2]}.Stage }}") == [2, 5]
        assert everywhere("SWEP or ENT or TOOL or EFFECT or GM") == [None, None]

        # The one-realm tools know the kinds too, and a client never runs the copy that it has kept.
        edit("lua/weapons/zapper/shared.lua", 3)
        edit("lua/mine/hud.lua", 3)
        for suffix in ("sv", "cl"):
            assert (await client.ok(f"reload_file_{suffix}", path="weapons/zapper/shared.lua"))["kind"] == "weapon"
        await client.ok("reload_file_cl", path="mine/hud.lua", force_compile=False)
        assert (everywhere(f"{holders[0]}:Version()"), everywhere("hud")) == ([3, 3], [None, 3])
        assert (await client.fails("reload_file_cl", path="weapons/zapper/init.lua"))["code"] == "wrong_realm"
        assert (await client.fails("gmod_reload", path="other/gamemode/init.lua"))["code"] == "gamemode_not_running"

        for name in (
            "lua/mine/money.lua",
            "lua/mine/hud.lua",
            "lua/entities/crate.lua",
            "gamemodes/race/gamemode/shared.lua",
        ):
            edit(name, 4)
        result = await client.ok("gmod_reload", addon="Mine", watch_seconds=0)
        assert (result["clean"], result["kind"]) == (True, "addon"), result
        assert everywhere(f"{{ money or hud, {holders[1]}:Version(), GAMEMODE:Version() }}") == [[4, 4, 4]] * 2

        assert (await client.fails("gmod_reload", path="mine/stray.lua"))["code"] == "realm_unknown"
        await client.ok("gmod_reload", path="mine/stray.lua", realm="server", watch_seconds=0)
        assert everywhere("stray") == [1, None]
        for arguments, said in [
            ({}, "either"),
            ({"addon": "mien"}, "mine"),
            ({"path": "../cfg/x.lua"}, "not a Lua file"),
        ]:
            assert said in (await client.fails("gmod_reload", arguments))["message"]


async def test_a_reload_gives_the_errors_that_it_caused_and_no_others(game_dir, play):
    folder, edit = install(game_dir)
    write(game_dir / "addons/noisy/lua/autorun/noisy.lua", "hook.Add('Tick', 'noisy', function() error('noise') end)")
    money = write(folder / "lua/mine/money.lua", "hook.Add('Think', 'money', function() return wallet.size end)")
    write(game_dir / "addons/aaa/lua/mine/twice.lua", "twice = 'theirs'")
    async with play("+maxplayers", "2") as (engine, client):
        result = await client.ok("gmod_reload", path=str(money), watch_seconds=0.3)
        (error,) = result["errors"]
        assert (result["clean"], Path(error["file"]), error["line"], error["realm"]) == (False, money, 1, "server")
        write(money, "hook.Add('Think', 'money', function() end)")
        assert (await client.ok("gmod_reload", path=str(money), watch_seconds=0.1))["clean"]

        shared = write(folder / "lua/weapons/zapper/shared.lua", "SWEP.Half = true\nif CLIENT then undefined() end")
        result = await client.ok("gmod_reload", path=str(shared), watch_seconds=0)
        assert [(Path(row["file"]), row["line"], row["realm"]) for row in result["errors"]] == [(shared, 2, "client")]
        assert engine.lua("return weapons.Get('zapper'):Version()", "client") == 1

        edit("lua/mine/config.lua", 2)
        hud = write(folder / "lua/mine/hud.lua", "\nhud = = 2")
        error = await client.fails("gmod_reload", addon="mine")
        assert (error["code"], Path(error["file"]), error["line"]) == ("syntax_error", hud, 2)
        assert engine.lua("return config.version") == 1

        forgotten = write(folder / "lua/weapons/zapper/sv_forgotten.lua", "SWEP.Damage = 1")
        edit("lua/weapons/zapper/shared.lua", 1)
        result = await client.ok("gmod_reload", path=str(forgotten), watch_seconds=0)
        assert (result["clean"], "did not run on: server" in result["notes"][0]) == (False, True)

        hidden = write(folder / "lua/mine/twice.lua", "twice = 'mine'")
        assert (await client.fails("gmod_reload", path=str(hidden), realm="server"))["code"] == "stale_copy"
        assert "Several addons" in (await client.fails("gmod_reload", path="mine/twice.lua"))["message"]


async def test_the_games_own_libraries_and_other_peoples_games_are_protected(game_dir, play):
    libraries = ["includes/modules/hook.lua", "derma/init.lua", "autorun/properties/remove.lua"]
    for name in libraries:
        write(game_dir / "lua" / name, "wiped = true")
    write(game_dir / "gamemodes/base/gamemode/player.lua", "wiped = true")
    write(game_dir / "lua/autorun/server/scratch.lua", "return 'mine'")
    async with play("+maxplayers", "2", switches=["mcp_enable"]) as (engine, client):
        spellings = ["./includes//modules/./hook.lua", "lua\\includes\\modules\\hook.lua", "base/gamemode/player.lua"]
        for path in [*libraries, *spellings]:
            error = await client.fails("reload_file_sv", path=path)
            assert (error["code"], "mcp_allow_unsafe 1" in error["message"]) == ("capability_disabled", True), path
        assert (await client.fails("gmod_reload", path=libraries[0], realm="server"))["code"] == "capability_disabled"
        assert (await client.ok("reload_file_sv", path="autorun/server/scratch.lua"))["result"] == "mine"
        assert engine.lua("return wiped") is None
        engine.console("mcp_allow_unsafe 1")
        await client.ok("reload_file_sv", path=libraries[0])

        engine.order("join", "Alyx")
        for more in ({}, {"hard_reset": True}):
            assert (
                "mcp_allow_world_control 1"
                in (await client.fails("host_changelevel", more, map="gm_flatgrass"))["message"]
            )
        engine.console("mcp_allow_world_control 1")
        await client.ok("host_changelevel", map="gm_flatgrass")
