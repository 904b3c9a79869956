"""A task keeps its place in a container that starts with a clean environment."""
import re
import shutil

import pytest
from launchers import TWO_CPUS, in_job, job_of
from running import check_tasks

import support
from clusters import reports

HOSTS = ["oak3", "oak3", "oak1"]
# As its manual says of --cleanenv, only the variables with its prefix get in.
CLEANENV = """#!/bin/bash
prefix=@NAME@ENV_ kept=()
for name in $(compgen -e "$prefix"); do kept+=("${name#"$prefix"}=${!name}"); done
shift 3
exec env -i PATH="$PATH" "${kept[@]}" "$@"
"""


@pytest.mark.parametrize("name", ["apptainer", "singularity"])
def test_cleanenv(tmp_path, name):
    (tmp_path / name).write_text(CLEANENV.replace("@NAME@", name.upper()))
    (tmp_path / name).chmod(0o755)
    in_job(tmp_path, None, ["oak3", "oak1"],
           f"roster run -- ./{name} exec --cleanenv image.sif report task",
           job_of("pbs", tmp_path, HOSTS))
    check_tasks(reports(tmp_path, "task"), HOSTS)


def test_the_manuals_line_for_bubblewrap(tmp_path):
    support.need_programs("bwrap")
    page = (support.SOURCE / "docs/run.md").read_text().split("\n## Containers\n")[1]
    (tmp_path / "program").write_text("#!/bin/sh\nreport task\n")
    (tmp_path / "program").chmod(0o755)
    (tmp_path / "box").mkdir()
    (tmp_path / "box/bwrap").symlink_to(shutil.which("bwrap"))
    in_job(tmp_path, None, ["oak3", "oak1"], re.search(r"```sh\n(.*?)```", page, re.S)[1],
           job_of("pbs", tmp_path, HOSTS), more_path=[tmp_path / "box"])
    tasks = reports(tmp_path, "task")
    names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "NODE_RANK", "MASTER_ADDR")
    assert [" ".join([task.host, *map(task.environment.get, names)]) for task in tasks] == [
        "box 0 3 0 0 oak3", "box 1 3 1 0 oak3", "box 2 3 0 1 oak3"]
    assert "PBS_JOBID" not in tasks[0].environment


def in_container(tmp_path, script):
    """The sorted lines of a script. `inside` shows what a container has of two variables."""
    programs = {"apptainer": CLEANENV.replace("@NAME@", "APPTAINER"),
                "inside": "#!/bin/sh\napptainer exec --cleanenv a.sif sh -c "
                          "'echo ${RANK-none} ${CUDA_VISIBLE_DEVICES-all}'\n",
                "train": "#!/bin/sh\nexec torchrun inside\n",
                "torchrun": '#!/bin/sh\nRANK=7 exec "$@"\n'}
    for name, text in programs.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    job = TWO_CPUS | {"CUDA_VISIBLE_DEVICES": "4,5"}
    said = in_job(tmp_path, None, ["laptop"], script, job, more_path=[tmp_path])
    return sorted(said.splitlines())


@pytest.mark.parametrize("script, seen", [
    ("roster run -- inside", ["0 all", "1 all"]),
    ("roster run -n 1 -- train", ["none all"]),
    ("roster run -n 1 -- sh -c 'echo ${APPTAINERENV_CUDA_VISIBLE_DEVICES-no} copy' apptainer exec",
     ["no copy"]),
    ("roster run --per node -- inside", ["none all"]),
    ("roster run -n 1 -- torchrun apptainer exec --cleanenv a.sif sh -c 'echo ${RANK-none}'",
     ["none"]),
    ("roster run --per node -- apptainer exec --cleanenv a.sif printenv RANK", ["0"]),
    ("roster run --bind --own-gpus -- inside", ["0 4", "1 5"]),
    ("roster --part 1/2 exec -- inside", ["none 5"]),
    ("printf 'inside; sleep 1 #%s\\n' 1 2 | roster each - --log log --per gpu",
     ["none 4", "none 5"]),
    ("printf 'inside; sleep 1 #%s\\n' 1 2 | roster each - --log log --parts 2",
     ["none 4", "none 5"])])
def test_copies_undo_nothing_and_keep_a_narrowed_list(tmp_path, script, seen):
    assert in_container(tmp_path, script + " 2> errors") == seen
