"""Where every rank runs: `roster map`, `encode` and `decode`."""
from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ._library import (UNKNOWN, CRank, Handle, allocated, c_strings, call, decoded, get_number,
                       get_text, known, numbered, written)
from .job import Job

_RANKS, _NODES, _HEAD = 1, 2, 4
_FROM_JSON = 1


@dataclass(frozen=True)
class Context:
    """One program of a launch, with the options of `roster map`."""

    np: int | None = None
    hostfile: str | os.PathLike[str] | None = None
    host: str | None = None
    map_by: str | None = None
    bind_to: str | None = None
    oversubscribe: bool | None = None
    label: str | None = None


@dataclass(frozen=True)
class PoolNode:
    """An entry of a runtime's own list of nodes."""

    name: str
    slots: int
    other_ranks: int = 0
    is_here: bool = False


@dataclass(frozen=True)
class MapNode:
    name: str | None
    slots: int | None
    daemon: int | None
    architecture: str | None


@dataclass(frozen=True)
class Rank:
    rank: int
    node: int
    local_rank: int
    node_rank: int
    context: int
    cpus: str | None


def _rank(found: CRank) -> Rank:
    return Rank(found.rank, found.node, found.local_rank, found.node_rank, found.context,
                decoded(found.cpus))


def _numbers(values: Sequence[int | None]) -> ctypes.Array[ctypes.c_int64]:
    return (ctypes.c_int64 * len(values))(*(UNKNOWN if each is None else each for each in values))


class Map:
    """A placement. map[rank] is one rank, and len(map) their number."""

    def __init__(self, packed: bytes) -> None:
        """Unpacks what encode() gave."""
        self._handle = Handle("map", "map_decode", bytes(packed), len(packed))

    @classmethod
    def _made_by(cls, maker: str, *arguments: object) -> Map:
        made = cls.__new__(cls)
        made._handle = Handle("map", maker, *arguments)
        return made

    @classmethod
    def read(cls, path: str | os.PathLike[str], *, json: bool = False) -> Map:
        """From a packed map, or from what text("json") gave."""
        return cls._made_by("map_read", None, path, _FROM_JSON * json)

    def __reduce__(self) -> tuple[type[Map], tuple[bytes]]:
        return Map, (self.encode(),)

    def __len__(self) -> int:
        return int(call("map_number", self._handle, _RANKS))

    def __getitem__(self, rank: int) -> Rank:
        found = CRank()
        call("map_get_rank", self._handle, range(len(self))[rank], ctypes.byref(found))
        return _rank(found)

    def node(self, index: int) -> MapNode:
        slots, daemon = (get_number("map_node_number", self._handle, index, key)
                         for key in ("slots", "daemon"))
        name, architecture = (get_text("map_node_text", self._handle, index, key)
                              for key in ("name", "architecture"))
        return MapNode(name, slots, daemon, architecture)

    @property
    def nodes(self) -> list[MapNode]:
        return [self.node(index) for index in range(call("map_number", self._handle, _NODES))]

    @property
    def labels(self) -> list[str]:
        """One for each context."""
        return numbered("map_label", self._handle)

    @property
    def head(self) -> int | None:
        return known(call("map_number", self._handle, _HEAD))

    def find_node(self, name: str) -> int | None:
        return get_number("map_find_node", self._handle, name)

    def ranks_on(self, node: int) -> list[Rank]:
        ranks = (CRank * (get_number("map_ranks_on", self._handle, node, None, 0) or 0))()
        get_number("map_ranks_on", self._handle, node, ranks, len(ranks))
        return [_rank(each) for each in ranks]

    def set_head(self, name: str) -> None:
        call("map_set_head", self._handle, name)

    def set_daemons(self, ids: Sequence[int | None]) -> None:
        call("map_set_daemons", self._handle, _numbers(ids), len(ids))

    def set_other_ranks(self, counts: Sequence[int]) -> None:
        call("map_set_other_ranks", self._handle, _numbers(counts), len(counts))

    def set_architectures(self, names: Sequence[str | None]) -> None:
        call("map_set_architectures", self._handle, c_strings(names), len(names))

    def encode(self) -> bytes:
        size = ctypes.c_size_t()
        with allocated() as packed:
            call("map_encode", self._handle, ctypes.byref(packed), ctypes.byref(size))
            return ctypes.string_at(packed, size.value)

    def text(self, format: str | None = None, *, on: str | None = None,
             job: Job | None = None) -> str:
        """What `roster decode --format FORMAT --on HOST` prints. A rank file counts the cores of
        the job's machine."""
        return written("map_write", self._handle, job and job._handle, format, on)


def place(*contexts: Context, job: Job | None = None, nodes: Iterable[PoolNode] = ()) -> Map:
    """Places the contexts, or one rank on every slot: on `nodes`, else on the job's."""
    plan = Handle("plan", "plan_create")
    for context in contexts or [Context()]:
        call("plan_add_context", plan, context.label)
        for name, value in vars(context).items():
            if name != "label" and value is not None:
                call("plan_set", plan, name.replace("_", "-"), str(value))
    own = list(nodes)
    for node in own:
        call("plan_add_node", plan, node.name, node.slots, node.other_ranks, node.is_here)
    job = job or (None if own else Job(check=False))
    return Map._made_by("map_place", job and job._handle, plan)


def map_formats() -> list[str]:
    return numbered("map_format")
