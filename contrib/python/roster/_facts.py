"""The library's table of facts."""
from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Union

from ._library import call, get_list, get_number, get_text

Value = Union[str, int, list[str], None]
_TYPES = ("text", "number", "list")
_SCOPES = ("job", "node", "host", "task")


@dataclass(frozen=True)
class Fact:
    name: str
    type: str
    scope: str
    help: str


@functools.cache
def facts() -> tuple[Fact, ...]:
    """Every key of Job.get() and, with the scope "node", of Job.get(key, node=)."""
    rows: list[Fact] = []
    while pointer := call("fact_at", len(rows)):
        row = pointer.contents
        rows.append(Fact(row.name.decode(), _TYPES[row.type - 1], _SCOPES[row.scope - 1],
                         row.help.decode()))
    return tuple(rows)


@functools.cache
def types(of_node: bool) -> dict[str, str]:
    return {fact.name: fact.type for fact in facts() if (fact.scope == "node") == of_node}


def read(handle: object, key: str, node: int | None) -> Value:
    # The library refuses a key that it does not know, and suggests the nearest.
    kind = types(node is not None).get(key, "text")
    name, where = (f"job_get_{kind}", []) if node is None else (f"job_node_{kind}", [node])
    if kind == "number":
        return get_number(name, handle, *where, key)
    return (get_list if kind == "list" else get_text)(name, handle, *where, key)
