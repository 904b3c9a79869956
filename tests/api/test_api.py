"""The C API, from C programs."""
import re

import pytest
from support import (LIBRARIES, PLUGINS, PROGRAMS, SANITIZED, SOURCE, compile_c, need_programs, run,
                     succeed, valgrind_reports)


def declared():
    header = "".join((SOURCE / "libcommon/include/roster" / name).read_text()
                     for name in ("roster.h", "launch.h"))
    return set(re.findall(r"\b(roster_\w+)\(", header))


def test_threads_on_separate_handles():
    done = run([PROGRAMS / "threads", PLUGINS])
    assert (done.returncode, done.stdout, done.stderr) == (0, "0 faults\n", "")


def test_children_forked_beside_busy_threads(tmp_path):
    if SANITIZED:
        pytest.skip("the sanitizers watch this build")
    program = compile_c(SOURCE / "tests/api/forks.c", tmp_path / "forks", "-pthread",
                        f"-L{LIBRARIES}", "-lroster", f"-Wl,-rpath,{LIBRARIES}")
    assert succeed([program], env={"HWLOC_PLUGINS_PATH": "/nowhere"}, timeout=200) == "150\n"


def test_tour_under_valgrind():
    need_programs("valgrind")
    if SANITIZED:
        pytest.skip("the sanitizers watch this build")
    done = run(["valgrind", "-q", "--leak-check=full", "--show-leak-kinds=definite",
                PROGRAMS / "threads", PLUGINS], env={"HWLOC_PLUGINS_PATH": "/nowhere"}, timeout=600)
    assert (done.returncode, done.stdout) == (0, "0 faults\n")
    assert [report for report in valgrind_reports(done.stderr) if " at 0x" in report] == []


def test_every_failed_allocation_is_an_error_code():
    # A made-up machine spares hwloc thousands of visits to the real one.
    machine = {"HWLOC_SYNTHETIC": "core:2 pu:1", "HWLOC_PLUGINS_PATH": "/nowhere"}
    stride = 31 if SANITIZED else 1  # a sanitized tour takes many times as long
    output = succeed([PROGRAMS / "starved", PLUGINS, stride], env=machine, timeout=600)
    allocations, reallocs = map(int, re.findall(r"\d+", output))
    assert allocations * stride > 5000 and reallocs > 0


def test_tour_calls_every_function():
    tour = (SOURCE / "tests/api/tour.c").read_text()
    assert [name for name in declared() if f"{name}(" not in tour] == []


def test_library_exports_the_header_and_nothing_else():
    listing = succeed(["nm", "-D", "--defined-only", LIBRARIES / "libroster.so"])
    exported = [line.split()[-1] for line in listing.splitlines() if line.split()[1] != "A"]
    assert {name.split("@@")[0] for name in exported} == declared()
    assert {name.split("@@")[1] for name in exported} == {"ROSTER_1", "ROSTER_2", "ROSTER_3"}
    headers = succeed(["objdump", "-p", LIBRARIES / "libroster.so"])
    assert re.search(r"SONAME +libroster\.so\.1\n", headers) and "pmix" not in headers
