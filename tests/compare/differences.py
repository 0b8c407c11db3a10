"""Where two JSON documents differ."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

TEXT_FIELDS = {"message", "next", "reason", "problems"}
# States and table items hold messages, so their sizes follow the wording.
TEXT_SIZES = {"largest_state_bytes", "table_read_units", "table_write_units"}
MAX_OBJECT_LENGTH = 160

ABSENT = object()


@dataclass(frozen=True)
class Difference:
    path: str
    old: object
    new: object

    def __str__(self) -> str:
        old, new = show(self.old), show(self.new)
        if len(old) + len(new) < 60:
            return f"{self.path}: {old} -> {new}"
        return f"{self.path}:\n    old {old}\n    new {new}"


def show(value: object) -> str:
    if value is ABSENT:
        return "(absent)"
    text = json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict | list) and len(text) > MAX_OBJECT_LENGTH:
        return text[:MAX_OBJECT_LENGTH] + "..."
    return text


def between(old: object, new: object, path: str = "") -> Iterator[Difference]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from between(old.get(key, ABSENT), new.get(key, ABSENT), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        yield from between_lists(old, new, path)
    else:
        yield Difference(path, old, new)


def between_lists(old: list[object], new: list[object], path: str) -> Iterator[Difference]:
    """Aligned first, so that one added write is one difference and does not shift the rest."""
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        pairs = zip_longest(old[old_start:old_end], new[new_start:new_end], fillvalue=ABSENT)
        for offset, (before, after) in enumerate(pairs):
            index = (old_start if after is ABSENT else new_start) + offset
            yield from between(before, after, f"{path}[{index}]")


def without_text(value: Any, field: str = "") -> Any:
    """Only the wording goes: a message that appears or disappears is still a difference."""
    if isinstance(value, dict):
        return {key: without_text(it, key) for key, it in value.items() if key not in TEXT_SIZES}
    if isinstance(value, list):
        return [without_text(it, field) for it in value]
    return "(text)" if isinstance(value, str) and field in TEXT_FIELDS else value
