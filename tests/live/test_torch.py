"""The recipes for PyTorch and its launchers, under real Slurm and LSF on pretend hosts.

ROSTER_TEST_TORCH names the prefix of a Python that has torch and pytorch_lightning.
"""
import json
import os
import re
import shutil

import pytest

import clusters
import support
from clusters import recipe

TORCH = os.environ.get("ROSTER_TEST_TORCH")
TIMEOUT = 300
pytestmark = pytest.mark.skipif(
    not TORCH, reason="ROSTER_TEST_TORCH does not name the prefix of an installed PyTorch")


def results(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("result*"))]


@pytest.fixture
def env(tmp_path):
    shutil.copy(clusters.LIVE / "torch_sum.py", tmp_path / "train.py")
    shutil.copy(clusters.LIVE / "torch_fit.py", tmp_path / "fit.py")
    return {"PATH": clusters.search_path(f"{TORCH}/bin"), "OMP_NUM_THREADS": 1,
            "GLOO_SOCKET_IFNAME": "lo", "SLURM_KILL_BAD_EXIT": 1, "PYTHONDONTWRITEBYTECODE": 1,
            "PYTHONPATH": support.SOURCE / "contrib/python",
            "ROSTER_LIBRARY": support.LIBRARIES / "libroster.so.1"}


@pytest.fixture(params=["slurm", "lsf"])
def launch(request, env, tmp_path):
    """Runs a recipe with `slots` on n01 and n02, and returns each rank's result."""
    def under_slurm(heading, index, slots):
        with clusters.start_slurm(**env) as slurm:
            spread = f"--ntasks-per-node={slots[0]}" if slots[0] == slots[1] else f"-n{sum(slots)}"
            slurm.sbatch(f"-N2 -w n[01-02] {spread}", recipe(heading, index), tmp_path, TIMEOUT)

    def under_lsf(heading, index, slots):
        support.need_programs("mpirun.openmpi")
        job = {"LSB_JOBID": 4321, "LSB_MCPU_HOSTS": f"n01 {slots[0]} n02 {slots[1]}"}
        script = "export ROSTER_MCA_run_launcher=openmpi\n" + recipe(heading, index)
        clusters.on_pretend_hosts(["n01", "n02"], script, tmp_path, env | job, TIMEOUT)

    def run(heading, slots, index=0):
        (under_slurm if request.param == "slurm" else under_lsf)(heading, index, slots)
        return results(tmp_path)

    return run


def test_torchrun_with_bound_workers(launch, tmp_path):
    with (tmp_path / "train.py").open("a") as script:
        script.write("import os\nPath(f'places{rank}').write_text("
                     "str(os.sched_getaffinity(0)))\n")
    assert [each["sum"] for each in launch("torchrun", (2, 2), 1)] == [10] * 4
    first, second = ({int(cpu) for cpu in re.findall(r"\d+", (tmp_path / name).read_text())}
                     for name in ("places0", "places1"))
    assert first and second and not first & second


def test_torchrun(launch):
    assert launch("torchrun", (2, 2)) == [{"host": host, "sum": 10}
                                          for host in ("n01", "n01", "n02", "n02")]


@pytest.mark.parametrize("options, hosts", [
    ("-N2 -w n[01-02] --ntasks-per-node=1 --gres=gpu:2", "n01 n01 n02 n02"),
    ("-N2 -w n[01-02] -n3 --gpus-per-task=1", "n01 n01 n02"),
    ("-n2 -w alias1 : -n1 -w n03", "box7 box7 n03")])
def test_torchrun_and_env_in_one_script(env, tmp_path, options, hosts):
    with clusters.start_slurm(GPUS=4, **env) as slurm:
        per = "gpu" if "gpu" in options else "slot"
        slurm.sbatch(options, f"{recipe('torchrun')}mkdir first; mv result* first\n"
                     f"roster run --per {per} -- python train.py", tmp_path, TIMEOUT)
    total = sum(range(len(hosts.split()) + 1))
    assert results(tmp_path) == results(tmp_path / "first") == [
        {"host": host, "sum": total} for host in hosts.split()]


def test_torchrun_with_no_flags_on_some_of_the_nodes(env, tmp_path):
    with clusters.start_slurm(**env) as slurm:
        slurm.sbatch("-N3 --ntasks-per-node=1 -w n[01-03]",
                     "srun -N2 -n2 -w n[02-03] roster exec -- torchrun train.py", tmp_path, TIMEOUT)
    assert results(tmp_path) == [{"host": "n02", "sum": 3}, {"host": "n03", "sum": 3}]


def test_accelerate(env, tmp_path):
    if not os.path.exists(f"{TORCH}/bin/accelerate"):
        pytest.skip("accelerate is not installed in ROSTER_TEST_TORCH")
    with clusters.start_slurm(**env) as slurm:
        slurm.sbatch("-N2 --ntasks-per-node=1 -w n[01-02]", recipe("Accelerate"), tmp_path, TIMEOUT)
    assert results(tmp_path) == [{"host": "n01", "sum": 3}, {"host": "n02", "sum": 3}]


@pytest.mark.parametrize("package", ["lightning", "pytorch_lightning"])
@pytest.mark.skipif(support.SANITIZED, reason="Python cannot load a sanitized library")
def test_either_lightning_takes_the_plugin(env, tmp_path, package):
    python = f"{TORCH}/bin/python"
    probe = f"import importlib.util as util; exit(not util.find_spec('{package}'))"
    if support.run([python, "-c", probe]).returncode != 0:
        pytest.skip(f"{package} is not installed in ROSTER_TEST_TORCH")
    code = (f"from {package} import Trainer\n{recipe('Lightning')}"
            "print(trainer.strategy.cluster_environment is cluster, trainer.world_size)")
    task = {"PMI_RANK": 1, "PMI_SIZE": 2, "MPI_LOCALRANKID": 1, "MPI_LOCALNRANKS": 2}
    answer = support.succeed([python, "-c", code], env=env | task, cwd=tmp_path, timeout=TIMEOUT)
    assert answer.split() == ["True", "2"]


def test_env_rendezvous_on_uneven_nodes(launch):
    assert launch("env://", (2, 1)) == [{"host": host, "sum": 6} for host in ("n01", "n01", "n02")]


@pytest.mark.skipif(support.SANITIZED, reason="Python cannot load a sanitized library")
def test_lightning_fit(launch, tmp_path):
    (tmp_path / "trainer.py").write_text(recipe("Lightning"))
    ranks = launch("Lightning", (2, 2), index=1)
    assert [(rank["host"], rank["node_rank"]) for rank in ranks] == [
        ("n01", 0), ("n01", 0), ("n02", 1), ("n02", 1)]
    assert {rank["environment"] for rank in ranks} == {"roster.lightning"}
    # Each rank saw other samples, so only shared gradients can give them one weight.
    assert sorted(sample for rank in ranks for sample in rank["samples"]) == list(range(8))
    assert len({rank["weight"] for rank in ranks}) == 1 and ranks[0]["weight"] > 0


@pytest.mark.skipif(support.SANITIZED, reason="Python cannot load a sanitized library")
def test_lightning_requeues_on_sigusr1_with_a_gpu_for_each_task(env, tmp_path):
    (tmp_path / "trainer.py").write_text(recipe("Lightning"))
    fit = tmp_path / "fit.py"
    fit.write_text(fit.read_text().replace("        self.samples +=", """\
        if "SLURM_RESTART_COUNT" not in os.environ:
            os.kill(os.getpid(), signal.SIGUSR1)
            time.sleep(60)
        self.samples +=""").replace("import json", "import json, os, signal, time"))
    (tmp_path / "job").write_text("#!/bin/sh\nsrun python fit.py && touch end\n")
    with clusters.start_slurm(GPUS=4, **env) as slurm:
        slurm.run("""id=$(sbatch --parsable --requeue -o output -n2 -w n01 --gpus-per-task=1 job)
            until [ -e end ]; do scontrol update job=$id starttime=now || true; sleep 1; done
            """, tmp_path, TIMEOUT)
    assert list(tmp_path.glob("hpc_ckpt_*")) and len(results(tmp_path)) == 2
