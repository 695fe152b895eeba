"""Checking an addon's names against the running game, and reading Lua without running it."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gamemcp_gmod.addon_install import addon_files
from gamemcp_gmod.glua.reader import read
from tests.gmod.standin import write

# A comment names what is wrong on its line: surely after "wrong", perhaps after "doubt".
FILES = {
    "autorun/mine.lua": """
local surface = surface
Mine = Mine or { Listed = function() end }
function Mine.Later() end
Mine.Listed() Mine.Later() print(Mine.cache)
Mine.Lister() -- wrong Mine.Lister
util.TraceLime({}) -- wrong util.TraceLime
local width = ScrW() -- wrong ScrW
local height = CLIENT and ScrH() or 0
if ULib then ULib.tsay() end
if SERVER then
    AddCSLuaFile("mine/panel.lua")
    Entity(1):Kick()
    surface.SetDrawColor() -- wrong surface
else
    include("mine/panel.lua")
end
hook.Add("HUDPaint", "mine", function() draw.SimpleText(width, height) end)
function Mine.Helper(ply)
    ents.Create("prop_physics") -- doubt ents.Create
    ply:Nik() -- doubt :Nik
    if ply.getDarkRPVar then ply:getDarkRPVar("money") end
end
if CLIENT then return end
AddOriginToPVS(Vector())
""",
    "mine/panel.lua": """
for index, ply in ipairs(player.GetAll()) do
    ply:Kick(index) -- wrong :Kick
end
print(index) -- wrong index
""",
    "entities/crate.lua": """
AddCSLuaFile()
DEFINE_BASECLASS("base_anim")
function ENT:SetupDataTables() self:NetworkVar("Int", 0, "Fuel") end
function ENT:Draw() render.Clear() BaseClass.Draw(self) end
function ENT:Use() ents.Create("x") end
function ENT:Initialize()
    self:SetFuel(1)
    self:SetMoveType(MOVETYPE_WLAK) -- wrong MOVETYPE_WLAK
    LocalPlayer() -- wrong LocalPlayer
end
""",
    "mine/sv_loaded_by_a_loop.lua": "vgui.Create('DFrame') -- wrong vgui",
}


async def test_names_that_do_not_exist_where_they_run_are_found(game_dir, play):
    async with play(switches=["mcp_enable"]) as (engine, client):
        engine.lua("Mine = { Listed = print } Config = { password = 'hunter2' } function Config.Load(a, b, ...) end")
        expected = {"wrong": set(), "doubt": set()}
        for name, text in FILES.items():
            path = write(game_dir / "addons/mine/lua" / name, "\ufeff" + text.replace("\n", "\r\n"))
            for number, line in enumerate(text.split("\n"), 1):
                if comment := line.partition("-- ")[2].split():
                    expected[comment[0]].add((path, number, comment[1]))
        result = await client.ok("gmod_check_names", addon="mine")
        for field, kind in (("problems", "wrong"), ("doubts", "doubt")):
            assert {(Path(row["file"]), row["line"], row["name"]) for row in result[field]} == expected[kind]
        rows = {row["name"]: row for row in result["problems"] + result["doubts"]}
        assert (rows["ScrW"]["missing_in"], rows["ScrW"]["exists_in"]) == (["server"], ["client"])
        assert [rows[name]["did_you_mean"] for name in ("util.TraceLime", ":Nik")] == ["TraceLine", "Nick"]
        one = await client.ok("gmod_check_names", path="mine/panel.lua", limit=1)
        assert (one["problem_count"], len(one["problems"])) == (2, 1)
        write(game_dir / "addons/mine/lua/mine/panel.lua", "\nif x")
        assert (await client.ok("gmod_check_names", path="mine/panel.lua"))["problems"][0]["line"] == 2

        async def look(name):
            return await client.ok("gmod_lookup", name=name)

        assert [
            (await look(name))["exists_in"] for name in ("ents.Create", "Player:SetPos", "DButton:OnMousePressed")
        ] == [
            ["server"],
            ["server", "client"],
            ["client"],
        ]
        assert (await look("Config.Load"))["server"]["parameters"] == ["a", "b", "..."]
        assert (await look("IN_USE"))["client"]["value"] == 32
        assert "hunter2" not in str([await look("Config"), await look("Config.password")])
        assert "TraceHull" in (await look("util"))["server"]["members"].split()
        assert (await look("util.traceline"))["server"]["similar"][0] == "TraceLine"
        assert (await look("Kick"))["server"]["method_of"] == ["Player"]


def test_the_games_own_syntax_is_read():
    facts = read("""// a.b()
        /* c() */ --[==[ d() ]==] local s = [[ e() ]] .. "f(\\"" .. 0x1p-2 .. 1e+3
        for i = 1, 2 do if !SERVER && i != 1 || nope then continue end g() goto last ::last:: end
        h{ [1] = 2; i = 3 } _G["j"].k "text" """)
    assert (facts.problem, [(".".join(use.name), use.line) for use in facts.globals]) == (
        None,
        [("SERVER", 3), ("nope", 3), ("g", 3), ("h", 4), ("j.k", 4)],
    )
    assert [name for name, content in addon_files().items() if read(content.decode()).problem] == []
    for hostile in ("x = " + "(" * 100_000, "--[[" * 100_000, "x = " + "[=" * 100_000, "'\\" * 100_000):
        assert len(read(hostile).globals) == 0


WORDS = "if then else end local function return ( ) { } [ ] . : , = and not a SERVER include 'x' 1 ... for in do \n"


@settings(max_examples=200)
@given(st.lists(st.sampled_from(WORDS.split(" "))) | st.lists(st.text(max_size=3)))
def test_any_text_is_read_to_its_end_or_to_a_named_line(words):
    facts = read(source := " ".join(words))
    assert facts.problem is None or 1 <= facts.problem[0] <= source.count("\n") + 1
