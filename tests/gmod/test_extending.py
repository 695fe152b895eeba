"""Other addons' tools, through the MCP table."""

import json
import re

from tests.gmod.standin import write
from tests.support import ROOT, eventually

LIBRARY = 'MCP:AddCapability({ id = "doors", description = "Open doors." })'
TOOLS = """
MCP:AddFunction({
    id = "door_open",
    description = "Open a door.",
    requires = { "doors" },
    arg_requires = { script = { "unsafe" } },
    timeout = 500,
    asyncable = true,
    schema = { type = "object", required = {}, properties = { script = {}, required = {}, fail = {} } },
    handler = function(args, ctx)
        ctx.onCancel(MCP:Settle({
            seconds = 30,
            stable_for = 0.02,
            on_each = function() if not said then said = true print("creak") end end,
            check = function() return not jammed end,
        }, function(outcome)
            if args.fail then error("hinge") end
            ctx.respond({ ok = true, settled = outcome.settled, reason = outcome.reason, session = ctx.session })
            ctx.respond({ ok = false })
        end))
        ctx.onCancel(function() cancelled = true end)
        return ctx.deferred
    end,
})
MCP:AddFunction({
    id = "helpers",
    read_only = true,
    schema = { type = "object", properties = {}, required = {} },
    handler = function()
        local subject = MCP.player.Resolve({}, { default_host = true })[1]
        local get, start = MCP.util.Getter(subject), Vector(0, 0, 100)
        local trace = util.TraceLine({ start = start, endpos = -start, filter = subject })
        return {
            ok = true,
            realm = MCP.util.RealmName(),
            who = MCP.player.Identity(subject).name,
            refusal = select(2, MCP.player.Resolve({ all = true }, { allow_all = false })),
            got = { health = get("Health"), missing = get("NoSuchMethod") },
            enums = {
                MCP.util.DecodeEnum("MOVETYPE_", 2), MCP.util.DecodeEnum("MOVETYPE_", 77),
                MCP.util.ResolveEnum("IN_", "IN_DUCK"), MCP.util.DecodeBits("IN_", 6),
            },
            cut = MCP.util.Serialize({ { {} } }, { max_depth = 1 }),
            drop = MCP.trace.HitBlock(trace, start).distance,
        }
    end,
})
MCP:AddFunction({ id = "echo", handler = function(args) return args.answer end })
"""


def install_tools(game_dir):
    lua = game_dir / "addons" / "doors" / "lua" / "mcp"
    write(lua / "libraries" / "sh_doors.lua", LIBRARY)
    return write(lua / "functions" / "sh_doors.lua", TOOLS)


async def test_tool_files_use_the_whole_api(game_dir, play):
    install_tools(game_dir)
    async with play() as (engine, client):
        assert "mcp_allow_doors 1" in (await client.fails("door_open_sv"))["message"]
        engine.console("mcp_allow_doors 1; mcp_allow_unsafe 0")
        assert "mcp_allow_unsafe 1" in (await client.fails("door_open_cl", script=False))["message"]
        result = await client.ok("gmod_door_open_sv")
        assert (result["settled"], result["reason"], result["console"]) == (True, "stop", "creak\n")
        assert re.fullmatch("[0-9a-f]+", result["session"])
        error = await client.fails("door_open_sv", fail=True)
        assert (error["code"], "hinge" in error["message"]) == ("handler_error", True)
        engine.lua("jammed = true", "client")
        job = await client.ok("door_open_cl", {"async": True})
        await client.ok("job_cancel_cl", job_id=job["job_id"])
        assert engine.lua("return cancelled", "client")

        result = await client.ok("helpers_cl")
        assert (result["realm"], result["who"], result["got"], result["drop"]) == (
            "client",
            "Gordon",
            {"health": 100},
            100,
        )
        assert result["enums"] == ["MOVETYPE_WALK", 77, 4, ["IN_DUCK", "IN_JUMP"]]
        assert (result["cut"], "host" in result["refusal"]) == ([{"__truncated": True}], True)

        manifest = json.loads((game_dir / "data/mcp/manifest_server.json").read_bytes())
        schemas = {entry["id"]: entry["schema"] for entry in manifest["functions"]}
        assert schemas["helpers"] == {"type": "object", "properties": {}, "required": []}
        assert [schemas["door_open"]["properties"][name] for name in ("script", "required")] == [{}, {}]
        for declaration, said in [
            ("{ id = 'Bad-Id', handler = print }", "only a-z"),
            ("{ id = 'a', handler = print, requires = { 'undeclared' } }", "undeclared"),
            ("{ id = '_ping', handler = print }", "reserved"),
        ]:
            assert said in engine.lua(f"return select(2, pcall(MCP.AddFunction, MCP, {declaration}))")


async def test_results_of_every_shape(game_dir, play):
    install_tools(game_dir)
    write(game_dir / "secret.png", "private")
    async with play() as (_, client):

        def echo(**answer):
            return client.call("echo_sv", answer=answer)

        assert "instead of a table" in (await client.fails("echo_sv", answer=5))["message"]
        assert (await echo(result=1)).value["code"] == "tool_failed"
        assert (await echo(ok=True, content="a field like any other")).value["content"] == "a field like any other"
        text, sound = {"type": "text", "text": "hello"}, {"type": "audio", "data": "QU\nJD", "mime": "audio/ogg"}
        reply = await echo(ok=True, content=[text, sound])
        assert (reply.text, reply.media[0].data, reply.media[0].mime_type) == ("hello", b"ABC", "audio/ogg")
        for path in ("../secret.png", str(game_dir / "secret.png")):
            reply = await echo(ok=True, content=[text], path=path)
            assert (reply.value["code"], reply.media) == ("bad_answer", [])


async def test_saving_and_deleting_a_tool_file_changes_the_tools(game_dir, play, serve):
    tools = install_tools(game_dir)
    async with play() as (engine, _), serve(tools="all") as client:

        async def descriptions():
            return {tool.name: tool.description for tool in (await client.mcp.list_tools()).tools}

        async def described(name, text):
            return (await descriptions()).get(name) == text

        await client.ok("game_state_sv")
        assert await described("gmod_door_open_cl", "Open a door.")
        original = (await descriptions())["game_state_sv"]

        # Autorefresh runs a saved file again.
        handler = "function() return { ok = true } end"
        write(tools, f'MCP:AddFunction({{ id = "game_state", description = "Mine.", handler = {handler} }})')
        engine.lua("include('mcp/functions/sh_doors.lua')")
        await eventually(lambda: described("game_state_sv", "Mine."))
        assert await client.ok("game_state_sv") == {"ok": True}

        await client.ok("debug_draw_cl", draw="draw.SimpleText('left over')")
        await client.ok("light_projected_cl", pos=[0, 0, 0], angles=[0, 0, 0])
        tools.unlink()
        result = await client.ok("mcp_reload")
        assert (result["server_generation"], result["client_generation"]) == (2, 2)
        assert await described("game_state_sv", original)
        assert "gmod_door_open_sv" not in await descriptions()
        assert engine.lua("return { standIn.texts, standIn.lights }", "client") == [[], []]
        assert (await client.ok("lua_run_sv", code="print('once')"))["console"] == "once\n"
        engine.console("mcp_reload")
        assert engine.lua("return MCP.kept.generation", "client") == 3


async def test_the_manuals_example_works(game_dir, play):
    (example,) = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/gmod/addon.md").read_text(encoding="utf-8"), re.DOTALL)
    write(game_dir / "addons/mine/lua/mcp/functions/sh_heal.lua", example)
    async with play() as (engine, client):
        engine.console("mcp_allow_healing 1")
        engine.lua("Entity(1):SetHealth(5)")
        assert (await client.ok("gmod_heal_sv", name="gordon"))["health"] == 100
