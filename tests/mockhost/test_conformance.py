"""What every built plugin must do, seen from a host that has only plugin.h."""
import pytest
from support import PLUGINS, PROGRAMS, SOURCE, job_cases, succeed

READ, NOT_MINE, BROKEN = range(3)
NAMES = sorted(path.parent.name for path in (SOURCE / "plugins").glob("*/Makefile.mk"))
every_plugin = pytest.mark.parametrize("name", NAMES)


def drive(name, *words):
    output = succeed([PROGRAMS / "mockhost", PLUGINS / f"roster_{name}.so", *words])
    return [line.split() for line in output.splitlines()]


def endings(lines):
    """(outcome, calls, files left open) of each reader."""
    return [tuple(map(int, line[3:])) for line in lines if line[0] == "end"]


def own_job(name):
    """Settings under which the plugin reads something."""
    if name == "hostfile":
        return ["ras_hostfile_path=/hosts", "@/hosts=n1 slots=2\nn2:3\n"]
    if name == "launchers":
        return ["OMPI_COMM_WORLD_RANK=1", "OMPI_COMM_WORLD_SIZE=2"]
    case = max((case for case in job_cases() + job_cases("cloud/*.json")
                if case.get("expect", {}).get("scheduler") == name
                and len(case["expect"].get("nodes", [])) < 9),
               key=lambda case: (len(case.get("files", {})), "rank" in case["expect"]))
    return ([f"{key}={value.replace('@DIR@', '/d')}" for key, value in case["env"].items()]
            + [f"@/d/{path}={text}" for path, text in case.get("files", {}).items()])


@every_plugin
def test_exports_one_symbol_and_needs_no_roster_library(name):
    path = PLUGINS / f"roster_{name}.so"
    symbols = succeed(["nm", "-D", "--defined-only", path]).splitlines()
    assert [line.split()[-1] for line in symbols] == ["roster_plugin_query"]
    needed = [line for line in succeed(["objdump", "-p", path]).splitlines() if "NEEDED" in line]
    assert not [line for line in needed if "roster" in line or "hwloc" in line]


@every_plugin
def test_table_is_well_formed(name):
    head, *rows = drive(name, "table")
    assert head[:4] == ["plugin", "1", "1", name] and head[4]
    readers = [tuple(row[1:]) for row in rows if row[0] == "reader"]
    assert readers and len(set(readers)) == len(readers)
    assert all(whole == "1" and role in "12345" for whole, role, _ in readers)
    for _, whole, kind, key, *help_words in (row for row in rows if row[0] == "parameter"):
        assert whole == "1" and kind in "1234" and key.startswith(f"ras_{name}_") and help_words


@every_plugin
def test_empty_environment(name):
    lines = drive(name, "read")
    if name == "local":
        assert ["node", "localhost", "6"] in lines
        return
    assert {outcome for outcome, _, _ in endings(lines)} == {NOT_MINE}
    assert [line[0] for line in lines] == ["why", "end"] * len(endings(lines))


@every_plugin
def test_wakes_on_every_variable_that_it_reads_before_declining(name):
    start = (PLUGINS / f"roster_{name}.so").read_bytes()[:2048]
    listed = start.partition(b"roster-wake\0")[2].partition(b"\0")[0].decode().split()
    read = {line[1] for line in drive(name, "read", "--reads") if line[0] == "variable"}
    assert not listed if name == "local" else listed and read <= set(listed)


@every_plugin
def test_host_table_may_be_longer_but_not_shorter(name):
    plain = drive(name, "read", *own_job(name))
    assert READ in [outcome for outcome, _, _ in endings(plain)]
    assert drive(name, "read", "--longer", *own_job(name)) == plain
    nodes = [line for line in plain if line[0] == "node"]
    assert [line for line in drive(name, "read", "--first", *own_job(name))
            if line[0] == "node"] == nodes
    assert set(endings(drive(name, "read", "--shorter", *own_job(name)))) == {(BROKEN, 0, 0)}


@every_plugin
def test_survives_failing_callbacks(name):
    job = own_job(name)
    most = max(calls for _, calls, _ in endings(drive(name, "read", *job)))
    seen = set()
    for first in sorted({*range(1, min(most, 40)), *range(max(most - 20, 1), most + 1)}):
        lines = drive(name, "read", "--fail-from", first, *job)
        assert all(left_open == 0 for _, _, left_open in endings(lines))
        for before, line in zip(lines, lines[1:]):
            assert line[0] != "end" or int(line[3]) == READ or before[0] == "why"
        seen |= {outcome for outcome, _, _ in endings(lines)}
    assert BROKEN in seen
