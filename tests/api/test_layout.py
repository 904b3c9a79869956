"""The source tree against docs/architecture.md, whose table says what each directory may use."""
import re

import pytest
from support import SOURCE

ROWS = {directory: re.findall(r"`(\w+)`", uses) for directory, uses in re.findall(
    r"^\| `([\w/]+)` \|[^|]*\|([^|]*)\|$", (SOURCE / "docs/architecture.md").read_text(), re.M)
    if (SOURCE / directory).is_dir()}
BY_NAME = {directory.split("/")[-1]: directory for directory in ROWS}
SEARCHED = [SOURCE / directory for directory in ("libcommon", "plugins", "tools/roster")]
SOURCES = [path for top in ("libcommon", "plugins", "tools", "contrib")
           for path in (SOURCE / top).rglob("*") if path.suffix in (".c", ".h", ".cpp", ".hpp")
           if "libcommon/include/" not in str(path)]


def row_of(path):
    return max((row for row in ROWS if path.is_relative_to(SOURCE / row)), key=len)


def reachable(row):
    return {row}.union(*(reachable(BY_NAME[used]) for used in ROWS[row]))


def may_include(path, name):
    header = next((found.resolve() for start in (path.parent, *SEARCHED)
                   if (found := start / name).exists()), None)
    if header is None or header.parent == path.parent:
        return True
    return row_of(header) in reachable(row_of(path)) - {"plugins"}


def test_every_directory_has_a_row_below_those_that_it_uses():
    assert {row_of(path) for path in SOURCES} == set(ROWS)
    assert {str(path.parent.relative_to(SOURCE)) for path in SOURCES
            if path.is_relative_to(SOURCE / "libcommon")} <= set(ROWS)
    for position, row in enumerate(ROWS):
        assert all(BY_NAME[used] in list(ROWS)[:position] for used in ROWS[row])


def test_no_include_runs_against_the_table():
    assert [(str(path), name) for path in SOURCES
            for name in re.findall(r'^#include "(.+)"', path.read_text(), re.M)
            if not may_include(path, name)] == []


@pytest.mark.parametrize("source, name", [
    ("plugins/slurm/srun.cpp", "../launchers/mpi.hpp"), ("plugins/flux/run.cpp", "slurm/job.hpp"),
    ("libcommon/text/error.cpp", "../job/job.hpp"), ("contrib/mpirun/api.cpp", "text/error.hpp")])
def test_forbidden_include_is_seen_however_it_is_spelt(source, name):
    assert not may_include(SOURCE / source, name)
