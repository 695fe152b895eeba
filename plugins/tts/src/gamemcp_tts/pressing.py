"""Pressing a button. The game has no call for that, so we call the button's function as a click would."""

import re
from dataclasses import replace
from typing import Any

from gamemcp import ToolError, did_you_mean
from gamemcp_tts import lua, ui
from gamemcp_tts.link.wire import GLOBAL, Message
from gamemcp_tts.running import Execution
from gamemcp_tts.scripts.names import plain
from gamemcp_tts.session import Session

PRESS_SECONDS = 30.0
_HANDLER = re.compile(r"(?:(?P<owner>[^/(]+)/)?(?P<function>[^(]*)(?:\((?P<value>.*)\))?.*", re.DOTALL)


async def press(session: Session, guid: str, button: str, color: str | None, *, alt: bool) -> Message:
    """`button` is an index, a label or a function's name among the object's buttons, or an id or a text in its UI."""
    controls = await session.ask("playing.controls", guid=guid)
    color = color or controls["host"]
    match _choose(button, controls["buttons"], ui.pressable(controls.get("uiTree"))):
        case ui.Element() as element:
            if element.id:
                # What scripts have set since the UI was loaded.
                latest = await session.ask("playing.attributes", guid=guid, id=element.id)
                element = replace(element, attributes=element.attributes | ui.attributes_of(latest))
            if obstacle := element.obstacle(color) or ("" if element.handlers else "without an onClick"):
                raise ToolError("not_pressable", f"'{button}' is {obstacle}.", cause="state", executed=False)
            pressed: Message = element.as_json()
            calls = []
            for handler in element.handlers:
                owner, function, value = _parse(handler, guid)
                given = [value or ("-2" if alt else "-1"), element.id or None]
                calls.append((owner, function, [f"Player[{lua.literal(color)}]", *map(lua.literal, given)]))
        case found:
            if found.get("labelOnly"):
                raise ToolError("not_pressable", f"'{button}' is only a label: it has no size.", executed=False)
            owner, function, _ = _parse(found["clickFunction"], found["functionOwner"])
            arguments = [f"getObjectFromGUID({lua.literal(guid)})", lua.literal(color), lua.literal(alt)]
            pressed, calls = found, [(owner, function, arguments)]
    result: Message = {"pressed": pressed, "by": color, "prints": []}
    for owner, function, arguments in calls:
        outcome = await _call(session, owner, function, arguments)
        result["prints"] += outcome["prints"]
        result |= {key: outcome[key] for key in ("error", "customMessages", "executed", "note") if outcome.get(key)}
        if outcome["finishedBy"] != "return":
            break
    return result


def _choose(wanted: str, buttons: list[Message], elements: list[ui.Element]) -> Message | ui.Element:
    folded = plain(wanted).casefold()
    ways: list[list[Any]] = [
        [element for element in elements if element.id == wanted],
        [button for button in buttons if str(button["index"]) == wanted],
        [button for button in buttons if plain(str(button.get("label", ""))).casefold() == folded],
        [button for button in buttons if button.get("clickFunction") == wanted],
        [element for element in elements if element.text.casefold() == folded and not element.obstacle()],
        [element for element in elements if element.text.casefold() == folded],
        [element for element in elements if wanted in element.handlers],
    ]
    matches = next(filter(None, ways), [])
    if len(matches) > 1:
        message = f"{len(matches)} buttons answer to '{wanted}'. Give the index or id that tts_inspect_object shows."
        raise ToolError("ambiguous_button", message, executed=False)
    if not matches:
        names = [str(button.get("label") or button["index"]) for button in buttons]
        names += [element.id or element.text for element in elements]
        message = f"There is no button '{wanted}'.{did_you_mean(wanted, names)} tts_inspect_object lists them."
        raise ToolError("button_not_found", message, executed=False, details={"buttons": names[:50]})
    chosen: Message | ui.Element = matches[0]
    return chosen


def _parse(handler: str, default_owner: str) -> tuple[str, str, str | None]:
    """`function`, `Global/function` or `GUID/function`, perhaps with `(value)`."""
    found = _HANDLER.fullmatch(handler.strip())
    assert found is not None
    owner = found["owner"] or default_owner
    return GLOBAL if owner == "Global" else owner, found["function"].strip(), found["value"]


async def _call(session: Session, owner: str, function: str, arguments: list[str]) -> Message:
    """In the owner's own script, since `call` from outside can pass only one argument."""
    absent = ToolError(
        "handler_not_found",
        f"The button calls {function}, which the script of {'Global' if owner == GLOBAL else owner} does not define.",
        cause="game",
        executed=False,
    )
    if owner != GLOBAL and not await session.ask("scripting.has_script", guid=owner):
        raise absent
    code = f"local handler = rawget(_G, {lua.literal(function)}) if handler then handler({', '.join(arguments)}) end"
    execution = Execution(session, f"{code} return handler ~= nil", owner, max_seconds=PRESS_SECONDS, listen_seconds=0)
    if (outcome := await execution.run()).get("returnValue") is False:
        raise absent
    return outcome
