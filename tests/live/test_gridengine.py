"""roster's answers inside real Grid Engine jobs, against what the master says it granted."""
import os
from collections import Counter

import pytest
from mpi_launch import compile_report
from running import SCRIPT, check_mpi, check_script

import clusters
import support
from clusters import reports

QSUB = "qsub -V -cwd -j y -o output"
GRANTED = "qstat -g t -s r | grep SLAVE | grep -o 'all.q@[^ ]*' | cut -d@ -f2 > granted\n"


@pytest.fixture(scope="module")
def cell():
    support.need_programs("sge_qmaster", "sge_execd", "qsub")
    if os.geteuid() != 0:
        pytest.skip("Grid Engine's daemons need root")
    with clusters.start(clusters.Cluster, "gridengine-cluster") as started:
        yield started


def submit(cell, options, script, folder):
    # Grid Engine gives a job a PATH of its own.
    cell.batch(f"{QSUB} {options}", f'PATH="{clusters.search_path()}"\n{script}', folder)


def full_name(report):
    return f"{report.host}.cluster.test"


@pytest.mark.parametrize("pe, size", [("fill", 7), ("round", 5)])
def test_parallel_job(cell, tmp_path, pe, size):
    submit(cell, f"-pe {pe} {size}", GRANTED + "report script", tmp_path)
    [script] = reports(tmp_path, "script")
    granted = Counter((tmp_path / "granted").read_text().split())
    assert sum(granted.values()) == size and len(granted) == 3
    assert dict(script.slots) == granted
    expected = {"scheduler": "sge", "job_id": script.environment["JOB_ID"], "node_rank": 0,
                "main_address": full_name(script), "cores": granted[full_name(script)],
                "rank": None, "warnings": []}
    assert {key: script.model[key] for key in expected} == expected


def test_capture_reaches_the_tasks_of_qrsh(cell, tmp_path):
    submit(cell, "-pe fill 7", """
        report script
        roster capture > job.yaml
        for host in $(roster hosts); do
          qrsh -inherit -V -cwd "$host" env PATH="$PATH" \
            roster --replay job.yaml --here exec -- report task
        done""", tmp_path)
    [script], tasks = reports(tmp_path, "script"), reports(tmp_path, "task")
    names = [name for name, _ in script.slots]
    assert sorted(map(full_name, tasks)) == sorted(names)
    for task in tasks:
        assert int(task.environment["NODE_RANK"]) == names.index(full_name(task))
        assert task.environment["MASTER_ADDR"] == full_name(script)
        assert int(task.environment["MASTER_PORT"]) == script.model["main_port"]


def test_task_on_the_scripts_host_has_the_jobs_nodes(cell, tmp_path):
    """It gets the job's total in NSLOTS, and no PE_HOSTFILE."""
    submit(cell, "-pe fill 7", 'report script\nqrsh -inherit -cwd "$(roster get main_address)" '
           'env PATH="$PATH" ROSTER_MCA_mca_base_component_path='
           '"$ROSTER_MCA_mca_base_component_path" report task', tmp_path)
    [script], [task] = reports(tmp_path, "script"), reports(tmp_path, "task")
    assert "PE_HOSTFILE" not in task.environment and task.environment["NSLOTS"] == "7"
    assert (task.slots, task.model["cores"]) == (script.slots, script.model["cores"])


def test_mpirun_ranks_agree_with_the_script(cell, tmp_path):
    support.need_programs("mpirun.openmpi")
    submit(cell, "-pe fill 7", "report script\n"
           "mpirun.openmpi --allow-run-as-root --bind-to none -x PATH -n 7 report rank", tmp_path)
    [script], ranks = reports(tmp_path, "script"), reports(tmp_path, "rank")
    assert Counter(map(full_name, ranks)) == dict(script.slots)
    for number, rank in enumerate(ranks):
        assert (rank.model["rank"], rank.own_node) == (number, full_name(rank))
        assert rank.slots == script.slots
        for key in ("main_address", "main_port"):
            assert rank.model[key] == script.model[key]


def test_array_elements_have_one_slot_and_their_own_port(cell, tmp_path):
    (tmp_path / "element").write_text(f'PATH="{clusters.search_path()}" report element\n')
    cell.run(f"{QSUB} -sync y -t 1-2 element", tmp_path)
    elements = reports(tmp_path, "element")
    assert [element.slots for element in elements] == [[(full_name(e), 1)] for e in elements]
    assert len({element.model["main_port"] for element in elements}) == 2


def test_serial_job_ignores_the_host_file_of_its_submitter(cell, tmp_path):
    (tmp_path / "inner").write_text(f'PATH="{clusters.search_path()}" report inner\n')
    submit(cell, "-pe round 3", f"{QSUB} -sync y inner", tmp_path)
    [inner] = reports(tmp_path, "inner")
    assert "PE_HOSTFILE" in inner.environment
    assert inner.slots == [(full_name(inner), 1)]


def test_memory_and_time(cell, tmp_path):
    submit(cell, "-pe fill 4 -q all.q@n1 -N sweep -l h_rt=600,h_vmem=1G",
           "report script; ulimit -v > limit; roster capture > job.yaml", tmp_path)
    [script] = reports(tmp_path, "script")
    expected = {"job_name": "sweep", "queue": "all.q", "restart_count": 0, "array_index": None,
                "memory": 4 << 30, "scratch": script.environment["TMP"], "warnings": []}
    assert {key: script.model[key] for key in expected} == expected
    assert int((tmp_path / "limit").read_text()) << 10 == script.model["memory"]
    assert 550 < script.model["time_left"] <= 600
    assert support.model("--replay", tmp_path / "job.yaml") | {"time_left": 0} == (
        script.model | {"time_left": 0})


@pytest.mark.parametrize("launcher, compiler", [("openmpi", "mpicc.openmpi"),
                                                ("hydra", "mpicc.mpich")])
def test_run(cell, tmp_path, launcher, compiler):
    support.need_programs(compiler)
    submit(cell, "-pe fill 7", f"export ROSTER_MCA_run_launcher={launcher}; report script{SCRIPT}"
           f"roster run -- {compile_report(compiler)} > mpi", tmp_path)
    [script] = reports(tmp_path, "script")
    hosts = [name.split(".")[0] for name, slots in script.slots for _ in range(slots)]
    check_script(tmp_path, hosts)
    check_mpi((tmp_path / "mpi").read_text(), hosts)
