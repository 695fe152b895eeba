"""Text in the world and on the screen."""

import contextlib

from gamemcp import ToolError
from gamemcp_bevy.engine.audio.cues import CUE_NAMES
from gamemcp_bevy.engine.audio.recordings import names_a_file
from gamemcp_bevy.engine.authoring import attach, built, buried, create, free_name, noted, refuse_unused, session_of
from gamemcp_bevy.engine.engine import Call, Engine
from gamemcp_bevy.engine.geometry.lettering import missing_characters, use_font
from gamemcp_bevy.engine.registry import Json, command, on_start
from gamemcp_bevy.engine.world import Transform
from gamemcp_bevy.engine.world.components.interface import Hud, Label, Sign, Tooltip
from gamemcp_bevy.shared.tools.interface import (
    ADD_HUD,
    ADD_LABEL,
    ADD_NOTIFICATION,
    ADD_SIGN,
    ADD_TOOLTIP,
    AddHud,
    AddLabel,
    AddNotification,
    AddSign,
    AddTooltip,
    Notification,
)


def _load_font(engine: Engine) -> None:
    if font := engine.config.settings.font:
        use_font(font)


@on_start
def _choose_font(engine: Engine) -> None:
    """A font that cannot be read leaves the default for text that exists, and is reported when more is added."""
    with contextlib.suppress(ToolError):
        engine.service(_load_font)


def _unwritable(call: Call, text: str) -> str | None:
    call.engine.service(_load_font)
    missing = missing_characters(text)
    return (
        f"The font lacks {missing[:20]}, which will show as boxes. The setting bevy.font picks another."
        if missing
        else None
    )


@command(ADD_SIGN)
def gen_add_sign(call: Call, args: AddSign) -> Json:
    # Whoever gives a rotation and says nothing of billboards wants the sign to stay turned that way.
    is_turned = args.rotation is not None and any(args.rotation)
    sign = built(Sign, args, billboard=args.billboard if "billboard" in args.model_fields_set else not is_turned)
    if is_turned and sign.billboard:
        raise ToolError("invalid_argument", "A billboard faces the camera. Give either billboard true or a rotation.")
    name = args.name or free_name(call.world, "Sign_" + " ".join(args.text.split())[:10].strip())
    transform = Transform(position=args.position, rotation_degrees=args.rotation or (0, 0, 0))
    return create(call, name, transform, sign, notes=[buried(call.world, args.position), _unwritable(call, args.text)])


@command(ADD_HUD)
def gen_add_hud(call: Call, args: AddHud) -> Json:
    refuse_unused(args, {"category": {"score"}}, args.element_type)
    world = call.world
    name = args.id or free_name(world, f"Hud_{args.element_type}")
    huds = {entity.name: hud for entity, hud in world.having(Hud)}
    order = huds[name].order if name in huds else max((hud.order + 1 for hud in huds.values()), default=0)
    hud = built(Hud, args, order=order)
    note = _unwritable(call, f"{args.label or ''}{args.initial_value or ''}")
    return attach(call, name, hud, note) if name in huds else create(call, name, Transform(), hud, notes=[note])


@command(ADD_LABEL)
def gen_add_label(call: Call, args: AddLabel) -> Json:
    return attach(call, args.entity_id, built(Label, args), _unwritable(call, args.text))


@command(ADD_TOOLTIP)
def gen_add_tooltip(call: Call, args: AddTooltip) -> Json:
    return attach(call, args.entity_id, built(Tooltip, args), _unwritable(call, args.text))


@command(ADD_NOTIFICATION)
def gen_add_notification(call: Call, args: AddNotification) -> Json:
    if args.sound and names_a_file(args.sound):
        raise ToolError("invalid_argument", f"A notification plays no file. Use one of {', '.join(CUE_NAMES)}.")
    notification, note = built(Notification, args), _unwritable(call, args.text)
    session_of(call.engine).notify(notification)
    return {"notification": notification.model_dump(exclude_none=True), **noted(note)}
