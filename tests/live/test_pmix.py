"""roster/pmix.h under a real PMIx server, by way of tests/mockhost/pmix_host.cpp."""
import json
import os
import re
import sys

import pytest
import support
from mpi_launch import compile_report, host, order_of, pbs_job, run_on

HOST = support.PROGRAMS / "pmix_host"
CLIENT = support.PROGRAMS / "pmix_client"
PEAK = ("import os, sys; child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ); "
        "_, status, usage = os.wait4(child, 0); print(usage.ru_maxrss); sys.exit(status != 0)")
pytestmark = pytest.mark.skipif(not HOST.exists(), reason="the PMIx library is not built")


def serve(node, plugin, policy, sizes, program, job, told="job", before=()):
    # libpmix does not free all of its own memory.
    return run_on(node, [*before, HOST, told, support.PLUGINS / f"roster_{plugin}.so", policy,
                         sizes, program], {**job, "ASAN_OPTIONS": "detect_leaks=0"})


def answers(*arguments, job, told="job"):
    done = serve(*arguments, CLIENT, job, told)
    assert done.returncode == 0, done.stderr
    return sorted(map(json.loads, done.stdout.splitlines()), key=lambda said: said["rank"])


def lsf_job(names, slots):
    return {"LSB_JOBID": 7, "LSB_MCPU_HOSTS": " ".join(f"{name} {slots}" for name in names)}


@pytest.mark.parametrize("node", ["a1", "login", "a2"])
@pytest.mark.parametrize("told", ["job", "node"])
def test_clients_see_rosters_placement(node, told):
    names = ["a1", "login", "a2"]
    job = lsf_job(names, 3)
    ranks = json.loads(support.roster("map", "-n", 5, "--map-by", "node", ":", "-n", 3,
                                      "--format", "json", env=job))["ranks"]
    here = [rank for rank in ranks if rank["node"] == node]
    peers = {name: ",".join(str(rank["rank"]) for rank in ranks if rank["node"] == name)
             for name in names}

    def of_each(fact):
        return [fact(other) if told == "job" or other in here else None for other in ranks]

    assert answers(node, "lsf", "node", "5,3", job=job, told=told) == [{
        "rank": rank["rank"], "size": 8, "universe": 9, "node_count": 3, "context_count": 2,
        "context": rank["context"], "context_size": [5, 3][rank["context"]],
        "context_rank": rank["rank"] - [0, 5][rank["context"]],
        "peers": peers[node], "local_size": len(here),
        "global_rank": rank["rank"], "aliases": node, "oversubscribed": False,
        "folder": os.getcwd(),
        "nodes": "a1,login,a2", "job_id": "roster-example", "node_id": names.index(node),
        "hosts": of_each(lambda other: other["node"]),
        "peers_of_each": of_each(lambda other: peers[other["node"]]),
        "local_ranks": of_each(lambda other: other["local_rank"]),
    } for rank in here]


@pytest.mark.parametrize("names", [
    ["n4294967297", "n10", "n09", "n9"],
    ["blob1", "pmix2", "raw3"],
    ["b.example.org", "a.example.org"],
])
def test_names_arrive_unchanged(names):
    [said] = answers(names[1].split(".")[0], "lsf", "slot", len(names), job=lsf_job(names, 1))
    assert (said["hosts"], said["peers"]) == (names, "1")


@pytest.mark.parametrize("other, aliases", [("b.x.org", "a.x.org,a"), ("a.y.org", "a.x.org")])
def test_a_first_label_is_an_alias_where_it_names_one_node(other, aliases):
    [said] = answers("a.x.org", "lsf", "slot", 2, job=lsf_job([other, "a.x.org"], 1))
    assert (said["aliases"], said["hosts"]) == (aliases, [other, "a.x.org"])


def test_one_nodes_data_does_not_grow_with_the_others_ranks():
    """200 nodes, of which this one has 2 ranks."""
    def peak(slots):
        job = lsf_job([f"n{node}" for node in range(199)], slots)
        job["LSB_MCPU_HOSTS"] += " here 2"
        done = serve("here", "lsf", "slot", 199 * slots + 2, "true", job, "node",
                     [sys.executable, "-c", PEAK])
        assert done.returncode == 0, done.stderr
        return int(done.stdout)

    assert peak(100) < 1.5 * peak(1)


@pytest.mark.parametrize("told", ["job", "node"])
def test_valgrind_finds_no_fault_of_rosters(told):
    support.need_programs("valgrind")
    done = serve("a1", "lsf", "node", "2,2", CLIENT, lsf_job(["a1", "b.x.org"], 2), told,
                 ["valgrind", "--leak-check=full", "--child-silent-after-fork=yes"])
    reports = support.valgrind_reports(done.stderr)
    assert done.returncode == 0 and "ERROR SUMMARY" in reports[-1]
    assert [report for report in reports if "roster::pmix" in report or "Invalid" in report] == []


def test_nodes_with_no_rank_are_left_out(tmp_path):
    said = answers(host(1), "pbs", "slot", 3, job=pbs_job(tmp_path, "441132"))
    assert [(one["rank"], one["node_count"], one["universe"]) for one in said] == [(2, 2, 6)]


def test_more_local_ranks_than_pmix_can_number_are_refused():
    done = serve("a1", "lsf", "slot", 70000, "/nonexistent", lsf_job(["a1"], 70000))
    assert done.returncode == 1 and re.search("job data: .*BAD.PARAM", done.stderr)


@pytest.mark.parametrize("told", ["job", "node"])
def test_an_mpi_program_runs_with_no_mpirun(tmp_path, told):
    support.need_programs("mpicc.openmpi")
    # Without this, Open MPI 4 takes each rank for a job of its own.
    job = {**pbs_job(tmp_path, "1111"), "OMPI_MCA_schizo": "^orte"}
    done = serve(host(1), "pbs", "slot", "3,1", compile_report("mpicc.openmpi"), job, told)
    assert order_of(done) == "111|1"


def test_only_the_pmix_library_loads_libpmix():
    support.need_programs("ldd")
    assert "libpmix" in support.succeed(["ldd", support.LIBRARIES / "libroster-pmix.so"])
    for path in support.LIBRARIES / "libroster.so", support.ROSTER:
        assert "libpmix" not in support.succeed(["ldd", path])
