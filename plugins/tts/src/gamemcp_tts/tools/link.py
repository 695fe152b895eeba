"""Running Lua, messaging the mod, and the link itself."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from gamemcp import Arguments, Result, ToolError, tool
from gamemcp_tts.link.wire import GLOBAL
from gamemcp_tts.scripts.parts import MAX_SCRIPT_CHARACTERS
from gamemcp_tts.scripts.source import as_guid
from gamemcp_tts.tools.common import TtsContext

_DEFAULT_WAIT_MS = 30_000
_LONGEST_WAIT_MS = 120_000


def _clamped(default: float) -> BeforeValidator:
    """As upstream: too much is the most, and a negative number is the default."""

    def clamp(value: Any) -> Any:
        if isinstance(value, int | float):
            return default if value < 0 else min(value, _LONGEST_WAIT_MS)
        return value

    return BeforeValidator(clamp)


class ExecuteLua(Arguments):
    script: str = Field(min_length=1, max_length=MAX_SCRIPT_CHARACTERS, description="Lua. Use `return` for a value.")
    guid: str = Field(GLOBAL, max_length=1000, description='The object to run it in, as `self`. "-1" is Global.')
    max_wait_ms: Annotated[float, Field(ge=1, le=_LONGEST_WAIT_MS), _clamped(_DEFAULT_WAIT_MS)] = Field(
        _DEFAULT_WAIT_MS, alias="maxWaitMs", description="The most to wait in all."
    )
    listen_ms: Annotated[float, Field(ge=0, le=_LONGEST_WAIT_MS), _clamped(0)] = Field(
        0,
        alias="listenAfterReturnMs",
        description="For Wait.time and coroutines: keep collecting output until the script is quiet this long.",
    )

    @field_validator("guid", mode="before")
    @classmethod
    def _global_by_default(cls, guid: Any) -> Any:
        return as_guid(guid.strip() or GLOBAL if isinstance(guid, str) else guid)


def _asked_wait(arguments: Mapping[str, Any]) -> float | None:
    """The default is no request, and is shorter than any client's patience anyway."""
    wait = float(arguments.get("max_wait_ms", _DEFAULT_WAIT_MS))
    return wait / 1000 if wait > _DEFAULT_WAIT_MS else None


@tool(
    requires="unsafe",
    group="lua",
    asked_wait=_asked_wait,
    verdict=["returnValue"],
    keywords="run eval code console snippet debug variable call function test try quick oneliner expression repl "
    "evaluate getobjectfromguid getvar setvar broadcast dump value poke invoke api experiment adhoc",
)
async def tts_execute_lua(ctx: TtsContext, args: ExecuteLua) -> Result:
    """Run Lua in the live Tabletop Simulator game. Gives returnValue, prints, customMessages and any error with its
    line.

    Return tables, objects and vectors as they are, without JSON.encode. There is no require or load, and an endless
    loop freezes the game. To change a script for good, use tts_push_scripts.
    """
    from gamemcp_tts.running import Execution

    seconds = {"max_seconds": args.max_wait_ms / 1000, "listen_seconds": args.listen_ms / 1000}
    result = await Execution(ctx.game.session, args.script.removeprefix("\ufeff"), args.guid, **seconds).run()
    return Result(result, is_error="error" in result)


@tool(
    group="lua",
    keywords="onExternalMessage event trigger notify mod payload signal ping poke external api ipc post emit "
    "dispatch handler listener command webhook bridge communicate pass table fire",
)
async def tts_send_custom_message(
    ctx: TtsContext, custom_message: Annotated[dict[str, Any], Field(alias="customMessage")]
) -> dict[str, Any]:
    """Send a JSON object to the mod's onExternalMessage(data) in Tabletop Simulator. Flat values are the safest.

    What the mod prints or sends back arrives as events.
    """
    try:
        json.dumps(custom_message, allow_nan=False)
    except (ValueError, RecursionError):
        message = "customMessage holds NaN or infinity, or is nested too deeply. Send plain JSON."
        raise ToolError("invalid_argument", message, executed=False) from None
    await ctx.game.session.bridge.send_custom(custom_message, _DEFAULT_WAIT_MS / 1000)
    return {"ok": True}


@tool(
    read_only=True,
    group="link",
    tags=["status"],
    verdict=["gameAnswers"],
    keywords="connected running gateway editor port health responding reachable online offline alive dead ping "
    "link working talking listening ready timeout refused disconnected api 39999",
)
async def tts_status(ctx: TtsContext) -> dict[str, Any]:
    """Say whether Tabletop Simulator answers and, separately, whether the gateway that shares its editor port does."""
    return await ctx.game.status()


@tool(
    group="link",
    destructive=False,
    idempotent=True,
    recorded=False,
    keywords="free 39998 in use Atom editor cannot connect vscode vs code plugin extension ide eaddrinuse address "
    "bind conflict busy occupied hogging socket disconnect detach unbind relinquish listening",
)
async def tts_release_port(ctx: TtsContext) -> dict[str, Any]:
    """Give up Tabletop Simulator's editor port, for an editor that cannot share it. games_connect takes it back.

    A gateway that another program runs is left alone.
    """
    route = ctx.game.session.bridge.route
    held, shared, route.released = route.gateway, route.role == "client", True
    if held is not None:
        await held.say_farewell()
    await ctx.game.session.bridge.close()
    if held is not None:
        return {"released": True}
    holder = "another program's gateway does. Release it there" if shared else "it will not take it unasked"
    return {"released": False, "detail": f"This server does not hold the editor port: {holder}."}
