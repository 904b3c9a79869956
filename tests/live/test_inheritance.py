"""What a task, a part, a hand-typed step and a new job inherit, under real Slurm."""
import pytest
from mpi_launch import compile_report
from running import check_mpi, check_tasks

import clusters
import support
from clusters import reports

TWO = "-N2 -w n[01-02] --ntasks-per-node=2"
EVEN = ["n01", "n01", "n02", "n02"]


@pytest.fixture(scope="module")
def slurm():
    with clusters.start_slurm(GPUS=4, **clusters.OPEN_MPI) as started:
        yield started


@pytest.fixture(autouse=True)
def free_nodes(slurm):
    slurm.cancel_jobs()


def own_gpus(tasks):
    return [task.model["gpu_ids"][task.model["device"]] for task in tasks]


def test_job_submitted_from_a_part_is_whole(slurm, tmp_path):
    (tmp_path / "next").write_text("#!/bin/sh\nreport script; roster run -- report task; :> over")
    slurm.sbatch("-N2 -w n[01-02] --gres=gpu:2", "roster --part 1/2 run -- sbatch -N2 -n2 "
                 "-w n[03-04] --gres=gpu:3 -o next.out next", tmp_path)
    assert clusters.wait_for(tmp_path / "over")
    [script] = reports(tmp_path, "script")
    assert [script.model[key] for key in ("main_address", "rank", "gpu_ids")] == [
        "n03", None, ["0", "1", "2"]]
    check_tasks(reports(tmp_path, "task"), ["n03", "n04"])


def test_job_with_no_gpus_submitted_from_a_task_that_has_some(slurm, tmp_path):
    (tmp_path / "next").write_text("#!/bin/sh\nroster run --per node -- report task; touch over")
    slurm.sbatch("-w n01 --gres=gpu:4", "roster run -- sbatch -w n02 -o next.out next", tmp_path)
    assert clusters.wait_for(tmp_path / "over")
    assert [task.model["gpu_ids"] for task in reports(tmp_path, "task")] == [[]]


def test_exclusive_node_with_more_gpus_than_were_asked_for(slurm, tmp_path):
    slurm.sbatch(f"{TWO} --exclusive --gres=gpu:2", "roster run -- report task", tmp_path)
    tasks = reports(tmp_path, "task")
    assert len(set(zip(EVEN, own_gpus(tasks)))) == 4
    assert len({(task.host, task.environment["ROSTER_DEVICE"]) for task in tasks}) == 4


def test_job_submitted_from_a_bound_step(slurm, tmp_path):
    (tmp_path / "next").write_text("#!/bin/sh\nroster run -- report task; touch over")
    slurm.run("SLURM_CPU_BIND=quiet,mask_cpu:0x100 SLURM_CPU_BIND_TYPE=mask_cpu: "
              "SLURM_CPU_BIND_LIST=0x100 SLURM_STEP_NODELIST=n03 SLURM_DISTRIBUTION=cyclic "
              f"sbatch {TWO} next", tmp_path)
    assert clusters.wait_for(tmp_path / "over")
    tasks = reports(tmp_path, "task")
    check_tasks(tasks, EVEN)
    assert not any("0x100" in task.environment.get("SLURM_CPU_BIND", "") for task in tasks)


def test_launch_on_fewer_nodes_than_the_job(slurm, tmp_path):
    slurm.sbatch("-N3 -w n[01-03] --ntasks-per-node=2", "roster run -n 4 -- report task", tmp_path)
    tasks = reports(tmp_path, "task")
    check_tasks(tasks, EVEN)
    assert {task.environment["PET_NNODES"] for task in tasks} == {"2"}


def test_gpus_that_the_user_narrowed(slurm, tmp_path):
    slurm.sbatch(f"{TWO} --gres=gpu:4", """
        CUDA_VISIBLE_DEVICES=2,3 roster run --per gpu -- report run
        srun -N1 -n2 env CUDA_VISIBLE_DEVICES=2,3 report step""", tmp_path)
    assert own_gpus(reports(tmp_path, "run")) == ["2", "3", "2", "3"]
    assert own_gpus(reports(tmp_path, "step")) == ["2", "3"]


def test_a_part_holds_however_its_command_starts(slurm, tmp_path):
    slurm.sbatch("-N1 -w n01 -n2 --gres=gpu:4 --mem=4000", """for i in 0 1; do
        roster --part $i/2 shell n01 "cd $PWD; report shell$i"
        (eval "$(roster --part $i/2 env)"; srun -n1 roster exec -- report step$i)
        done""", tmp_path)
    for way in ("shell", "step"):
        parts = [reports(tmp_path, f"{way}{part}")[0] for part in (0, 1)]
        assert [(part.environment["CUDA_VISIBLE_DEVICES"], part.model["memory"])
                for part in parts] == [("0,1", 2000 << 20), ("2,3", 2000 << 20)]


def test_host_outside_the_part(slurm, tmp_path):
    output = slurm.sbatch(f"{TWO} --gres=gpu:2", """export ROSTER_MCA_part=1/2
        srun -N1 -n1 -w n01 roster exec -- report outside
        ! srun -N1 -n1 -w n01 roster exec --bind -- touch bound""", tmp_path)
    [task] = reports(tmp_path, "outside")
    assert task.environment["CUDA_VISIBLE_DEVICES"] == "" and "warning" in output
    assert not (tmp_path / "bound").exists()


def test_step_typed_in_a_task_is_its_own_launch(slurm, tmp_path):
    slurm.sbatch("-N3 -w n[01-03]", "roster run -n 1 -- srun --overlap -N2 -n2 -w n[02-03] "
                 "roster exec -- report inner", tmp_path)
    tasks = reports(tmp_path, "inner")
    check_tasks(tasks, ["n02", "n03"])
    assert [name for name, _ in tasks[0].slots] == ["n02", "n03"]


def test_task_keeps_its_nodes_scratch_directory(slurm, tmp_path):
    (tmp_path / "fast").mkdir()
    assert slurm.sbatch("-n1", "SLURM_TMPDIR=$PWD/fast roster run -- roster get scratch",
                        tmp_path) == f"{tmp_path}/fast\n"


def test_one_cpu_on_hardware_threads_is_one_task(slurm, tmp_path):
    slurm.sbatch("-c1 -w n04", "roster run -- report task", tmp_path)
    check_tasks(reports(tmp_path, "task"), ["n04"])


@pytest.mark.parametrize("compiler", ["mpicc.openmpi", "mpicc.mpich"])
def test_two_programs_are_one_world_in_their_own_orders(slurm, tmp_path, compiler):
    support.need_programs(compiler)
    (tmp_path / "b").write_text("n02 slots=1\nn01 slots=1\n")
    (tmp_path / "c").write_text("n01 slots=2\nn02 slots=2\n")
    program = compile_report(compiler)
    output = slurm.sbatch(TWO, f"HOME=$PWD roster run -n 2 --hostfile b {program} : "
                          f"-n 2 --hostfile c {program}", tmp_path)
    ranks = sorted(line.split() for line in output.splitlines() if line.startswith("parent"))
    assert [(rank[3], rank[5]) for rank in ranks] == [
        (host, "6") for host in ("n02", "n01", "n01", "n02")]


@pytest.mark.parametrize("command", ["-- env A=1 ./solver", "-- ./wrapper"])
@pytest.mark.parametrize("compiler", ["mpicc.openmpi", "mpicc.mpich"])
def test_mpi_program_behind_a_wrapper(slurm, tmp_path, compiler, command):
    support.need_programs(compiler)
    (tmp_path / "solver").symlink_to(compile_report(compiler))
    (tmp_path / "wrapper").write_text('#!/bin/sh\nexec ./solver "$@"\n')
    (tmp_path / "wrapper").chmod(0o755)
    check_mpi(slurm.sbatch("-N2 -w n[01-02]", f"HOME=$PWD roster run {command}", tmp_path),
              ["n01", "n02"])


def test_programs_of_two_mpis_are_refused(slurm, tmp_path):
    support.need_programs("mpicc.openmpi", "mpicc.mpich")
    first, second = compile_report("mpicc.openmpi"), compile_report("mpicc.mpich")
    assert "cannot form one world" in slurm.sbatch(
        "-n2", f"! roster run -n 1 {first} : -n 1 {second}", tmp_path)
