"""What the tasks of `roster run` inherit, on one host and with stand-ins for the launchers."""
import json
import shlex
import shutil

import pytest
from support import ROSTER, pbs_job, refusal, roster, run, stand_ins, succeed

LOCAL = {"ROSTER_MCA_run_launcher": "local"}
SLURM = {"SLURM_JOB_ID": 9, "SLURM_JOB_NODELIST": "n[1-2]", "SLURM_TASKS_PER_NODE": "2(x2)",
         "SLURM_JOB_CPUS_PER_NODE": "2(x2)", "SLURMD_NODENAME": "n1", "ROSTER_MCA_hostname": "n1"}


def in_last_task(job, script, *options, **more):
    code = f'[ "$RANK" != $((WORLD_SIZE - 1)) ] || {{ {script}; }}'
    return roster("run", *options, "--", "sh", "-ec", code, env=job | LOCAL, **more)


def test_job_that_qsub_v_submits_from_a_task_of_a_part(tmp_path):
    (tmp_path / "other").write_text("c\nd\n")
    job = pbs_job(tmp_path, "a a a a", CUDA_VISIBLE_DEVICES="0,1", ROSTER_MCA_part="1/2")
    new = f"env PBS_JOBID=8.head PBS_NODEFILE={tmp_path}/other ROSTER_MCA_hostname=c"
    got = json.loads(in_last_task(job, f"{new} roster show --json"))
    assert [node["name"] for node in got["nodes"]] == ["c", "d"]
    assert (got["rank"], got["main_address"]) == (None, "c")
    assert in_last_task(job, f"{new} roster exec -- sh -c 'echo ${{RANK-none}} $MASTER_ADDR'") == (
        "none c\n")


def test_host_file_in_a_task(tmp_path):
    (tmp_path / "hosts").write_text("x\ny\n")
    assert in_last_task(pbs_job(tmp_path, "a a"), "roster --mca ras_hostfile_path hosts get nodes",
                        cwd=tmp_path) == "x\ny\n"


def test_record_alone_gives_a_task_its_place(tmp_path):
    show = "printenv RANK WORLD_SIZE MASTER_ADDR MASTER_PORT CUDA_VISIBLE_DEVICES ROSTER_DEVICE"
    job = pbs_job(tmp_path, "a a", CUDA_VISIBLE_DEVICES="5,6")
    lines = in_last_task(job, f'{show}; env -i ROSTER_JOB="$ROSTER_JOB" {ROSTER} exec -- {show}')
    assert lines.split()[:6] == lines.split()[6:] and lines.split()[:3] == ["1", "2", "a"]


@pytest.mark.parametrize("damage", ["${ROSTER_JOB%????????}", "x$ROSTER_JOB", "$ROSTER_JOB%"])
def test_damaged_record_breaks_only_what_needs_it(tmp_path, damage):
    output = in_last_task(pbs_job(tmp_path, "a a"), f'ROSTER_JOB="{damage}"; roster info; '
                          "roster capture > job.yaml; ! roster get rank 2> error", cwd=tmp_path)
    assert "ROSTER_JOB" in output and "ROSTER_JOB" in (tmp_path / "error").read_text()
    assert "ROSTER_JOB" in refusal("--replay", tmp_path / "job.yaml", "get", "rank")


def test_torchruns_workers_divide_their_tasks_own_gpus(tmp_path):
    worker = ("TORCHELASTIC_RUN_ID=x RANK=$i WORLD_SIZE=4 LOCAL_RANK=$i LOCAL_WORLD_SIZE=4 "
              "roster get device")
    job = pbs_job(tmp_path, "a a", CUDA_VISIBLE_DEVICES="0,1,2,3")
    assert in_last_task(job, f"for i in 0 1 2 3; do {worker}; done", "--per", "node", "--bind",
                        "--own-gpus").split() == list("0123")


def test_local_tasks_in_a_flux_script_have_ranks(tmp_path):
    (tmp_path / "R").write_text(json.dumps({"version": 1, "execution": {
        "R_lite": [{"rank": "0", "children": {"core": "0-1"}}], "nodelist": ["yew1"]}}))
    said = roster("run", "--", ROSTER, "get", "rank", env=LOCAL | {
        "FLUX_URI": "local:///nowhere", "ROSTER_MCA_ras_flux_resources": tmp_path / "R",
        "ROSTER_MCA_hostname": "yew1"})
    assert sorted(said.split()) == ["0", "1"]


def test_run_from_a_capture_that_is_replayed_here(tmp_path):
    (tmp_path / "job.yaml").write_text(roster("capture", env=pbs_job(tmp_path, "a a")))
    said = roster("--replay", tmp_path / "job.yaml", "--here", "run", "--", "printenv", "RANK",
                  env=LOCAL | {"ROSTER_MCA_hostname": "a"})
    assert sorted(said.split()) == ["0", "1"]


def test_warning_of_all_tasks_is_printed_once(tmp_path):
    done = run([ROSTER, "run", "--", "true"], env=LOCAL | pbs_job(
        tmp_path, "a a a a", CUDA_VISIBLE_DEVICES="0", ROSTER_MCA_part="1/2"))
    assert done.returncode == 0 and done.stderr.count("warning") == 1 and "GPU" in done.stderr


@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize("version", ["mpirun (Open MPI) 4.1.4", "HYDRA build details:"])
def test_large_launch_fits_on_a_command_line(tmp_path, version, cyclic):
    names = [f"n{number}" for number in range(2000)]
    lines = names * 128 if cyclic else [name for name in names for _ in range(128)]
    env = pbs_job(tmp_path, " ".join(lines)) | stand_ins(tmp_path, {"ssh": "exit 1", "mpirun": f"""
        [ "$1" != --version ] || {{ echo "{version}"; exit; }}
        echo "$2 ${{#ROSTER_JOB}}" """})
    tasks, record_size = roster("run", "--", "true", env=env, cwd=tmp_path).split()
    assert int(tasks) == len(lines) and int(record_size) < 2000


@pytest.mark.parametrize("code", ["exit 127", "sleep 30"])
def test_broken_or_slow_mpirun_starts_nothing(tmp_path, code):
    env = pbs_job(tmp_path, "a a", ROSTER_MCA_ask_timeout=1) | stand_ins(tmp_path, {"mpirun": code})
    assert "mpirun" in refusal("run", "--", shutil.which("touch"), "ran", env=env, cwd=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_old_slurm_refuses_parts_that_share_a_node(tmp_path):
    env = SLURM | stand_ins(tmp_path, {"srun": "echo slurm 21.08.8"})
    assert "before Slurm 22.05" in refusal("--part", "0/4", "run", "--", "x", env=env)
    assert "srun" in shlex.split(roster("--part", "0/2", "run", "--dry-run", "--", "x", env=env))


def test_hung_controller_is_asked_once(tmp_path):
    clients = dict.fromkeys(["scontrol", "squeue", "sinfo"], "exec sleep 30")
    env = SLURM | stand_ins(tmp_path, {**clients, "srun": "echo slurm 24.11.5"})
    succeed([ROSTER, "run", "--dry-run", "--signal", "USR1@5", "--bind", "--", "x"],
            env=env | {"ROSTER_MCA_ask_timeout": 1})
    asked = [line.split()[0] for line in (tmp_path / "asked").read_text().splitlines()]
    assert len([name for name in asked if name in clients]) == 1
