"""`roster run` with Open MPI and Hydra on pretend hosts, with no launcher, and with stand-ins."""
import os
import re
import shlex
import shutil

import pytest
from mpi_launch import compile_report
from running import SCRIPT, check_mpi, check_script, check_tasks

import clusters
import support
from clusters import reports
from support import pbs_job, refusal, roster, stand_ins

MPIS = {"openmpi": ("mpirun.openmpi", "mpicc.openmpi"), "hydra": ("mpiexec.hydra", "mpicc.mpich")}
# Like the real ones, they pass on none of the script's variables, and PBS's runs no shell.
SHELLS = {"pbs_tmrsh": 'host=$1; shift; [ "$1 $2" = "/bin/sh -c" ] && exec pretend-ssh $host "$3"',
          "blaunch": 'exec pretend-ssh "$@"'}
TWO_CPUS = {"HWLOC_SYNTHETIC": "pu:2"}


def in_job(folder, mpi, hosts, script, job):
    """Runs the script on the first host, where `mpirun` is this MPI's and ssh does not work."""
    support.need_programs(*MPIS[mpi])
    (folder / "own").mkdir()
    (folder / "own/mpirun").symlink_to(shutil.which(MPIS[mpi][0]))
    if mpi == "hydra":
        (folder / "own/hydra_pmi_proxy").symlink_to(shutil.which("hydra_pmi_proxy"))
    for name, code in SHELLS.items():
        (folder / "own" / name).write_text(f'#!/bin/sh\necho "$1" >> {folder}/entered\n{code}\n')
        (folder / "own" / name).chmod(0o755)
    prepare = "rm bin/ssh; unset OMPI_MCA_plm_rsh_agent PRTE_MCA_plm_ssh_agent\n"
    return clusters.on_pretend_hosts(hosts, prepare + script, folder,
                                     {**job, "PATH": clusters.search_path(folder / "own")})


def job_of(scheduler, folder, slots):
    if scheduler == "lsf":
        return {"LSB_JOBID": 5, "LSB_HOSTS": " ".join(slots)}
    job = pbs_job(folder, " ".join(slots))
    del job["ROSTER_MCA_hostname"]
    return job


@pytest.mark.parametrize("mpi", MPIS)
@pytest.mark.parametrize("scheduler", ["pbs", "lsf"])
def test_one_script(tmp_path, scheduler, mpi):
    slots = ["oak3", "oak3", "oak1", "oak2", "oak2"]
    support.need_programs(*MPIS[mpi])
    output = in_job(tmp_path, mpi, ["oak3", "oak1", "oak2"],
                    f"{SCRIPT}roster run -- {compile_report(MPIS[mpi][1])}",
                    job_of(scheduler, tmp_path, slots))
    check_script(tmp_path, slots)
    check_mpi(output, slots)
    assert {"oak1", "oak2"} <= set((tmp_path / "entered").read_text().split())


@pytest.mark.parametrize("mpi", MPIS)
def test_order_parts_and_each_hosts_own_gpus(tmp_path, mpi):
    slots = ["oak1", "oak3", "oak1", "oak3"]
    in_job(tmp_path, mpi, ["oak3", "oak1"], """export CUDA_VISIBLE_DEVICES=4,5
        roster run -- report all
        for i in 0 3; do roster --part $i/4 run -- report part$i; done""",
           job_of("pbs", tmp_path, slots))
    tasks = reports(tmp_path, "all")
    check_tasks(tasks, slots)
    assert [task.model["gpu_ids"] for task in tasks] == [[], ["4", "5"]] * 2
    [first], [last] = reports(tmp_path, "part0"), reports(tmp_path, "part3")
    assert (first.slots, first.host) == ([("oak1", 1)], "oak1")
    assert (last.slots, last.host, last.model["gpu_ids"]) == ([("oak3", 1)], "oak3", ["5"])


@pytest.mark.parametrize("mpi, hosts", [("openmpi", "a b b a a"), ("hydra", "a a a b b")])
def test_long_names_in_an_irregular_order(tmp_path, mpi, hosts):
    in_job(tmp_path, mpi, ["a.lab", "b.lab"], "roster run -- report all",
           job_of("pbs", tmp_path, ["a.lab", "b.lab", "b.lab", "a.lab", "a.lab"]))
    tasks = reports(tmp_path, "all")
    assert [task.host for task in tasks] == [f"{host}.lab" for host in hosts.split()]
    assert sorted(task.model["local_rank"] for task in tasks) == [0, 0, 1, 1, 2]


@pytest.mark.parametrize("mpi", MPIS)
def test_no_scheduler(tmp_path, mpi):
    support.need_programs(*MPIS[mpi])
    output = in_job(tmp_path, mpi, ["laptop"],
                    f"{SCRIPT}roster run -- {compile_report(MPIS[mpi][1])}", TWO_CPUS)
    check_script(tmp_path, ["laptop"] * 2)
    check_mpi(output, ["laptop"] * 2)


@pytest.fixture
def bare(tmp_path):
    """A PATH with everyday tools, and no launcher."""
    (tmp_path / "tools").mkdir()
    for name in "bash sh env hostname mktemp sleep touch grep cat nproc".split():
        (tmp_path / "tools" / name).symlink_to(shutil.which(name))
    return {"PATH": f"{tmp_path / 'tools'}:{support.ROSTER.parent}:{clusters.LIVE}"}


def test_no_launcher(tmp_path, bare):
    (tmp_path / "scratch").mkdir()
    support.succeed(["bash", "-euc", SCRIPT], cwd=tmp_path,
                    env={**bare, **TWO_CPUS, "TMPDIR": tmp_path / "scratch"})
    check_script(tmp_path, [os.uname().nodename] * 2)
    assert not list((tmp_path / "scratch").iterdir())
    assert roster("run", "--", "sh", "-c", "echo $RANK$(cat)", env=bare | TWO_CPUS,
                  stdin="x").count("x") == 1


def test_parts_of_a_host_get_cpus_of_their_own(bare):
    if int(roster("cores")) != len(os.sched_getaffinity(0)) or int(roster("cores")) < 2:
        pytest.skip("this needs two CPUs, and no quota")
    masks = [{int(line.split()[1].replace(",", ""), 16) for line in roster(
        "--part", f"{part}/2", "run", "--", "grep", "Cpus_allowed:", "/proc/self/status",
        env=bare).splitlines()} for part in (0, 1)]
    [first], [second] = masks
    assert (first & second, first | second) == (0, sum(1 << cpu for cpu in os.sched_getaffinity(0)))


@pytest.mark.parametrize("words, more, message", [
    ("run", {}, "Open MPI or MPICH on PATH"), ("run -n 4", {}, "do not fit into the 3 slots"),
    ("run --per gpu", {"CUDA_VISIBLE_DEVICES": ""}, "--per slot"),
    ("run", {"PMI_RANK": "0"}, "roster exec"), ("--mca run_launcher local run", {}, "no launcher"),
    ("--part 0/4 run", {}, "cannot split"), ("run", {"MASTER_PORT": "x"}, "MASTER_PORT"),
    ("run", {"ROSTER_JOB": "9:zz"}, "ROSTER_JOB"), ("shell c", {}, "no node of this job")])
def test_refusal_says_what_to_do(tmp_path, bare, words, more, message):
    assert message in refusal(*words.split(), "--", "touch", "started", cwd=tmp_path,
                              env={**pbs_job(tmp_path, "a a b"), **bare, **more})
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize("words", ["run", "run --per core -- x", "run -n 0 -- x", "run -n gpu -- x",
                                   "run -n 1 --per node -- x", "run --frob -- x", "shell a",
                                   "--mca run_launcher srun run -- x", "exec --encoded -- +%4"])
def test_bad_usage(bare, words):
    refusal(*words.split(), env=bare, status=2)


def launched_by(name, folder, job, *words, others=()):
    """The words that a stand-in got before the tasks' command, which a dry run also shows."""
    env = {**job, **stand_ins(folder, {name: 'echo "$*"', **dict.fromkeys(others, "exit 1")})}
    line = roster(*words, "--", "x", env=env).strip()
    assert " ".join(shlex.split(roster(*words, "--dry-run", "--", "x", env=env))).endswith(
        f"{name} {line}")
    return re.sub(r" \S+ exec -- x$", "", line)


def test_jsrun_line(tmp_path):
    job = {"LSB_JOBID": 1, "LSB_MCPU_HOSTS": "batch 1 a 42 b 42", "CSM_ALLOCATION_ID": 1}
    assert launched_by("jsrun", tmp_path, job, "run", "--per", "node") == (
        "--nrs 2 --rs_per_host 1 --tasks_per_rs 1 --cpu_per_rs ALL_CPUS --gpu_per_rs ALL_GPUS "
        "--launch_distribution packed --bind rs")
    assert "cannot start a part" in refusal("--part", "0/2", "run", "--", "x",
                                            env=job | stand_ins(tmp_path, {}))


def test_pals_line(tmp_path):
    assert launched_by("mpiexec", tmp_path, pbs_job(tmp_path, "b b a a"), "--mca", "run_flags",
                       "--depth 8", "run", others=["palstat"]) == (
        "-n 4 --ppn 2 --hosts b,a --cpu-bind none --depth 8")


def test_dry_run_of_a_capture(tmp_path):
    line = roster("--replay", support.SOURCE / "contrib/examples/large-slurm.yaml", "run", "--per",
                  "node", "--dry-run", "--", "a b", env=stand_ins(tmp_path, {"srun": "exit 1"}))
    assert "--ntasks-per-node=1" in line and line.endswith(" -- 'a b'\n")
