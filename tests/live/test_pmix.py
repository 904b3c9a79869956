"""roster/pmix.h under a real PMIx server, by way of tests/mockhost/pmix_host.cpp."""
import json
import re

import pytest
import support
from mpi_launch import compile_report, host, openmpi4, order_of, pbs_job, run_on

HOST = support.PROGRAMS / "pmix_host"
CLIENT = support.PROGRAMS / "pmix_client"
pytestmark = pytest.mark.skipif(not HOST.exists(), reason="the PMIx library is not built")


def serve(node, plugin, policy, sizes, program, job):
    # libpmix does not free all of its own memory.
    return run_on(node, [HOST, support.PLUGINS / f"roster_{plugin}.so", policy, sizes, program],
                  {**job, "ASAN_OPTIONS": "detect_leaks=0"})


def answers(*arguments, job):
    done = serve(*arguments, CLIENT, job)
    assert done.returncode == 0, done.stderr
    return sorted(map(json.loads, done.stdout.splitlines()), key=lambda said: said["rank"])


def lsf_job(names, slots):
    return {"LSB_JOBID": 7, "LSB_MCPU_HOSTS": " ".join(f"{name} {slots}" for name in names)}


@pytest.mark.parametrize("node", ["a1", "login", "a2"])
def test_clients_see_rosters_placement(node):
    names = ["a1", "login", "a2"]
    job = lsf_job(names, 3)
    ranks = json.loads(support.roster("map", "-n", 5, "--map-by", "node", ":", "-n", 3,
                                      "--format", "json", env=job))["ranks"]
    here = [rank for rank in ranks if rank["node"] == node]
    peers = {name: ",".join(str(rank["rank"]) for rank in ranks if rank["node"] == name)
             for name in names}
    assert answers(node, "lsf", "node", "5,3", job=job) == [{
        "rank": rank["rank"], "size": 8, "universe": 9, "node_count": 3, "context_count": 2,
        "context": rank["context"], "context_size": [5, 3][rank["context"]],
        "context_rank": rank["rank"] - [0, 5][rank["context"]],
        "peers": peers[node], "local_size": len(here),
        "hosts": [other["node"] for other in ranks],
        "node_id": names.index(node), "peers_of_each": [peers[other["node"]] for other in ranks],
        "local_ranks": [other["local_rank"] for other in ranks],
    } for rank in here]


@pytest.mark.parametrize("names", [
    ["n4294967297", "n10", "n09", "n9"],
    ["blob1", "pmix2", "raw3"],
    ["b.example.org", "a.example.org"],
])
def test_names_arrive_unchanged(names):
    [said] = answers(names[1].split(".")[0], "lsf", "slot", len(names), job=lsf_job(names, 1))
    assert (said["hosts"], said["peers"]) == (names, "1")


def test_nodes_with_no_rank_are_left_out(tmp_path):
    said = answers(host(1), "pbs", "slot", 3, job=pbs_job(tmp_path, "441132"))
    assert [(one["rank"], one["node_count"], one["universe"]) for one in said] == [(2, 2, 6)]


def test_more_local_ranks_than_pmix_can_number_are_refused():
    done = serve("a1", "lsf", "slot", 70000, "/nonexistent", lsf_job(["a1"], 70000))
    assert done.returncode == 1 and re.search("roster_pmix_job_data: .*BAD.PARAM", done.stderr)


def test_an_mpi_program_runs_with_no_mpirun(tmp_path):
    # Without this, Open MPI 4 takes each rank for a job of its own.
    job = {**pbs_job(tmp_path, "1111"), "OMPI_MCA_schizo": "^orte"}
    done = serve(host(1), "pbs", "slot", "3,1", compile_report(openmpi4("mpicc")), job)
    assert order_of(done) == "111|1"


def test_only_the_pmix_library_loads_libpmix():
    support.need_programs("ldd")
    assert "libpmix" in support.succeed(["ldd", support.LIBRARIES / "libroster-pmix.so"])
    for path in support.LIBRARIES / "libroster.so", support.ROSTER:
        assert "libpmix" not in support.succeed(["ldd", path])
