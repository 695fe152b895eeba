"""Screenshots, drawings, lights and panels."""

import io
from pathlib import Path

from PIL import Image

from tests.gmod.standin import DRUM
from tests.support import eventually


def looks(reply):
    """A picture's size, which scene the stand-in drew, and whether it drew the HUD."""
    assert not reply.is_error, reply.text
    (media,) = reply.media
    picture = Image.open(io.BytesIO(media.data))
    assert (media.mime_type, picture.format) == ("image/jpeg", "JPEG")
    _, green, blue = picture.getpixel((picture.width - 1, 0))
    scene = "other" if green < 50 else "player" if blue > green else "camera"
    return picture.size, scene, picture.getpixel((0, picture.height - 1))[0] > 200


async def test_screenshots_come_back_as_pictures(engine, client):
    reply = await client.call("screenshot_cl")
    assert looks(reply) == ((1280, 720), "player", True)
    path = Path(reply.value["path"])
    assert (path.read_bytes(), path.parents[1]) == (reply.media[0].data, engine.game_dir / "data/mcp/screenshots")
    assert looks(await client.call("screenshot_cl", hud=False, max_size=4096, inline=True)) == (
        (1600, 900),
        "player",
        False,
    )
    assert len((await client.call("screenshot_cl", quality=1)).media[0].data) < len(reply.media[0].data)
    only_saved = await client.call("screenshot_cl", inline=False)
    assert (only_saved.media, Path(only_saved.value["path"]).is_file()) == ([], True)

    await client.ok("entity_create_sv", pos=[-9000, 0, 0], model=DRUM)
    camera = {"origin": [-8900, 0, 50], "angles": [0, 180, 0], "max_size": 320}
    waiting = {"trigger": "#ents.FindByClass('prop_physics') == 1", "trigger_seconds": 30}
    assert looks(await client.call("screenshot_cl", camera | waiting, fov=60)) == ((320, 180), "camera", False)
    assert engine.lua("return { standIn.camera.origin.x, standIn.camera.fov }", "client") == [-8900, 60]
    assert looks(await client.call("screenshot_cl", camera, hud=True))[2]
    await eventually(lambda: engine.lua("return ents.FindByClass('prop_physics')[1]:IsDormant()", "client"))
    assert engine.lua("return table.Count(standIn.targets)", "client") == 2

    job = await client.ok("screenshot_cl", {"trigger": "now", "trigger_seconds": 30, "async": True, "max_size": 64})
    engine.lua("now = true", "client")
    assert looks(await client.call("job_collect_cl", job_id=job["job_id"]))[0] == (64, 36)


async def test_a_screenshot_is_the_games_own_frame_whatever_other_addons_draw(engine, client):
    engine.lua(
        """local inside = GetRenderTargetEx('portal', 1, 1, 0, 0, 0, 0, 0)
        hook.Add('RenderScene', 'portals', function(origin)
            sceneFrom = origin.x == 500 and 500 or sceneFrom
            render.PushRenderTarget(inside) render.RenderView({ origin = origin }) render.PopRenderTarget()
        end)
        for number = 1, 20 do
            hook.Add('CalcView', 'third person ' .. number, function(_, origin) return { origin = origin } end)
            hook.Add('PostRender', 'greedy ' .. number, function() return true end)
        end
        theirs = hook.GetTable().CalcView['third person 1']""",
        "client",
    )
    small = {"max_size": 64}
    assert looks(await client.call("screenshot_cl", small, hud=False))[1:] == ("player", False)
    assert looks(await client.call("screenshot_cl", small))[1:] == ("player", True)
    camera = {"origin": "500, 0, 50", "angles": {"p": 0, "y": 180, "r": 0}}
    assert looks(await client.call("screenshot_cl", small | camera))[1:] == ("camera", False)
    assert engine.lua("return { sceneFrom, theirs == hook.GetTable().CalcView['third person 1'] }", "client") == [
        500,
        True,
    ]

    # A hook library that keeps its own order, as ULib's does.
    engine.lua(
        "local call = hook.Call hook.Call = function(e, ...) if e ~= 'CalcView' then return call(e, ...) end end",
        "client",
    )
    assert (await client.fails("screenshot_cl", camera))["code"] == "camera_overridden"


async def test_a_screenshot_that_cannot_be_taken_says_why(engine, client):
    async def code(**arguments):
        return (await client.fails("screenshot_cl", arguments))["code"]

    assert await code(origin=[0, 0, 0]) == await code(fov=50) == "invalid_argument"
    assert await code(trigger="false", trigger_seconds=0.05) == "trigger_timeout"
    assert await code(trigger="a.b") == "lua_error"
    engine.order("pause", False)
    assert await code() == "capture_refused"
    engine.order("set", "minimised", True)
    assert await code(trigger="true", trigger_seconds=0.05) == "no_frames"


async def test_drawings_run_every_frame_until_removed(engine, client):
    def texts():
        engine.console("")
        return sorted(engine.lua("return standIn.texts", "client"))

    world = await client.ok("debug_draw_cl", draw="draw.SimpleText('world') return true")
    hud = await client.ok("debug_draw_cl", draw="draw.SimpleText('hud')", space="hud")
    assert (world["verified"], hud["hook"], texts()) == (True, "HUDPaint", ["hud", "world"])
    await client.ok("debug_draw_cl", draw="draw.SimpleText('brief')", replace=world["handle"], ttl=0.1)
    await eventually(lambda: texts() == ["hud"])
    assert "oops" in (await client.fails("debug_draw_cl", draw="error('oops')"))["message"]

    await client.ok("debug_draw_cl", draw="assert(not later, 'late')")
    engine.lua("later = true", "client")
    assert (await client.ok("games_events", gameId="gmod", match="was removed", wait=20))["events"]
    assert (await client.ok("debug_clear_cl"))["removed"] == [hud["handle"]]
    assert texts() == []
    await client.ok("debug_draw_cl", draw="draw.SimpleText('until forbidden')")
    engine.console("mcp_allow_unsafe 0")
    assert texts() == []


async def test_lights(engine, client):
    def lights():
        found = engine.lua("return standIn.lights", "client")
        return list(found.values()) if found else []

    settings = {"brightness": 3, "fov": 40, "near": 2, "distance": 500, "texture": "soft", "shadows": True}
    made = await client.ok("light_projected_cl", settings, pos=[0, 0, 100], look_at=[0, 0, 0], target=1, nocull=True)
    await client.ok("light_projected_cl", handle=made["handle"], color=[255, 0, 0], shadows=False)
    assert lights() == [
        {
            "Pos": "[0 0 100]",
            "Angles": "{90 0 0}",
            "Color": {"r": 255, "g": 0, "b": 0, "a": 255},
            "Brightness": 3,
            "FOV": 40,
            "NearZ": 2,
            "FarZ": 500,
            "Texture": "soft",
            "EnableShadows": False,
            "NoCull": True,
            "TargetEntity": 1,
        }
    ]
    assert (
        "needs angles" in (await client.fails("light_projected_cl", replace=made["handle"], pos=[0, 0, 0]))["message"]
    )
    plain = {"pos": [0, 0, 0], "angles": [0, 0, 0]}
    second = await client.ok("light_projected_cl", plain, replace=made["handle"])
    assert [light["Brightness"] for light in lights()] == [8]
    assert (await client.ok("light_projected_cl", remove=second["handle"]))["removed"]
    await client.ok("light_projected_cl", plain, ttl=0.05)
    await eventually(lambda: lights() == [])
    for _ in range(32):
        await client.ok("light_projected_cl", plain)
    assert (await client.fails("light_projected_cl", plain))["code"] == "too_many_lights"
    assert ((await client.ok("light_projected_cl", remove_all=True))["removed"], lights()) == (32, [])


async def test_the_panel_tree(engine, client):
    engine.lua(
        """local frame = vgui.Create('DFrame') frame:SetPos(100, 50) frame:SetSize(300, 200)
        local button = vgui.Create('DButton', vgui.Create('DPanel', frame)) button:SetPos(5, 6) button:SetText('Buy')
        vgui.Create('DImage', GetHUDPanel()):SetVisible(false)""",
        "client",
    )
    (frame,) = (await client.ok("gmod_panels_cl"))["panels"]
    button = frame["children"][0]["children"][0]
    assert (frame["class"], frame["width"], button["text"], button["x"], button["y"]) == ("DFrame", 300, "Buy", 105, 56)
    assert (await client.ok("gmod_panels_cl", name="BUY"))["panels"] == [button]
    rows = (await client.ok("gmod_panels_cl", depth=0, include_hidden=True))["panels"]
    assert [(row["class"], row["visible"], "children" in row) for row in rows] == [
        ("DFrame", True, False),
        ("DImage", False, False),
    ]
    assert (await client.ok("gmod_panels_cl", limit=2))["truncated"]
