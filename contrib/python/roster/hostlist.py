"""Host lists, such as "n[01-04],login"."""
from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from typing import overload

from ._library import NAME_SIZE, Handle, allocated, call, get_number, written

_UNION, _INTERSECT, _MINUS = 1, 2, 3


class HostList(Sequence[str]):
    """Host names that keep their order and repeats. str() folds them; |, & and - combine lists."""

    def __init__(self, hosts: str | Iterable[str] = "") -> None:
        expression = hosts if isinstance(hosts, str) else ",".join(hosts)
        self._handle = Handle("hostlist", "hostlist_parse", expression)

    def __len__(self) -> int:
        return int(call("hostlist_count", self._handle))

    def __iter__(self) -> Iterator[str]:
        return iter(written("hostlist_write", self._handle).split())

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> HostList: ...

    def __getitem__(self, index: int | slice) -> str | HostList:
        if isinstance(index, slice):
            return HostList(self[i] for i in range(len(self))[index])
        name = ctypes.create_string_buffer(NAME_SIZE)
        call("hostlist_nth", self._handle, range(len(self))[index], name)
        return name.value.decode()

    def find(self, name: str) -> int | None:
        """The first index of `name`."""
        return get_number("hostlist_find", self._handle, name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find(name) is not None

    def _combine(self, operation: int, other: HostList) -> HostList:
        if not isinstance(other, HostList):
            raise TypeError(f"expected a HostList, found {type(other).__name__}")
        result = HostList.__new__(HostList)
        result._handle = Handle("hostlist", "hostlist_combine", self._handle, operation,
                                other._handle)
        return result

    def __or__(self, other: HostList) -> HostList:
        return self._combine(_UNION, other)

    def __and__(self, other: HostList) -> HostList:
        return self._combine(_INTERSECT, other)

    def __sub__(self, other: HostList) -> HostList:
        return self._combine(_MINUS, other)

    def __str__(self) -> str:
        with allocated() as expression:
            call("hostlist_fold", self._handle, ctypes.byref(expression))
            return ctypes.string_at(expression).decode()

    def __repr__(self) -> str:
        return f"HostList({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HostList):
            return NotImplemented
        return str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[type[HostList], tuple[str]]:
        return HostList, (str(self),)
