"""roster's answers inside real Slurm jobs, against where the tasks really ran."""
from collections import Counter

import pytest

import clusters
import support
from clusters import reports

UNEVEN = "-N3 -n8 -w n[01-03]"
UNEVEN_SLOTS = [("n01", 4), ("n02", 3), ("n03", 1)]
NODE_OF_HOST = {"box7": "alias1"}


@pytest.fixture(scope="module")
def cluster():
    with clusters.start_slurm(EXTRA="LaunchParameters=use_interactive_step") as started:
        yield started


@pytest.fixture
def slurm(cluster):
    yield cluster
    cluster.cancel_jobs()


def node_of(report):
    return NODE_OF_HOST.get(report.host, report.host)


def check_launch(tasks, launcher, rank_variable):
    """Every task knows its rank and its node, and all agree on where to meet."""
    on_node = Counter(map(node_of, tasks))
    before = Counter()
    for rank, task in enumerate(tasks):
        node = node_of(task)
        assert int(task.environment[rank_variable]) == rank
        expected = {"scheduler": "slurm", "launcher": launcher, "rank": rank, "size": len(tasks),
                    "local_rank": before[node], "local_size": on_node[node],
                    "main_address": node_of(tasks[0]), "main_port": tasks[0].model["main_port"],
                    "warnings": []}
        assert {key: task.model[key] for key in expected} == expected
        assert task.own_node == node
        assert task.slots == tasks[0].slots
        before[node] += 1


def check_step(tasks):
    check_launch(tasks, "srun", "SLURM_PROCID")
    assert dict(tasks[0].slots) == Counter(map(node_of, tasks))


@pytest.mark.parametrize("options, step, size", [
    pytest.param(UNEVEN, "", 8, id="uneven"),
    pytest.param(UNEVEN + " -m cyclic", "-m cyclic", 8, id="cyclic"),
    pytest.param("-N2 -n6 -w n[01-02] -m plane=2", "-m plane=2", 6, id="plane"),
    pytest.param("-N2 -n5 -c4 -w n04,gpu-1-1", "-c4", 5, id="threads"),
    pytest.param("-N2 -n4 -w alias1,n03", "", 4, id="node-name-is-no-host-name"),
])
def test_script_foretells_where_tasks_run(slurm, tmp_path, options, step, size):
    slurm.sbatch(options, f"report script; srun {step} report task", tmp_path)
    [script], tasks = reports(tmp_path, "script"), reports(tmp_path, "task")
    assert len(tasks) == size
    check_step(tasks)
    assert script.slots == tasks[0].slots
    assert script.own_node == node_of(script)
    assert (script.model["rank"], script.model["warnings"]) == (None, [])
    for key in ("job_id", "main_address", "main_port"):
        assert script.model[key] == tasks[0].model[key]
    for task in tasks:
        assert task.model["cores"] == int(task.environment["SLURM_CPUS_ON_NODE"])
        assert task.model["task_cores"] == (4 if "-c4" in options else None)


def test_step_on_some_nodes(slurm, tmp_path):
    slurm.sbatch(UNEVEN, "srun -N2 -n3 -w n[02-03] report task", tmp_path)
    tasks = reports(tmp_path, "task")
    check_step(tasks)
    assert {task.host for task in tasks} == {"n02", "n03"}


def test_arbitrary_distribution(slurm, tmp_path):
    order = ["n03", "n01", "n02", "n01", "n03", "n01"]
    (tmp_path / "order").write_text("\n".join(order) + "\n")
    slurm.batch("SLURM_HOSTFILE=$PWD/order sbatch -o output -n6 -m arbitrary",
                "report script; srun -m arbitrary report task\n"
                "roster map --map-by seq --format seq > placed", tmp_path)
    [script], tasks = reports(tmp_path, "script"), reports(tmp_path, "task")
    assert [task.host for task in tasks] == order
    check_step(tasks)
    assert dict(script.slots) == Counter(order)
    assert (tmp_path / "placed").read_text().split() == order


def test_script_exports_suit_an_arbitrary_step(slurm, tmp_path):
    (tmp_path / "order").write_text("n02\nn01\n")
    slurm.sbatch(UNEVEN, 'eval "$(roster env)"\n'
                 "SLURM_HOSTFILE=order env -u SLURM_NNODES -u SLURM_JOB_NUM_NODES \\\n"
                 "  srun -n2 -m arbitrary roster exec -- report task",
                 tmp_path)
    assert [task.environment["MASTER_ADDR"] for task in reports(tmp_path, "task")] == ["n02"] * 2


def test_heterogeneous_job(slurm, tmp_path):
    slurm.sbatch("-N1 -n2 -w n03 : -N2 -n5 -w n[01-02]",
                 "report script; srun --het-group=0,1 report both\n"
                 "srun --het-group=1 report second", tmp_path)
    [script], both = reports(tmp_path, "script"), reports(tmp_path, "both")
    assert len(both) == 7 and both[0].host == "n03"
    check_step(both)
    assert script.slots == both[0].slots
    assert script.model["main_port"] == both[-1].model["main_port"]
    second = reports(tmp_path, "second")
    assert len(second) == 5
    check_step(second)


def test_srun_with_no_job_and_with_two_components(slurm, tmp_path):
    slurm.run("srun -N1 -n2 -w n03 report task : -N1 -n3 -w n01 report task", tmp_path)
    tasks = reports(tmp_path, "task")
    assert [task.host for task in tasks] == ["n03"] * 2 + ["n01"] * 3
    check_step(tasks)


def test_salloc_shell_is_on_no_node(slurm, tmp_path):
    slurm.run(f"salloc {UNEVEN} sh -c 'report shell && srun report task'", tmp_path)
    [shell], tasks = reports(tmp_path, "shell"), reports(tmp_path, "task")
    check_step(tasks)
    assert shell.slots == tasks[0].slots
    assert (shell.host, shell.model["node_rank"], shell.model["rank"]) == ("login", None, None)


def test_attaching_to_a_job(slurm, tmp_path):
    slurm.run(f"""salloc {UNEVEN} sh -c 'env -i PATH="$PATH" SLURM_CONF="$SLURM_CONF" \\
        ROSTER_MCA_mca_base_component_path="$ROSTER_MCA_mca_base_component_path" \\
        srun --jobid="$SLURM_JOB_ID" -N1 -n2 -w n02 report task'""", tmp_path)
    tasks = reports(tmp_path, "task")
    check_step(tasks)
    # Slurm 22.05 tells such a step only its own CPUs.
    assert [task.host for task in tasks] == ["n02"] * 2 and tasks[0].model["cores"] in (2, 3)


def test_heterogeneous_step_in_a_plain_job(slurm, tmp_path):
    slurm.sbatch(UNEVEN, "srun -N1 -n1 report task : -N1 -n2 report task", tmp_path)
    tasks = reports(tmp_path, "task")
    assert len(tasks) == 3
    check_step(tasks)


def test_first_node_whose_name_does_not_resolve(slurm, tmp_path):
    said = slurm.sbatch("-N2 -n4 -w alias1,n03", "! getent hosts alias1; srun roster exec -- true",
                        tmp_path)
    assert said.count("set MASTER_ADDR=box7") == 1


@pytest.mark.parametrize("command", [
    f"srun {UNEVEN} --pty sh",
    f'salloc {UNEVEN} sh -c "srun true < /dev/null && srun --pty sh"',
    f"SHELL=/bin/sh salloc {UNEVEN}",
], ids=["first-step", "later-step", "interactive-step"])
def test_pty_shell_is_no_task_but_its_steps_are(slurm, tmp_path, command):
    support.need_programs("script")
    # Only task 0 gets the terminal; the other shells end at once. The pipe keeps the input open.
    slurm.run("mkfifo keys; exec <> keys\n"
              "echo 'report shell; srun --overlap report task; exit' > keys\n"
              f"script -qec '{command}' /dev/null", tmp_path)
    [shell], tasks = reports(tmp_path, "shell"), reports(tmp_path, "task")
    assert "SLURM_PTY_PORT" in shell.environment
    assert (shell.model["rank"], shell.slots) == (None, UNEVEN_SLOTS)
    assert len(tasks) == 8
    check_step(tasks)


def test_script_submitted_by_a_task_is_no_task(slurm, tmp_path):
    """The step that it inherits has the same nodes, and matches it in every count."""
    shape = "-N2 --ntasks-per-node=1 -w n[01-02]"
    (tmp_path / "inner").write_text("#!/bin/sh\nreport script; srun report task; touch done\n")
    (tmp_path / "submit").write_text(f'[ "$SLURM_PROCID" != 0 ] || sbatch {shape} inner\n')
    slurm.sbatch(shape, "srun sh submit", tmp_path)
    assert clusters.wait_for(tmp_path / "done")
    [script] = reports(tmp_path, "script")
    assert "SLURM_STEP_NODELIST" in script.environment
    assert (script.model["rank"], script.slots) == (None, [("n01", 1), ("n02", 1)])
    check_step(reports(tmp_path, "task"))


@pytest.mark.parametrize("command, launcher, rank_variable", [
    ("mpirun.openmpi --allow-run-as-root --bind-to none", "openmpi", "OMPI_COMM_WORLD_RANK"),
    ("mpiexec.hydra", "hydra", "PMI_RANK"),
], ids=["openmpi", "hydra"])
def test_mpi_launcher_in_an_uneven_job(slurm, tmp_path, command, launcher, rank_variable):
    support.need_programs(command.split()[0])
    slurm.sbatch(UNEVEN, f"export HOME=$PWD TMPDIR=$(mktemp -d); report script\n"
                 f"{command} -n 8 report rank", tmp_path)
    [script], ranks = reports(tmp_path, "script"), reports(tmp_path, "rank")
    check_launch(ranks, launcher, rank_variable)
    assert ranks[0].slots == script.slots == UNEVEN_SLOTS
    assert Counter(rank.host for rank in ranks) == dict(UNEVEN_SLOTS)
    assert ranks[0].model["main_port"] == script.model["main_port"]


def test_exports_of_the_script_do_not_reach_its_tasks(slurm, tmp_path):
    slurm.sbatch(UNEVEN, 'eval "$(roster env)"; report script\n'
                 "srun roster exec -- report task\n"
                 "srun -N2 -n2 -w n[02-03] roster exec -- report some", tmp_path)
    [script] = reports(tmp_path, "script")
    assert script.environment["NODE_RANK"] == "0" and "RANK" not in script.environment
    for tag, nodes in (("task", ["n01", "n02", "n03"]), ("some", ["n02", "n03"])):
        tasks = reports(tmp_path, tag)
        check_step(tasks)
        for rank, task in enumerate(tasks):
            expected = {"RANK": rank, "WORLD_SIZE": len(tasks), "MASTER_ADDR": nodes[0],
                        "MASTER_PORT": script.environment["MASTER_PORT"],
                        "NODE_RANK": nodes.index(task.host), "PET_NNODES": len(nodes),
                        "LOCAL_RANK": task.environment["SLURM_LOCALID"]}
            for name, value in expected.items():
                assert task.environment[name] == str(value), (tag, name)


def test_step_started_by_hand_in_a_part_is_not_split_again(slurm, tmp_path):
    (tmp_path / "simulate").write_text('#!/bin/sh\nexec report "part$1"\n')
    (tmp_path / "simulate").chmod(0o755)
    slurm.sbatch("-N4 --ntasks-per-node=2 -w n[01-04]", """
        for i in 0 1; do
          export ROSTER_MCA_part=$i/2
          srun -w "$(roster hosts --format folded)" -N2 -n4 roster exec -- ./simulate $i
        done""", tmp_path)
    parts = [reports(tmp_path, f"part{i}") for i in range(2)]
    assert [[task.host for task in tasks] for tasks in parts] == [
        ["n01", "n01", "n02", "n02"], ["n03", "n03", "n04", "n04"]]
    for tasks in parts:
        check_step(tasks)
    assert parts[0][0].model["main_port"] != parts[1][0].model["main_port"]


def test_parts_of_one_node_share_its_slots(slurm, tmp_path):
    slurm.sbatch("-n4 -w n01", "for i in 0 1 2; do ROSTER_MCA_part=$i/3 report part$i; done",
                 tmp_path)
    parts = [reports(tmp_path, f"part{i}")[0] for i in range(3)]
    assert sorted(part.slots for part in parts) == [[("n01", 1)], [("n01", 1)], [("n01", 2)]]
    assert sum(part.model["cores"] for part in parts) == 4
    assert len({part.model["main_port"] for part in parts}) == 3
