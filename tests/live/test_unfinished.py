"""`roster each` records a line only if it ended by itself and its output arrived."""
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from launchers import TWO_CPUS, everyday_path, in_job, job_of
from mpi_launch import compile_report

import clusters
import support

# For each way of tracking processes, with and without --parts.
JOBS = int(os.environ.get("ROSTER_TEST_INTERRUPTED_JOBS", 4))
FOUR_SLOTS = "-w n01,n02 --ntasks-per-node=2"
PREEMPTION = """KillWait=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=low Nodes=ALL PriorityTier=1 GraceTime=1
PartitionName=high Nodes=ALL PriorityTier=9"""
# As a program that saves a checkpoint does, it exits with 0 whether or not it has finished.
WORK = """trap 'exit 0' TERM USR1
touch up.$1.${RANK-0}
sleep $2 & wait $! || exit 0
echo "output $1.${RANK-0}"; touch finished.$1.${RANK-0}
"""
INTERRUPTIONS = [
    "scancel $job", "scancel --signal=TERM $job", "scancel --signal=KILL --full $job",
    f"sbatch -Q -p high --exclusive {FOUR_SLOTS} -o /dev/null --wrap true"]


def recorded(folder):
    return {int(line) for path in folder.glob("lines.log/run-*/node-*")
            for line in re.findall(r"^ok (\d+) ", path.read_text(), re.M)}


def write_lines(folder, seconds, launches):
    (folder / "work").write_text(WORK)
    (folder / "lines").write_text("".join(
        f"{launches}bash work {line} {each}; true\n" for line, each in enumerate(seconds, 1)))


@pytest.fixture(scope="module", params=["pgid", "linuxproc"])
def slurm(request):
    with clusters.start_slurm(TRACK=request.param, EXTRA=PREEMPTION) as cluster:
        yield cluster


def interrupt_job(slurm, folder, parts, seconds, interruption, tasks_up):
    """Returns what the job printed, once nothing of it runs."""
    write_lines(folder, seconds, "roster run -- " if parts else "")
    slurm.run(f"""job=$(sbatch --parsable -p low {FOUR_SLOTS} -o output \\
            --wrap "roster each lines {"--parts 2" if parts else ""}; :")
        until [ "$(find . -name 'up.*' | wc -l)" -ge {tasks_up} ]; do sleep 0.01; done
        {interruption} || :
        while [ "$(squeue -h)" ] || pgrep -x roster > /dev/null; do sleep 0.1; done""", folder, 120)
    return (folder / "output").read_text()


@pytest.mark.parametrize("interruption", [INTERRUPTIONS[1], INTERRUPTIONS[3]],
                         ids=["signal", "preemption"])
def test_signal_that_reaches_only_the_steps_of_parts(slurm, tmp_path, interruption):
    said = interrupt_job(slurm, tmp_path, True, [100] * 3, interruption, 4)
    assert recorded(tmp_path) == set() and "exited with status" not in said


def test_line_whose_tasks_the_launcher_did_not_start_has_failed(slurm, tmp_path):
    (tmp_path / "lines").write_text("roster --mca run_flags --nonsense run -- true; true\n")
    said = slurm.sbatch(FOUR_SLOTS, "! roster each lines --parts 2", tmp_path)
    assert recorded(tmp_path) == set() and "1 failed" in said


@pytest.mark.parametrize("number", range(JOBS))
@pytest.mark.parametrize("parts", [False, True], ids=["lines", "parts"])
def test_job_that_is_interrupted_at_a_random_moment(slurm, tmp_path, parts, number):
    chance = random.Random(number)
    seconds = [round(chance.uniform(0, 0.4), 2) for _ in range(200)]
    said = interrupt_job(slurm, tmp_path, parts, seconds,
                         f"sleep {chance.random():.2f}; {INTERRUPTIONS[number % 4]}", 24)
    assert 0 < len(recorded(tmp_path)) < len(seconds)
    for task in (f"{line}.{rank}" for line in recorded(tmp_path) for rank in range(1 + parts)):
        assert (tmp_path / f"finished.{task}").exists() and f"output {task}\n" in said


def descendants(pid):
    """Children come before their parents, as Slurm's linuxproc signals them."""
    children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
                for child in path.read_text().split()]
    return [each for child in children for each in (*descendants(child), child)]


def test_line_that_ends_of_a_signal_before_its_worker_gets_it(tmp_path):
    (tmp_path / "lines").write_text(
        "trap 'exit 0' TERM; sleep 1; sleep 100 & echo $PPID > w; touch up; wait")
    with subprocess.Popen([support.ROSTER, "each", "lines", "-n", "1"], cwd=tmp_path,
                          env=support.environment()) as each:
        assert clusters.wait_for(tmp_path / "up")
        worker = int((tmp_path / "w").read_text())
        for pid in descendants(worker):
            os.kill(pid, signal.SIGTERM)
        time.sleep(1)
    assert (each.returncode != 0, recorded(tmp_path)) == (True, set())


def test_launch_in_a_line_that_signals_its_own_tasks(tmp_path):
    write_lines(tmp_path, [100], "roster run --signal USR1@100 -- ")
    done = support.run([support.ROSTER, "each", "lines"], cwd=tmp_path, env=TWO_CPUS | {
        "PATH": everyday_path(tmp_path), "SLURM_JOB_ID": 1, "SLURM_JOB_NODELIST": "a",
        "SLURM_TASKS_PER_NODE": 1, "SLURM_JOB_END_TIME": int(time.time()) + 104,
        "SLURMD_NODENAME": "a", "ROSTER_MCA_hostname": "a"})
    assert done.returncode == 1 and "0 succeeded, 1 not finished" in done.stderr


def test_line_with_no_handler_is_spared_a_checkpoint_signal(tmp_path):
    (tmp_path / "lines").write_text("touch up; sleep 2; true\n")
    with subprocess.Popen([support.ROSTER, "each", "lines"], cwd=tmp_path,
                          env=support.environment()) as each:
        assert clusters.wait_for(tmp_path / "up")
        time.sleep(0.5)
        each.send_signal(signal.SIGUSR1)
    assert (each.returncode, recorded(tmp_path)) == (0, {1})


@pytest.mark.parametrize("options", ["> disk/all", "--parts 2 > disk/all", "--output disk"])
def test_output_that_fills_the_disk(tmp_path, options):
    (tmp_path / "disk").mkdir()
    (tmp_path / "lines").write_text("seq -f $ROSTER_LINE-%g 1000; sleep 0.1\n" * 200)
    said = in_job(tmp_path, "openmpi", ["a", "b"], f"""mount -t tmpfs -o size=300k none disk
        ! roster each lines 2>&1 {options}
        cat disk/* > all""", job_of("pbs", tmp_path, ["a", "a", "b", "b"]))
    arrived = set((tmp_path / "all").read_text().splitlines())
    assert "No space left" in said and recorded(tmp_path)
    assert all(f"{line}-1000" in arrived for line in recorded(tmp_path))


def test_launcher_that_is_killed_while_it_holds_output(tmp_path):
    (tmp_path / "lines").write_text("echo $ROSTER_LINE; echo >> ran; sleep 0.02\n" * 2000)
    in_job(tmp_path, "openmpi", ["a", "b"], """roster each lines > all 2> errors &
        until [ -s all ]; do sleep 0.05; done; sleep 1
        kill -STOP $(pgrep -x mpirun); sleep 1; kill -KILL $(pgrep -x mpirun)
        ! wait $!""", job_of("pbs", tmp_path, ["a", "a", "b", "b"]))
    assert set() < recorded(tmp_path) <= set(map(int, (tmp_path / "all").read_text().split()))


def with_two_parts(slurm, folder, lines, script):
    """Runs the script once both parts have started their tasks. $each is the command's id."""
    write_lines(folder, lines, "roster run -n 1 -- ")
    (folder / "job").write_text(f"""roster each lines --parts 2 2>&1 & each=$!
        until [ -e up.1.0 ] && [ -e up.2.0 ]; do sleep 0.05; done; sleep 0.5
        {script}""")
    return slurm.run(f"salloc -Q {FOUR_SLOTS} bash job", folder, 90)


def test_step_that_is_killed_below_a_line_that_goes_on(slurm, tmp_path):
    said = with_two_parts(slurm, tmp_path, [100, 100], """scancel $SLURM_JOB_ID.{0,1}
        wait $each; echo status $?""")
    assert "0 succeeded, 2 failed" in said and "status 1" in said


def test_signal_to_the_step_of_one_part_stops_the_others(slurm, tmp_path):
    said = with_two_parts(slurm, tmp_path, [100] * 4, """scancel --signal=TERM $SLURM_JOB_ID.0
        wait $each; echo status $?""")
    assert "status 143" in said and len(list(tmp_path.glob("up.*"))) == 2


def test_resume_waits_for_the_steps_of_a_killed_run(slurm, tmp_path):
    said = with_two_parts(slurm, tmp_path, [100, 100], """kill -KILL $(pgrep -P $each) $each
        echo 'pgrep -x sleep' > work
        roster each lines --parts 2 2>&1; echo steps: $(squeue -hs -o %i | grep '[.][01]$')""")
    assert "2 succeeded" in said and not re.search(r"(?m)^\d+$|steps: .", said)


def each_here(folder, lines, *options):
    (folder / "lines").write_text(lines)
    return support.run([support.ROSTER, "each", "lines", *options], cwd=folder,
                       env=TWO_CPUS | {"PATH": everyday_path(folder)})


def test_timeout_covers_a_filter(tmp_path):
    done = each_here(tmp_path, "echo > >(cat; while :; do :; done)\n", "--timeout", "1")
    assert done.returncode == 1 and "ran past --timeout" in done.stderr


def test_program_that_a_launch_in_a_line_has_to_end(tmp_path):
    done = each_here(tmp_path, "roster run -n 1 -- sh -c 'sleep 100 &'\n")
    assert done.returncode == 1 and "left 'sleep' running" in done.stderr


def test_killed_worker_does_not_look_like_the_end_of_the_job(tmp_path):
    done = each_here(tmp_path, "sleep 1; kill -KILL $PPID\nsleep 100\n", "-n", "2")
    assert done.returncode == 1 and "was killed by SIGKILL" in done.stderr


def test_stalled_reader_holds_up_only_the_lines_that_write(tmp_path):
    (tmp_path / "lines").write_text("seq 100000; sleep 100\n" + "sleep 0.1\n" * 9 + "touch up\n")
    with subprocess.Popen([support.ROSTER, "each", "lines", "-n", "2"], cwd=tmp_path, text=True,
                          env=support.environment(**TWO_CPUS), stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as each:
        assert clusters.wait_for(tmp_path / "up")
        time.sleep(1)
        each.terminate()
        time.sleep(3)
        each.terminate()
        said = each.stderr.read()
    assert "rest of it is dropped" in said and "10 succeeded, 1 not finished" in said


@pytest.mark.parametrize("task", ["kill -KILL $$", "sleep 100 &"])
def test_pipe_does_not_hide_a_task_that_was_cut_short(tmp_path, task):
    done = each_here(tmp_path, f"roster run -n 1 -- sh -c '{task}' | cat\n")
    assert done.returncode == 1 and "0 succeeded, 1 failed" in done.stderr


def test_abort_in_a_line_stops_no_other(tmp_path):
    support.need_programs("mpicc.openmpi")
    program = compile_report("mpicc.openmpi", "mpi_abort.c")
    (tmp_path / "lines").write_text(f"roster run -- {program}\n" * 3 + "true\n")
    said = in_job(tmp_path, "openmpi", ["a", "b"], "! roster each lines --parts 1 2>&1",
                  job_of("pbs", tmp_path, ["a", "b"]) | clusters.OPEN_MPI)
    assert "1 succeeded, 3 failed" in said


def test_line_whose_output_file_was_deleted_is_not_done(tmp_path):
    (tmp_path / "lines").write_text("rm -r logs; echo lost\n")
    done = support.run([support.ROSTER, "each", "lines", "-n", 1, "--output", "logs"], cwd=tmp_path)
    assert done.returncode == 1 and "cannot write the output of line 1" in done.stderr
