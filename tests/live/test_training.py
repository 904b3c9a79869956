"""A real training run that saves a checkpoint on a signal and resumes, under Slurm."""
import json
import os
import shutil

import pytest

import clusters
import support

TORCH = os.environ.get("ROSTER_TEST_TORCH")
TIMEOUT = 300
TWO = "-N2 -w n[01-02] --ntasks-per-node=1"
LAUNCHES = {"torchrun": "--per node -- torchrun train.py", "python": "-- python train.py"}
pytestmark = pytest.mark.skipif(
    not TORCH, reason="ROSTER_TEST_TORCH does not name the prefix of an installed PyTorch")


@pytest.fixture
def env(tmp_path):
    shutil.copy(clusters.LIVE / "torch_resume.py", tmp_path / "train.py")
    return {"PATH": clusters.search_path(f"{TORCH}/bin"), "GLOO_SOCKET_IFNAME": "lo",
            "PYTHONDONTWRITEBYTECODE": 1}


def take_results(folder):
    paths = sorted(folder.glob("result*"))
    results = [json.loads(path.read_text()) for path in paths]
    for path in [*paths, folder / "status"]:
        path.unlink(missing_ok=True)
    return results


def check_saved(results):
    steps = results[0]["last"]
    assert [(each["first"], each["last"], each["weight"], each["signals"]) for each in results] == [
        (0, steps, steps, 1)] * 2
    return steps


@pytest.mark.parametrize("launch", LAUNCHES)
def test_checkpoint_before_the_limit_and_resume(env, tmp_path, launch):
    # The signal is due 40 seconds into the job, which leaves a busy machine time to start torch.
    with clusters.start_slurm(**env) as slurm:
        script = f"roster run --signal USR1@560 {LAUNCHES[launch]}"
        slurm.sbatch(f"{TWO} -t 10", script, tmp_path, TIMEOUT)
        steps = check_saved(take_results(tmp_path))
        slurm.sbatch(f"{TWO} -t 60", script, tmp_path, TIMEOUT)
    resumed = take_results(tmp_path)
    assert [(each["first"], each["weight"], each["signals"]) for each in resumed] == [
        (steps, steps + 5, 0)] * 2


def test_sigusr1_to_run_reaches_torchruns_workers(env, tmp_path):
    with clusters.start_slurm(**env) as slurm:
        slurm.sbatch(TWO, f"""roster run {LAUNCHES["torchrun"]} &
            until [ -e training0 ] && [ -e training1 ]; do sleep 0.1; done
            kill -USR1 $!; wait $!""", tmp_path, TIMEOUT)
    check_saved(take_results(tmp_path))


def test_loader_workers_have_all_cores_of_a_bound_task(env, tmp_path):
    cores = int(support.roster("cores"))
    if cores < 2 or cores != len(os.sched_getaffinity(0)):
        pytest.skip("this needs two CPUs, and no quota")
    clusters.on_pretend_hosts(["laptop"], """roster run -n 1 --bind -- python train.py &
        until [ -e training0 ]; do sleep 0.1; done
        kill -USR1 $!; wait $!""", tmp_path, env, TIMEOUT)
    assert [each["loader_cpus"] for each in take_results(tmp_path)] == [cores]
