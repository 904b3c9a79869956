"""The recipes for JAX, Dask, Ray and DeepSpeed, each on two nodes of real Slurm.

ROSTER_TEST_PYTHONS lists prefixes, separated by colons, of Pythons that have some of those.
"""
import json
import os

import pytest

import clusters
import support
from clusters import recipe

PREFIXES = [prefix for prefix in os.environ.get("ROSTER_TEST_PYTHONS", "").split(":") if prefix]
TIMEOUT = 300
HEADER = "import json, os, socket, time\n"
SAVE = "\nwith open(f'result.{os.environ.get(\"RANK\")}', 'w') as file: json.dump(result, file)\n"


def run_with(package, options, script, folder, **programs):
    for prefix in PREFIXES:
        probe = f"import importlib.util as util; exit(not util.find_spec('{package}'))"
        if support.run([f"{prefix}/bin/python", "-c", probe]).returncode == 0:
            break
    else:
        pytest.skip(f"no Python of ROSTER_TEST_PYTHONS has {package}")
    for name, code in programs.items():
        (folder / f"{name}.py").write_text(HEADER + code + SAVE)
    with clusters.start_slurm(
            GPUS=2, PATH=clusters.search_path(f"{prefix}/bin"), HOME=folder, OMP_NUM_THREADS=1,
            GLOO_SOCKET_IFNAME="lo", PYTHONPATH=support.SOURCE / "contrib/python",
            PYTHONDONTWRITEBYTECODE=1, RAY_USAGE_STATS_ENABLED=0,
            ROSTER_LIBRARY=support.LIBRARIES / "libroster.so.1") as slurm:
        # These programs listen only on an address that an interface has.
        slurm.run("for i in 11 12; do ip address add 10.77.0.$i dev lo; done", folder)
        slurm.sbatch(f"-N2 -w n[01-02] {options}", script, folder, TIMEOUT)
    return [json.loads(path.read_text()) for path in sorted(folder.glob("result.*"))]


def test_jax(tmp_path):
    code = f"""import jax, roster
from jax.experimental.multihost_utils import process_allgather
{recipe("JAX")}
result = [socket.gethostname(), process_allgather(jax.numpy.array(job.rank)).tolist()]"""
    assert run_with("jax", "--gres=gpu:1", "roster run --per gpu -- python train.py", tmp_path,
                    train=code) == [["n01", [0, 1]], ["n02", [0, 1]]]


def test_dask(tmp_path):
    code = """from distributed import Client
with Client(timeout=120) as client:
    client.wait_for_workers(2)
    hosts, threads = client.run(socket.gethostname), client.nthreads()
result = sorted([hosts[worker], threads[worker]] for worker in hosts)"""
    assert run_with("distributed", "--ntasks-per-node=1", recipe("Dask"), tmp_path,
                    analyse=code) == [[["n01", 1], ["n02", 1]]]


def test_ray(tmp_path):
    code = """import ray
ray.init()
while len(ray.nodes()) < 2:
    time.sleep(0.2)
where = ray.remote(num_gpus=1)(lambda: time.sleep(5) or socket.gethostname())
result = sorted(ray.get([where.remote() for _ in range(2)]))"""
    # Ray needs each node to have its own /tmp/ray, as real ones do.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ray").write_text("""#!/bin/sh
        [ "$(hostname)" = n01 ] && exec "$REAL_RAY" "$@"
        exec unshare --mount sh -c 'mount -t tmpfs own /tmp/ray; exec "$0" "$@"' "$REAL_RAY" "$@"
        """)
    (tmp_path / "bin/ray").chmod(0o755)
    script = """mkdir -p /tmp/ray; export REAL_RAY=$(command -v ray) PATH=$PWD/bin:$PATH\n"""
    assert run_with("ray", "--ntasks-per-node=1 --gres=gpu:1", script + recipe("Ray"), tmp_path,
                    analyse=code) == [["n01", "n02"]]


def test_deepspeed(tmp_path):
    code = """import deepspeed, torch
deepspeed.init_distributed("gloo")
total = torch.tensor(torch.distributed.get_rank() + 1)
torch.distributed.all_reduce(total)
result = [socket.gethostname(), int(total)]"""
    assert run_with("deepspeed", "--gres=gpu:1", recipe("DeepSpeed"), tmp_path,
                    train=code) == [["n01", 3], ["n02", 3]]
