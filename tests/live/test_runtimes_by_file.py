"""The hand-off by file, to launchers that load nothing of roster's."""
import json
import os
import shutil
from pathlib import Path

import pytest
import support
from machines import ids_in
from mpi_launch import (LIVE, compile_report, host, need_two_cores, openmpi4, order_of,
                        pbs_job, ranks_of, run_on, two_contexts)


def write(path, *words, env=None):
    path.write_text(support.roster(*words, env=env))
    return path


class OpenMpi4:
    env = {}

    def __init__(self):
        self.mpirun = [openmpi4("mpirun")]
        self.program = compile_report(openmpi4("mpicc"))

    def by_seq(self, seq):
        return {"OMPI_MCA_orte_default_hostfile": seq, "OMPI_MCA_rmaps": "seq"}

    def by_rankfile(self, bound):
        return ["--rankfile", "rankfile", "--hostfile", "seq"]


class OpenMpi5:
    env = {"OMPI_MCA_pml": "ob1"}

    def __init__(self):
        if not os.environ.get("ROSTER_TEST_OPENMPI5"):
            pytest.skip("ROSTER_TEST_OPENMPI5 does not name the prefix of an Open MPI 5")
        tools = Path(os.environ["ROSTER_TEST_OPENMPI5"]) / "bin"
        # pretend-hosts sets these for Open MPI 4.
        self.mpirun = ["env", "-u", "OMPI_MCA_plm", "-u", "OMPI_MCA_plm_rsh_agent",
                       tools / "mpirun"]
        self.program = compile_report(tools / "mpicc")

    def by_seq(self, seq):
        return {"PRTE_MCA_prte_default_hostfile": seq,
                "PRTE_MCA_rmaps_default_mapping_policy": "seq"}

    def by_rankfile(self, bound):
        # Version 5 refuses ranks that share cores, unless it is not to bind them.
        return ["--map-by", "rankfile:file=rankfile", "--hostfile", "seq",
                *([] if bound else ["--bind-to", "none"])]


@pytest.fixture(params=[OpenMpi4, OpenMpi5])
def mpi(request):
    return request.param()


def launch_by_rankfile(mpi, folder, placement, *apps, env=None):
    for name in "rankfile", "seq":
        write(folder / name, "map", *placement, "--format", name, env=env)
    return run_on(host(1), [*mpi.mpirun, *mpi.by_rankfile(bound="--bind-to" in placement), *apps],
                  {**mpi.env, **(env or {})}, cwd=folder)


def test_seq_file_with_two_contexts(mpi, tmp_path):
    seq = write(tmp_path / "seq", "map", *two_contexts(tmp_path), "--format", "seq")
    done = run_on(host(1), [*mpi.mpirun, "-n", 4, mpi.program, ":", "-n", 4, mpi.program],
                  {**mpi.env, **mpi.by_seq(seq)})
    assert order_of(done) == "4132|4231"


def test_seq_file_inside_a_job(mpi, tmp_path):
    job = pbs_job(tmp_path, "44113")
    seq = write(tmp_path / "seq", "map", "--map-by", "node", "--format", "seq", env=job)
    done = run_on(host(1), [*mpi.mpirun, "-n", 5, mpi.program],
                  {**mpi.env, **job, **mpi.by_seq(seq)})
    assert order_of(done) == "41341"


def test_rankfile_leaves_unbound_ranks_every_cpu(mpi, tmp_path):
    done = launch_by_rankfile(mpi, tmp_path, [], "-n", 5, mpi.program,
                              env=pbs_job(tmp_path, "44113"))
    assert order_of(done) == "44113"
    assert all(ids_in(rank.cpus) >= os.sched_getaffinity(0) for rank in ranks_of(done))


def test_rankfile_binds_as_the_map_says(mpi, tmp_path):
    need_two_cores()
    placement = ["--host", f"{host(4)}:2,{host(1)}:2", "--bind-to", "core"]
    planned = json.loads(support.roster("map", *placement, "--format", "json"))["ranks"]
    ranks = ranks_of(launch_by_rankfile(mpi, tmp_path, placement, "-n", 4, mpi.program))
    assert [(rank.host, ids_in(rank.cpus)) for rank in ranks] == [
        (rank["node"], ids_in(rank["cpus"])) for rank in planned]


@pytest.mark.parametrize("words, order", [
    (["hosts", "--format", "hydra"], "44113"),
    (["map", "--map-by", "node", "--format", "seq"], "41341"),
])
def test_mpich(tmp_path, words, order):
    support.need_programs("mpicc.mpich", "mpiexec.mpich")
    agent = tmp_path / "agent"
    agent.write_text(f'#!/bin/sh\nexec "{LIVE}/pretend-hosts" --on "$@"\n')
    agent.chmod(0o755)
    job = pbs_job(tmp_path, "44113")
    hosts = write(tmp_path / "hosts", *words, env=job)
    done = run_on(host(1), ["mpiexec.mpich", "-launcher", "rsh", "-launcher-exec", agent,
                            "-localhost", "127.0.0.1", "-f", hosts,
                            compile_report(shutil.which("mpicc.mpich"))],
                  {**job, "UCX_TLS": "self,sysv"})  # over TCP, MPI_Finalize sometimes hangs
    assert order_of(done) == order
