"""The command lines of `roster run` and `roster shell`."""
from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ._library import (Handle, JobHandle, LineVariableVisitor, RosterError, WordVisitor, c_strings,
                       call, call_with_visitors, decoded, numbered, visited, written)


@dataclass
class Program:
    """One program of a launch, with the options of `roster run` that are its own."""

    command: Sequence[str]
    np: int | None = None
    hostfile: str | os.PathLike[str] | None = None
    host: str | None = None
    map_by: str | None = None
    oversubscribe: bool | None = None


@dataclass
class LaunchLine:
    """To start it, write the `files`, make the changes to the environment in `variables`, where
    None unsets, and run the `words`. Remove the files afterwards. `copies` is always 0."""

    variables: dict[str, str | None] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    copies: int = 0
    files: dict[str, bytes] = field(default_factory=dict)


def _set_options(run: Handle, options: Mapping[str, object]) -> None:
    for option, value in options.items():
        if value is not None:
            call("run_set", run, option, str(value).lower() if isinstance(value, bool)
                 else value if isinstance(value, os.PathLike) else str(value))


def plan_run(job: JobHandle, programs: Sequence[Program | Sequence[str]],
             options: Mapping[str, object]) -> LaunchLine:
    command = shutil.which("roster")
    if command is None:
        raise RosterError("tasks start under the roster command, which is not on PATH")
    run = Handle("run", "run_create", os.path.abspath(command))
    for given in programs:
        program = given if isinstance(given, Program) else Program(given)
        if isinstance(program.command, str):
            raise TypeError("a command is a list of words, not one string")
        call("run_add_program", run, c_strings(program.command))
        _set_options(run, {"np": program.np, "hostfile": program.hostfile, "host": program.host,
                           "map-by": program.map_by, "oversubscribe": program.oversubscribe})
    _set_options(run, options)

    planned = Handle("line", "job_plan_run", job, run)
    words: Iterator[bytes] = iter(call("line_words", planned))
    line = LaunchLine(words=[os.fsdecode(word) for word in iter(words.__next__, None)])
    line.variables = visited("line_variables", planned)
    for index, path in enumerate(numbered("line_file", planned)):
        line.files[path] = os.fsencode(written("line_write_file", planned, index))
    return line


def shell_line(job: JobHandle, host: str, code: str) -> LaunchLine:
    line = LaunchLine()

    def set_variable(name: bytes, value: bytes | None) -> None:
        line.variables[os.fsdecode(name)] = decoded(value)

    call_with_visitors("job_shell_line", job, host, code, visitors={
        LineVariableVisitor: set_variable,
        WordVisitor: lambda word: line.words.append(os.fsdecode(word))})
    return line
