"""The keys of a catalogue file, and the checks that a file's author gets told about."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

Keys = Mapping[str, type | tuple[type, ...]]

FILE: Keys = {"library": dict, "rules": dict, "examples": dict}
LIBRARY: Keys = {
    **dict.fromkeys(["name", "title", "group", "releases", "release_notes", "optional"], str),
    **dict.fromkeys(["imports", "distributions", "tied"], list),
    **dict.fromkeys(["added", "removed", "classes", "on_index", "requires", "loads"], dict),
    "built_for": str,
    "exhaustive": bool,
}
RULE: Keys = {**dict.fromkeys(["doc", "group", "explain", "python2"], str), "silent": bool}
EXAMPLES: Keys = {"setup": str, "recorded_with": list}

_ANY_CHANGE: Keys = {
    **dict.fromkeys(["rule", "broke_in", "needs", "source", "example", "unrecorded"], str),
    **dict.fromkeys(["to", "assumes", "message", "advice", "severity", "hook"], str),
    **dict.fromkeys(["deprecated_in", "deprecation_rule"], str),
}
_MEMBER: Keys = {
    **dict.fromkeys(["receiver", "reason"], str),
    **dict.fromkeys(["unique", "common", "silent", "drastic"], bool),
}
NAME: Keys = {
    **_ANY_CHANGE,
    **dict.fromkeys(["name", "value", "restore", "signature", "rewrite", "shortcut"], str),
    **dict.fromkeys(["module", "hidden", "stand_in", "raises", "no_copy"], bool),
    "back_in": str,
}
ATTRIBUTE: Keys = {**_ANY_CHANGE, **_MEMBER, "attribute": str, "value": str}
CALL: Keys = {
    **_ANY_CHANGE,
    **_MEMBER,
    **dict.fromkeys(["call", "method", "keyword_from", "rewrite", "restore"], str),
    **dict.fromkeys(["rename", "old_default", "values"], dict),
    **dict.fromkeys(["drop", "given"], (list, dict)),
    "omitted": list,
}
KINDS = {"name": NAME, "attribute": ATTRIBUTE, "call": CALL, "method": CALL}
ANY_KIND: Keys = {**NAME, **ATTRIBUTE, **CALL}
_SHOWN = {str: "a string", list: "a list", dict: "a table", bool: "true or false"}


def check(table: Any, keys: Keys, *required: str) -> None:
    """Raises a ValueError that says what is wrong with a table."""
    if not isinstance(table, dict):
        raise ValueError("it must be a table")
    for key, value in table.items():
        if key not in keys:
            from difflib import get_close_matches

            close = get_close_matches(key, keys, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"it takes {', '.join(sorted(keys))}"
            raise ValueError(f"there is no key {key!r}; {hint}")
        if not isinstance(value, wanted := keys[key]):
            kinds = wanted if isinstance(wanted, tuple) else (wanted,)
            raise ValueError(f"{key} must be {' or '.join(_SHOWN[each] for each in kinds)}")
        items = [*value.values()] if isinstance(value, dict) else value
        is_flat = keys is not FILE and key != "values"
        if is_flat and isinstance(items, list) and not all(isinstance(item, str) for item in items):
            raise ValueError(f"each entry of {key} must be a string")
    if missing := [key for key in required if key not in table]:
        raise ValueError(f"{missing[0]} is missing")
