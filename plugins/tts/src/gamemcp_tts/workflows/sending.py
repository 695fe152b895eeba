"""The two ways of giving the game new scripts, each of which ends by looking at what the game then has."""

import re

import anyio

from gamemcp import ToolError
from gamemcp_tts.link.wire import Message
from gamemcp_tts.scripts.parts import normalised
from gamemcp_tts.scripts.plan import Plan
from gamemcp_tts.scripts.snapshot import Scripted, Slot
from gamemcp_tts.session import Session

RELOAD_SECONDS = 120.0
IN_PLACE_SECONDS = 30.0
VERIFY_PAUSE_SECONDS = 0.5
_VERIFY_ATTEMPTS = 4
_ELEMENT = re.compile(r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<(\w+)", re.DOTALL)


async def save_and_play(session: Session, plan: Plan, shared_guids: set[str]) -> bool:
    """Nothing acknowledges a push, and the first load that follows may be the answer to someone's fetch."""
    # The game might give the script of a shared GUID to the wrong object.
    await session.bridge.save_and_play([item.as_state() for item in plan.merged(shared_guids)], RELOAD_SECONDS)
    session.scripts.shown.clear()
    after = session.scripts.latest or plan.before
    for attempt in range(_VERIFY_ATTEMPTS):
        if attempt:
            await anyio.sleep(VERIFY_PAUSE_SECONDS)
            after = await session.scripts.fetch()
        wrong = [slot for slot, text in plan.changes.items() if normalised(after.text(slot)) != normalised(text)]
        if not wrong:
            return True
    advice = "An object that is not in the save is lost on reload. tts_restore with this backup brings the table back."
    raise _not_verified(plan, wrong, "The game reloaded, but", advice)


async def change_in_place(session: Session, plan: Plan) -> bool:
    """An object with new Lua is respawned, keeping its saved state. False if a UI could not be confirmed."""
    changes: dict[str, Message] = {}
    for (guid, kind), text in plan.changes.items():
        changes.setdefault(guid, {"guid": guid})[kind] = text
    for guid in changes.keys() & session.scripts.shown.keys():
        # Respawning goes back to the stored UI.
        changes[guid].setdefault("xml", session.scripts.shown[guid].xml)
    answers = await session.finish("scripting.change_in_place", IN_PLACE_SECONDS, changes=list(changes.values()))
    wrong: list[Slot] = []
    verified = True
    for (guid, change), found in zip(changes.items(), answers, strict=True):
        if found["guid"] != guid:
            plan.warnings.append(f"The game gave {plan.names[guid]} ({guid}) the new GUID {found['guid']}.")
        if "lua" in change and normalised(found.get("lua") or "") != normalised(change["lua"]):
            wrong.append((guid, "lua"))
        if "xml" in change:
            session.scripts.shown[guid] = Scripted(guid, plan.names[guid], xml=change["xml"])
            if _elements(found["xml"]) != _elements(change["xml"]):
                verified = False
                plan.warnings.append(f"The UI of {plan.names[guid]} has other elements than were sent: inspect it.")
    if wrong:
        raise _not_verified(plan, wrong, "The game", "Push without inPlace.")
    await session.scripts.current()
    return verified


def _elements(xml: str) -> list[str]:
    """The game writes the UI out in its own way, so only its elements can be compared."""
    return [tag.lower() for tag in _ELEMENT.findall(xml) if tag]


def _not_verified(plan: Plan, wrong: list[Slot], subject: str, advice: str) -> ToolError:
    message = f"{subject} does not have the new text of {plan.listed(wrong)}. {advice}"
    missing = [plan.label(slot) for slot in wrong]
    return ToolError("push_not_verified", message, cause="game", executed=True, details={"missing": missing})
