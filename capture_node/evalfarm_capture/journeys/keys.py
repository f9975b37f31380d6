"""Keys by name, as a US keyboard reports them."""

from dataclasses import dataclass

MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}


@dataclass(frozen=True)
class Key:
    #: The event's `key`, `code` and `keyCode`.
    key: str
    code: str = ""
    number: int = 0
    #: What pressing it types.
    text: str = ""
    needs_shift: bool = False


_NUMBERS = {
    "Backspace": 8,
    "Tab": 9,
    "Escape": 27,
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
    "Insert": 45,
    "Delete": 46,
    **{f"F{number}": 111 + number for number in range(1, 13)},
}
_NAMED = [
    *(Key(name, name, number) for name, number in _NUMBERS.items()),
    *(Key(name, f"{name}Left", number) for name, number in zip(MODIFIERS, (18, 17, 91, 16), strict=True)),
    Key("Enter", "Enter", 13, "\r"),
]
_BY_NAME = {key.key.lower(): key for key in _NAMED}
_ALIASES = {
    "ctrl": "control",
    "cmd": "meta",
    "command": "meta",
    "option": "alt",
    "return": "enter",
    "esc": "escape",
    "del": "delete",
    "space": " ",
    "spacebar": " ",
    "\n": "enter",
    "\t": "tab",
    **{side: f"arrow{side}" for side in ("left", "up", "right", "down")},
}

#: What a key types without and with Shift, its code and its number.
_CAPS = [
    *((chr(number).lower() + chr(number), f"Key{chr(number)}", number) for number in range(65, 91)),
    *((f"{digit}{sign}", f"Digit{digit}", 48 + digit) for digit, sign in enumerate(")!@#$%^&*(")),
    *((";:", "Semicolon", 186), ("=+", "Equal", 187), (",<", "Comma", 188), ("-_", "Minus", 189)),
    *((".>", "Period", 190), ("/?", "Slash", 191), ("`~", "Backquote", 192), ("[{", "BracketLeft", 219)),
    *(("\\|", "Backslash", 220), ("]}", "BracketRight", 221), ("'\"", "Quote", 222), (" ", "Space", 32)),
]
_BY_CHARACTER = {
    character: Key(character, code, number, character, needs_shift=index == 1)
    for characters, code, number in _CAPS
    for index, character in enumerate(characters)
}


def key_for(name: str) -> Key:
    """The key with that name, or the one that types that character. Raises `ValueError` for neither."""
    name = _ALIASES.get(name.lower(), name)
    if len(name) == 1:
        return _BY_CHARACTER.get(name) or Key(name, text=name)
    if key := _BY_NAME.get(name.lower().replace("_", "").replace(" ", "")):
        return key
    raise ValueError(f"there is no key {name!r}; give one key, such as Enter, ArrowDown or Control+a")


def chord(names: str) -> list[Key]:
    """The keys of "Control+Shift+z", in the order in which they go down."""
    head, _, last = names[:-1].rpartition("+")
    last += names[-1]
    held = [key_for(name.strip()) for name in head.split("+") if name]
    if any(key.key not in MODIFIERS for key in held):
        raise ValueError(f"only {', '.join(MODIFIERS)} can be held with another key")
    last = last.strip() or last
    if held and len(last) == 1:
        # "Control+A" is written for the key, not for the capital.
        last = last.upper() if _BY_NAME["shift"] in held else last.lower()
    return [*held, key_for(last)]
