"""The recipes for GNU parallel, pdsh, Julia and R, in a PBS job on pretend hosts."""
import functools
import os
import shutil
from collections import Counter

import pytest

import clusters
import support
from clusters import recipe, reports

SLOTS = {"oak3": 3, "oak1": 1, "oak2": 2}
WORKERS = [host for host, slots in SLOTS.items() for _ in range(slots)]


@pytest.fixture
def job(tmp_path):
    """Runs a job script, whose ./simulate reports under the tag `ran`."""
    (tmp_path / "nodefile").write_text("\n".join(WORKERS) + "\n")
    (tmp_path / "simulate").write_text("#!/bin/sh\nexec report ran\n")
    (tmp_path / "simulate").chmod(0o755)
    shutil.copy(support.SOURCE / "contrib/r/roster.R", tmp_path)
    env = {"PBS_JOBID": "41.head", "PBS_NODEFILE": tmp_path / "nodefile", "PBS_NP": len(WORKERS),
           "PBS_VERSION": "TORQUE-6.1.3", "PBS_ENVIRONMENT": "PBS_BATCH"}
    return functools.partial(clusters.on_pretend_hosts, list(SLOTS), folder=tmp_path, env=env)


def test_gnu_parallel(job, tmp_path):
    support.need_programs("parallel")
    # No command ends before all six have begun, so each holds a slot of its own.
    (tmp_path / "simulate").write_text(
        '#!/bin/sh\nreport ran; touch "begun$1"\n'
        'until [ "$(ls begun* | wc -l)" = 6 ]; do sleep 0.2; done\n')
    job(recipe("GNU parallel"))
    assert Counter(command.host for command in reports(tmp_path, "ran")) == SLOTS


def test_capture_reaches_hosts_that_have_no_variables(job, tmp_path):
    support.need_programs("pdsh")
    port = job(recipe("pdsh") + "roster get main_port").strip()
    logins = reports(tmp_path, "ran")
    assert [login.host for login in logins] == sorted(SLOTS)
    for login in logins:
        assert "PBS_NODEFILE" not in login.environment
        expected = {"NODE_RANK": list(SLOTS).index(login.host), "PET_NNODES": 3,
                    "PET_NPROC_PER_NODE": SLOTS[login.host], "MASTER_ADDR": "oak3",
                    "MASTER_PORT": port}
        for name, value in expected.items():
            assert login.environment[name] == str(value)


def test_julia(job, tmp_path):
    support.need_programs("julia")
    (tmp_path / "simulate.jl").write_text(
        "foreach(worker -> println(remotecall_fetch(gethostname, worker)), workers())\n")
    assert Counter(job(recipe("Julia"), timeout=300).split()) == SLOTS


@pytest.fixture
def parallelly():
    support.need_programs("Rscript")
    if support.run(["Rscript", "-e", "library(parallelly)"]).returncode != 0:
        pytest.skip("R has no parallelly")


def test_r_starts_a_worker_for_each_core(job, parallelly, tmp_path):
    # The stand-in for ssh makes no tunnels, so both ends must use one port.
    (tmp_path / ".Rprofile").write_text("options(parallelly.makeNodePSOCK.port.increment=FALSE)\n")
    (tmp_path / "cluster.R").write_text(recipe("R"))
    assert job("Rscript cluster.R").split() == WORKERS


def ask_r(expression, env):
    hook = support.SOURCE / "contrib/r/roster.R"
    return support.run(["Rscript", "-e", f"source('{hook}'); cat(parallelly::{expression})"], env)


def test_r_cores_and_workers_outside_a_job(parallelly):
    cores = int(support.roster("cores"))
    assert ask_r("availableCores()", {}).stdout == str(cores)
    assert ask_r("availableWorkers()", {}).stdout.split() == ["localhost"] * cores


def test_r_cores_under_a_scheduler_that_parallelly_does_not_read(parallelly):
    moab = {"MOAB_JOBID": 7, "MOAB_TASKMAP": f"{os.uname().nodename}:1"}
    assert ask_r("availableCores()", moab).stdout == "1"


def test_r_gets_facts_with_their_types():
    support.need_programs("Rscript")
    done = support.run(["Rscript", "-"], stdin=f"""
        source("{support.SOURCE}/contrib/r/roster.R")
        for (key in c("job_id", "memory", "nodes", "gpu_ids", "rank", "queue", "part_cpus"))
          dput(roster_get(key))
        roster_get("nods")""", env={
        "SLURM_JOB_ID": "007", "SLURM_JOB_NODELIST": "b,a", "SLURM_TASKS_PER_NODE": "1(x2)",
        "SLURM_MEM_PER_NODE": 4096, "ROSTER_MCA_hostname": "b"})
    assert done.stdout.splitlines() == [
        '"007"', "4294967296", 'c("b", "a")', "character(0)", "NA_real_", "NA_character_", "NULL"]
    assert done.returncode != 0 and "nodes" in done.stderr


def test_r_stops_in_a_broken_job(parallelly, tmp_path):
    done = ask_r("availableWorkers()", {"PBS_NODEFILE": tmp_path / "missing"})
    assert done.returncode != 0 and "PBS_NODEFILE" in done.stderr and not done.stdout
