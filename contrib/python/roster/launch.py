"""The command lines that `roster run` and `roster shell` become."""
from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field

from ._library import (Handle, RosterError, VariableVisitor, WordVisitor, c_strings, call, decoded,
                       get_number)


@dataclass
class LaunchLine:
    """`variables` are changes to the environment, in which None unsets. If `copies` is not 0 there
    is no launcher: start the words so many times, with ROSTER_RANK and ROSTER_SIZE set."""

    variables: dict[str, str | None] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)
    copies: int = 0


def _visitors(line: LaunchLine) -> tuple[object, ...]:
    def set_variable(_: object, name: bytes, value: bytes | None) -> None:
        line.variables[os.fsdecode(name)] = decoded(value)

    return (VariableVisitor(set_variable),
            WordVisitor(lambda _, word: line.words.append(os.fsdecode(word))), None)


def launch_line(job: Handle, command: Sequence[str], per: str, flags: int) -> LaunchLine:
    program = shutil.which("roster")
    if program is None:
        raise RosterError("tasks start under the roster command, which is not on PATH")
    line = LaunchLine()
    line.copies = get_number("job_launch_line", job, per, flags, os.path.abspath(program),
                             c_strings(command), *_visitors(line)) or 0
    return line


def shell_line(job: Handle, host: str, code: str) -> LaunchLine:
    line = LaunchLine()
    call("job_shell_line", job, host, code, *_visitors(line))
    return line
