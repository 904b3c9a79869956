"""GPUs, memory and time inside real Slurm jobs, against what `scontrol show job` says."""
import re

import pytest

import clusters
import support
from clusters import recipe, reports

SHOW = 'SLURM_TIME_FORMAT=%s scontrol -d show job "$SLURM_JOB_ID" > granted\n'
ON_TWO = "-N2 -w n[01-02] --ntasks-per-node=2"


@pytest.fixture(scope="module")
def cluster():
    with clusters.start_slurm(GPUS=4, SELECT="CR_Core_Memory", EXTRA="DefMemPerNode=100") as up:
        yield up


@pytest.fixture
def slurm(cluster):
    yield cluster
    cluster.cancel_jobs()


def granted(folder):
    """The job's fields, and each node's memory in bytes and GPU ids."""
    text = (folder / "granted").read_text()
    nodes = {}
    for names, memory, ids in re.findall(r" Nodes=(\S+) CPU_IDs=\S+ Mem=(\d+) GRES=(\S*)", text):
        ranges = re.findall(r"(\d+)(?:-(\d+))?", ids.partition("IDX:")[2])
        gpus = [str(id) for a, b in ranges for id in range(int(a), int(b or a) + 1)]
        for name in support.roster("hostlist", "expand", names).split():
            nodes[name] = (int(memory) << 20, gpus)
    return dict(re.findall(r"(\w+)=(\S+)", text)), nodes


@pytest.mark.parametrize("options, step", [
    ("--gres=gpu:2 --mem=1500", ""), ("--gpus=3 --mem-per-cpu=300", ""),
    ("--gpus-per-node=3 --mem-per-gpu=700", ""), ("--gpus-per-task=1", ""),
    ("--gpus-per-task=2", ""), ("--gres=gpu:2", "--gpu-bind=single:1"), ("", "")])
def test_script_and_tasks_have_what_was_granted(slurm, tmp_path, options, step):
    # Another job holds the first GPU, so that this one's ids do not start at 0.
    if "task=2" not in options:
        slurm.run("sbatch -o /dev/null -w n01 --gres=gpu:1 --wrap 'sleep 60'; "
                  "until squeue -h -t R | grep -q .; do sleep 0.1; done", tmp_path)
    slurm.sbatch(f"{ON_TWO} -t 20 -J train {options}",
                 f"{SHOW}report script; roster capture > job.yaml; srun {step} report task",
                 tmp_path)
    fields, nodes = granted(tmp_path)
    [script], tasks = reports(tmp_path, "script"), reports(tmp_path, "task")
    expected = {"job_name": "train", "queue": "all", "end_time": int(fields["EndTime"]),
                "array_index": None, "restart_count": 0, "memory": nodes["n01"][0],
                "gpu_ids": nodes["n01"][1], "warnings": []}
    assert {key: script.model[key] for key in expected} == expected
    assert 1100 < script.model["time_left"] <= 1200
    assert [node["gpus"] or 0 for node in script.model["nodes"]] == [
        len(gpus) for _, gpus in nodes.values()]
    assert support.model("--replay", tmp_path / "job.yaml") | {"time_left": 0} == (
        script.model | {"time_left": 0})
    for host, (memory, gpus) in nodes.items():
        here = [task.model for task in tasks if task.host == host]
        assert [(task["memory"], task["warnings"]) for task in here] == [(memory, [])] * 2
        assert {id for task in here for id in task["gpu_ids"]} == set(gpus)
        assert {task["nodes"][task["node_rank"]]["gpus"] or 0 for task in here} == {len(gpus)}
        chosen = {task["gpu_ids"][task["device"]] for task in here if gpus}
        assert len(chosen) == min(len(gpus), 2)


def test_salloc_shell_with_no_limit(slurm, tmp_path):
    slurm.run(f"salloc {ON_TWO} --gres=gpu:3 report shell", tmp_path)
    [shell] = reports(tmp_path, "shell")
    assert [node["gpus"] for node in shell.model["nodes"]] == [3, 3]
    assert [shell.model[key] for key in ("end_time", "memory", "warnings")] == [None, None, []]


def test_components_have_their_own_memory(slurm, tmp_path):
    slurm.sbatch("-n1 -w n01 --mem=300 : -n1 -w n02 --mem=700",
                 "report script; roster capture > job.yaml", tmp_path)
    assert reports(tmp_path, "script")[0].model["memory"] == 300 << 20
    assert support.roster("--replay", tmp_path / "job.yaml", "--here", "--mca", "hostname", "n02",
                          "get", "memory") == f"{700 << 20}\n"


def test_array_recipe(slurm, tmp_path):
    (tmp_path / "simulate").write_text('#!/bin/sh\nreport "$1" && touch "done.$1"\n')
    (tmp_path / "simulate").chmod(0o755)
    (tmp_path / "job").write_text("#!/bin/bash\n" + recipe("An array job"))
    slurm.run("sbatch -o output -t 9 --array=0,5 job", tmp_path)
    for index in (0, 5):
        assert clusters.wait_for(tmp_path / f"done.input.{index}")
        model = reports(tmp_path, f"input.{index}")[0].model
        assert (model["array_index"], model["warnings"]) == (index, [])
        assert 400 < model["time_left"] <= 540


def test_requeue_is_counted(slurm, tmp_path):
    (tmp_path / "job").write_text("#!/bin/sh\nroster get restart_count >> counts; sleep 60\n")
    slurm.run("""id=$(sbatch --parsable --requeue -o output job)
        until [ -s counts ]; do sleep 0.1; done
        scontrol requeue $id
        until [ "$(wc -l < counts)" = 2 ]; do
          scontrol update job=$id starttime=now || true; sleep 0.2
        done""", tmp_path, timeout=200)
    assert (tmp_path / "counts").read_text().split() == ["0", "1"]


def test_heap_checkpoint_and_device_recipes(slurm, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/java").write_text('#!/bin/sh\necho "$1" > heap\n')
    (tmp_path / "simulate").write_text(
        "#!/bin/bash\ntrap 'touch checkpoint; kill $!; exit' USR1\nsleep 50 & wait\n")
    (tmp_path / "train").write_text('#!/bin/sh\necho "$SLURM_PROCID $2" >> devices\n')
    for program in ("bin/java", "simulate", "train"):
        (tmp_path / program).chmod(0o755)
    # Limits are whole minutes, so a wider margin spares the test most of one.
    recipes = map(recipe, ("A JVM's heap", "Choosing the device", "A checkpoint before the limit"))
    slurm.sbatch("-n2 -w n01 --gres=gpu:2 --mem=1000 -t 6",
                 "PATH=$PWD/bin:$PATH\n" + "".join(recipes).replace("@300", "@352"), tmp_path)
    assert (tmp_path / "heap").read_text() == "-Xmx800m\n" and (tmp_path / "checkpoint").exists()
    assert sorted((tmp_path / "devices").read_text().splitlines()) == ["0 0", "1 1"]
