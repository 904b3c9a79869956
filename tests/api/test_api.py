"""The C API, from C programs."""
import re

from support import LIBRARIES, PLUGINS, PROGRAMS, SOURCE, run, succeed


def test_threads_on_separate_handles():
    done = run([PROGRAMS / "threads", PLUGINS])
    assert (done.returncode, done.stdout, done.stderr) == (0, "0 faults\n", "")


def test_every_failed_allocation_is_an_error_code():
    # A made-up machine spares hwloc thousands of visits to the real one.
    machine = {"HWLOC_SYNTHETIC": "core:2 pu:1", "HWLOC_PLUGINS_PATH": "/nowhere"}
    output = succeed([PROGRAMS / "starved", PLUGINS], env=machine, timeout=300)
    assert int(output.split()[0]) > 500


def test_library_exports_the_header_and_nothing_else():
    header = (SOURCE / "libcommon/include/roster/roster.h").read_text()
    declared = set(re.findall(r"\b(roster_\w+)\(", header))
    listing = succeed(["nm", "-D", "--defined-only", LIBRARIES / "libroster.so"])
    exported = [line.split()[-1] for line in listing.splitlines() if line.split()[1] != "A"]
    assert {name.split("@@")[0] for name in exported} == declared
    assert {name.split("@@")[1] for name in exported} == {"ROSTER_1", "ROSTER_2"}
    headers = succeed(["objdump", "-p", LIBRARIES / "libroster.so"])
    assert re.search(r"SONAME +libroster\.so\.1\n", headers) and "pmix" not in headers
