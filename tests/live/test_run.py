"""`roster run` with Open MPI and Hydra on pretend hosts, with no launcher, and with stand-ins."""
import os
import re
import shlex

import pytest
from launchers import MPIS, SHELLS, TWO_CPUS, everyday_path, in_job, job_of
from mpi_launch import compile_report
from running import SCRIPT, check_mpi, check_script, check_tasks

import support
from clusters import reports
from support import pbs_job, refusal, roster, stand_ins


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


@pytest.mark.parametrize("mpi", [*MPIS, "intel", None])
def test_long_names_in_an_irregular_order(tmp_path, mpi):
    in_job(tmp_path, mpi, ["a.lab", "b.lab"], "roster run -- report all",
           job_of("pbs", tmp_path, ["a.lab", "b.lab", "b.lab", "a.lab", "a.lab"]))
    tasks = reports(tmp_path, "all")
    assert [(task.host, task.model["local_rank"]) for task in tasks] == [
        ("a.lab", 0), ("b.lab", 0), ("b.lab", 1), ("a.lab", 1), ("a.lab", 2)]


@pytest.mark.parametrize("mpi", [*MPIS, "intel", None])
def test_signal_and_input_after_a_hosts_tasks_have_ended(tmp_path, mpi):
    (tmp_path / "task").write_text("""[ $RANK = 0 ] || exec touch left
        trap 'touch signalled' USR2; touch ready; until [ -e signalled ]; do sleep 0.1; done
        cat""")
    assert in_job(tmp_path, mpi, ["oak3", "oak1"], """
        roster run -- bash task < <(until [ -e signalled ]; do sleep 0.1; done; echo late) &
        until [ -e left ] && [ -e ready ]; do sleep 0.1; done
        sleep 1; kill -USR2 $!; wait $!""", job_of("pbs", tmp_path, ["oak3", "oak1"])) == "late\n"


@pytest.mark.parametrize("mpi", [*MPIS, None])
def test_input_to_rank_0_on_another_host(tmp_path, mpi):
    assert in_job(tmp_path, mpi, ["oak3", "oak1"], "seq 100000 | roster run -H oak1 -- wc -l",
                  job_of("pbs", tmp_path, ["oak3", "oak1"])) == "100000\n"


@pytest.mark.parametrize("mpi", [*MPIS, "intel", None])
def test_launch_ends_though_its_tasks_leave_a_daemon(tmp_path, mpi):
    output = in_job(tmp_path, mpi, ["oak3", "oak1"],
                    "roster run -- sh -c 'setsid sleep 100 <&- >&- 2>&- & echo $RANK' 2>&1",
                    job_of("pbs", tmp_path, ["oak3", "oak1"]))
    assert sorted(output.splitlines()) == ["0", "1"]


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
    return {"PATH": everyday_path(tmp_path)}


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
                                   "run --frob -- x", "shell a",
                                   "--mca run_launcher srun run -- x", "run --per 2 -- x",
                                   "run --signal USR1 -- x", "run --signal FOO@3 -- x",
                                   "run --pin-threads -- x", "run -c 0 -- x", "run -n 1 x :",
                                   "run x : y", "run --per node x : y", "run -c 1 -n 1 x : -c 2 y",
                                   "run --map-by slot:PE=2 -- x"])
def test_bad_usage(bare, words):
    refusal(*words.split(), env=bare, status=2)


def launched_by(name, folder, job, *words, others=()):
    """The words that a stand-in got before the tasks' command, which a dry run also shows."""
    env = {**job, **stand_ins(folder, {name: 'echo "$*"', **dict.fromkeys(others, "exit 1")})}
    line = roster(*words, "--", "x", env=env).strip()
    assert " ".join(shlex.split(roster(*words, "--dry-run", "--", "x", env=env))).endswith(
        f"{name} {line}")
    return re.sub(r" \S+ task x$", "", line)


def test_jsrun_line(tmp_path):
    job = {"LSB_JOBID": 1, "LSB_MCPU_HOSTS": "batch 1 a 42 b 42", "CSM_ALLOCATION_ID": 1}
    assert launched_by("jsrun", tmp_path, job, "run", "--per", "node") == (
        "--nrs 2 --rs_per_host 1 --tasks_per_rs 1 --cpu_per_rs ALL_CPUS --gpu_per_rs ALL_GPUS "
        "--launch_distribution packed --bind none")
    assert "cannot start a part" in refusal("--part", "0/2", "run", "--", "x",
                                            env=job | stand_ins(tmp_path, {}))


def test_pals_line(tmp_path):
    assert launched_by("mpiexec", tmp_path, pbs_job(tmp_path, "b b a a"), "--mca", "run_flags",
                       "--depth 8", "run", others=["palstat"]) == (
        "-n 4 --ppn 2 --hosts b,a --cpu-bind none --no-transfer --depth 8")


def test_dry_run_of_a_capture(tmp_path):
    line = roster("--replay", support.SOURCE / "contrib/examples/large-slurm.yaml", "run", "--per",
                  "node", "--dry-run", "--", "a b", env=stand_ins(tmp_path, {"srun": "exit 1"}))
    assert "--ntasks-per-node=1" in line and line.endswith(" task 'a b'\n")


@pytest.mark.parametrize("mpi", [*MPIS, None])
def test_job_submitted_from_a_task_under_pbs(tmp_path, mpi):
    """The MoM gives every command of the job what `qsub -V` took."""
    taken = "export RANK=3 LOCAL_RANK=1 MASTER_PORT=999 ROSTER_MCA_part=1/2;"
    shells = {"pbs_tmrsh": SHELLS["pbs_tmrsh"].replace('"$3"', f'"{taken} $3"')}
    slots = ["oak1", "oak2", "oak2"]
    in_job(tmp_path, mpi, ["oak1", "oak2"], "roster run -- report all",
           job_of("pbs", tmp_path, slots), shells=shells)
    check_tasks(reports(tmp_path, "all"), slots)


@pytest.mark.parametrize("hosts", [["a.example.org", "b"], ["a", "b.example.org"]])
@pytest.mark.parametrize("place", [
    "export OMPI_MCA_mca_base_env_list=SITES=2",
    "mkdir .openmpi; echo 'mca_base_env_list = SITES=2' > .openmpi/mca-params.conf"])
def test_open_mpi_with_some_domains_and_a_list_of_variables(tmp_path, hosts, place):
    said = in_job(tmp_path, "openmpi", hosts, f"""{place}
        OWN=1 roster run --host {hosts[1]},{hosts[0]} -- sh -c 'echo $RANK $(hostname -s) $OWN'
        """, job_of("pbs", tmp_path, hosts))
    assert sorted(said.splitlines()) == ["0 b 1", "1 a 1"]
