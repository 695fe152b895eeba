"""Bevy's names for keys, from the ways that people write them. Characters are placed as on a US keyboard."""

from typing import Any

from gamemcp import ToolError, did_you_mean

KEY_CODE = "bevy_input::keyboard::KeyCode"
_PUNCTUATION = {
    "Backquote": "`~",
    "Minus": "-_",
    "Equal": "=+",
    "BracketLeft": "[{",
    "BracketRight": "]}",
    "Backslash": "\\|",
    "Semicolon": ";:",
    "Quote": "'\"",
    "Comma": ",<",
    "Period": ".>",
    "Slash": "/?",
}
# Each key's character without Shift, and with it.
_CHARACTERS = {
    **{f"Key{letter.upper()}": letter + letter.upper() for letter in "abcdefghijklmnopqrstuvwxyz"},
    **{f"Digit{digit}": digit + shifted for digit, shifted in zip("1234567890", "!@#$%^&*()", strict=True)},
    **_PUNCTUATION,
}
_TYPED = {"Space": " ", "Enter": "\r", "Tab": "\t"}
_BY_CHARACTER = {character: code for code, both in (_CHARACTERS | _TYPED).items() for character in both} | {
    "\n": "Enter"
}
_MODIFIERS = ("Shift", "Control", "Alt", "Super")
# These have the same name as a key's place and as its meaning.
_NAMED = (
    *_TYPED,
    *("Escape", "Backspace", "Delete", "Insert", "Home", "End", "PageUp", "PageDown", "CapsLock", "Pause"),
    *(f"Arrow{way}" for way in ("Up", "Down", "Left", "Right")),
    *(f"F{number}" for number in range(1, 25)),
)
_NUMPAD = (*"0123456789", "Add", "Subtract", "Multiply", "Divide", "Decimal", "Enter")
_CODES = (
    *_CHARACTERS,
    *_NAMED,
    *(modifier + side for modifier in _MODIFIERS for side in ("Left", "Right")),
    *(f"Numpad{key}" for key in _NUMPAD),
)
_SPELLINGS = {
    **{code.lower(): code for code in _CODES},
    **{modifier.lower(): f"{modifier}Left" for modifier in _MODIFIERS},
    **{way.lower(): f"Arrow{way}" for way in ("Up", "Down", "Left", "Right")},
    "ctrl": "ControlLeft",
    "cmd": "SuperLeft",
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
}


def key_code(name: str, others: tuple[str, ...] = ()) -> str:
    """`others` are more codes that the game knows."""
    if code := _BY_CHARACTER.get(name) or _SPELLINGS.get(name.strip().lower()) or (name in others and name):
        return code
    message = (
        f"There is no key '{name[:50]}'.{did_you_mean(name, _CODES)} Use Bevy's KeyCode names, such as KeyW or Space."
    )
    raise ToolError("invalid_argument", message, executed=False)


def key_fields(code: str, *, shifted: bool = False) -> dict[str, Any]:
    """What a KeyboardInput says about the key."""
    if code in _CHARACTERS:
        return character_fields(_CHARACTERS[code][shifted])
    meaning = code.removesuffix("Left").removesuffix("Right") if code.startswith(_MODIFIERS) else code
    logical = meaning if meaning in (*_NAMED, *_MODIFIERS) else {"Unidentified": "Unidentified"}
    return {"key_code": code, "logical_key": logical, "text": _TYPED.get(code)}


def character_fields(character: str) -> dict[str, Any]:
    code = _BY_CHARACTER.get(character)
    if code in _TYPED:
        return key_fields(code)
    place = code or {"Unidentified": "Unidentified"}
    return {"key_code": place, "logical_key": {"Character": character}, "text": character}
