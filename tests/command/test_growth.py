"""Large input: the work grows with its size, and what passes a limit is refused in little memory.

The limits on CPU time are many times what the work takes, and far below what its square would.
"""
import fcntl
import json
import os
import resource
import subprocess
import sys

import pytest
from support import (LIBRARIES, ROSTER, SANITIZED, SOURCE, environment,
                     need_programs, refusal, roster, succeed)

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer needs terabytes of address space")


def bounded(megabytes=512):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    return {"preexec_fn": limit}


def test_flux_resources_with_an_entry_for_each_node():
    entries = [{"rank": str(i), "children": {"core": "0-3"}} for i in range(200000)]
    document = {"version": 1, "execution": {"nodelist": ["n[1-200000]"], "R_lite": entries}}
    assert roster("--mca", "ras_flux_resources", "-", "get", "num_slots",
                  stdin=json.dumps(document), **bounded()) == "800000\n"


def test_questions_about_every_node(tmp_path):
    (tmp_path / "hosts").write_text("".join(f"n{i * 7 % 100003}.x:{1 + i * i % 5}\n"
                                            for i in range(100000)))
    code = """if True:
        import roster
        placed = roster.Map(roster.place(roster.Context(hostfile="hosts")).encode())
        print(sum(len(placed.ranks_on(placed.find_node(f"n{i * 7 % 100003}"))) == 1 + i * i % 5
                  for i in range(100000)))"""
    env = {"PYTHONPATH": SOURCE / "contrib/python", "ROSTER_LIBRARY": LIBRARIES / "libroster.so.1"}
    assert succeed([sys.executable, "-B", "-c", code], env=env, cwd=tmp_path,
                   **bounded()) == "100000\n"


@pytest.mark.parametrize("operation,wanted", [("union", 1010000), ("minus", 990000)])
def test_set_operation_with_thousands_of_arguments(operation, wanted):
    folded = roster("hostlist", operation, "n[1-1000000]", *(f"n{i},x{i}" for i in range(1, 10001)),
                    **bounded())
    assert roster("hostlist", "count", stdin=folded) == f"{wanted}\n"


@pytest.mark.parametrize("policy", ["slot", "node"])
def test_thousands_of_contexts(policy):
    job = {"SLURM_JOB_NODELIST": "n[1-500000]", "SLURM_TASKS_PER_NODE": "1(x500000)"}
    placed = roster("map", "--map-by", policy, *"-n 2 :".split() * 5000, "-n", 1, "--format", "seq",
                    env=job, **bounded())
    assert placed.split() == [f"n{i}" for i in range(1, 10002)]


def test_oversubscribed_uneven_rounds_stay_small():
    words = "--oversubscribe --host a:2,b:1,c:2 --map-by node".split()
    assert len(roster("encode", "-n", 2000000000, *words, stdin=b"", **bounded(100))) < 100
    packed = roster("encode", "-n", 3005, *words, stdin=b"")
    ranks = json.loads(roster("decode", "-", "--format", "json", stdin=packed))["ranks"]
    assert "".join(rank["node"] for rank in ranks) == "abcac" + "abc" * 1000
    assert [rank["local_rank"] for rank in ranks[-3:]] == [1001, 1000, 1001]
    on_b = json.loads(roster("decode", "-", "--on", "b", "--format", "json", stdin=packed))["ranks"]
    assert on_b == [rank for rank in ranks if rank["node"] == "b"]


@pytest.mark.parametrize("line", ["n[1-1000000]", "n[{}-1000000]"])
def test_short_host_file_past_the_limit(line):
    text = "".join(line.format(i) + "\n" for i in range(2200))
    assert "limit of 2147483647" in refusal("map", "--hostfile", "-", stdin=text, **bounded())


@pytest.mark.parametrize("lists", ["n[1-16777216] x", "x n[1-16777216]", "n[0-99999999999/2] x"])
def test_union_past_the_limit(lists):
    assert "limit of 16777216" in refusal("hostlist", "union", *lists.split(), **bounded())


def test_non_blocking_streams_are_waited_on():
    (source, feed), (result, sink) = os.pipe(), os.pipe()
    for descriptor in (source, sink):
        fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_NONBLOCK)
    with subprocess.Popen([ROSTER, "hostlist", "expand"], env=environment(), stdin=source,
                          stdout=sink) as command:
        os.close(sink)
        with pytest.raises(subprocess.TimeoutExpired):
            command.wait(0.2)
        os.write(feed, b"n[1-200000]\n")
        os.close(feed)
        with open(result) as output:
            assert len(output.readlines()) == 200000
    assert command.returncode == 0


@pytest.mark.parametrize("words, walks", [("exec -- /bin/true", False), ("cores", False),
                                          ("memory", False), ("cores --physical", True)])
def test_task_does_not_walk_the_machine(tmp_path, words, walks):
    need_programs("strace")
    if SANITIZED:
        pytest.skip("LeakSanitizer does not run under strace")
    task = {"SLURM_JOB_ID": 1, "SLURM_JOB_NODELIST": "n1", "SLURM_JOB_CPUS_PER_NODE": 128,
            "SLURM_STEP_ID": 0, "SLURM_STEP_NODELIST": "n1", "SLURM_STEP_TASKS_PER_NODE": 128,
            "SLURMD_NODENAME": "n1", "SLURM_PROCID": 3, "SLURM_LOCALID": 3,
            "CUDA_VISIBLE_DEVICES": "0,1"}
    succeed(["strace", "-e", "trace=%file", "-o", tmp_path / "calls", ROSTER, *words.split()],
            env=task)
    assert ("cpu0/topology" in (tmp_path / "calls").read_text()) == walks
