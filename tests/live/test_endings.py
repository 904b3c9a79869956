"""How a launch ends when output cannot be written, is read slowly, or is held by a task's child."""
import os
import pty
import subprocess
import time

import pytest
from launchers import MPIS, TWO_CPUS, everyday_path, in_job, job_of
from mpi_launch import compile_report

import clusters
import support

HOSTS = ["oak3", "oak1"]
LEAVES_CHILDREN = """
    roster run -- bash -c 'sleep 1234 & exec > >(sleep 1; sort); echo late' 2> errors
    ! pgrep -fx 'sleep 1234'"""
SLOW_READER = """export ROSTER_MCA_run_grace=1
    roster run -- sh -c '[ $RANK = 1 ] || { seq 20000; exit 3; }' 2> blame | (sleep 20; wc -l)"""


@pytest.fixture
def alone(tmp_path):
    return {"PATH": everyday_path(tmp_path), **TWO_CPUS}


def check_children(output, folder):
    assert output.split() == ["late", "late"]
    assert (folder / "errors").read_text().count("left 'sleep' running") == 1


@pytest.mark.parametrize("mpi", [*MPIS, None])
def test_children_that_hold_the_output(tmp_path, mpi):
    check_children(in_job(tmp_path, mpi, HOSTS, LEAVES_CHILDREN, job_of("pbs", tmp_path, HOSTS)),
                   tmp_path)


def test_children_and_a_slow_reader_under_slurm(tmp_path):
    with clusters.start_slurm() as slurm:
        *late, lines = slurm.sbatch("-N2 -w n[01-02]", f"{LEAVES_CHILDREN}\n{SLOW_READER}",
                                    tmp_path).split()
    check_children(" ".join(late), tmp_path)
    assert lines == "20000"


def test_long_stall_of_the_reader_loses_no_line(tmp_path):
    output = in_job(tmp_path, "openmpi", HOSTS,
                    "roster run --label -- seq 700000 | (sleep 35; cat) > all",
                    job_of("pbs", tmp_path, HOSTS), timeout=200)
    lines = (tmp_path / "all").read_text().splitlines()
    assert output == "" and len(lines) == 1400000
    assert set(lines) == {f"{rank}: {number}" for rank in (0, 1) for number in range(1, 700001)}


@pytest.mark.parametrize("mpi", [*MPIS, None])
def test_output_on_a_full_disk_is_a_failure(tmp_path, mpi):
    output = in_job(tmp_path, mpi, HOSTS, "roster run -- id 2>&1 > /dev/full || echo status $?",
                    job_of("pbs", tmp_path, HOSTS))
    assert "No space left" in output and output.endswith("status 1\n")


def test_filter_that_has_to_be_ended_fails_the_launch(tmp_path, alone):
    done = support.run([support.ROSTER, "--mca", "run_grace", 1, "run", "-n", 1, "--", "bash", "-c",
                        "seq 1000 > >(sleep 100; cat > kept)"], env=alone, cwd=tmp_path)
    assert done.returncode == 1 and "still reading" in done.stderr


@pytest.mark.parametrize("status", [0, 3])
@pytest.mark.parametrize("command", ["run -n 1 -- bash script", "each lines"])
def test_filter_finishes_once_its_last_writer_is_ended(tmp_path, alone, command, status):
    (tmp_path / "lines").write_text("bash script")
    (tmp_path / "script").write_text(
        f"exec > >(sort | (sleep 3; cat > kept)) 2>&1; setsid sleep 100 & seq 9; exit {status}")
    done = support.run([support.ROSTER, *command.split()], env=alone, cwd=tmp_path)
    assert (done.returncode != 0, (tmp_path / "kept").read_text().split()) == (
        status != 0, list("123456789"))


def test_child_whose_main_thread_has_exited_is_ended(tmp_path, alone):
    (tmp_path / "child.c").write_text("""#include <pthread.h>
        #include <unistd.h>
        static void* wait_long(void* unused) { sleep(100); return unused; }
        int main(void) { pthread_t id; pthread_create(&id, 0, wait_long, 0); pthread_exit(0); }""")
    support.succeed(["cc", "-pthread", "child.c", "-o", "child"], cwd=tmp_path)
    done = support.run([support.ROSTER, "run", "-n", 1, "--", "sh", "-c", """
        setsid ./child > /dev/null 2>&1 & echo $!
        until grep -q zombie /proc/$!/status; do sleep 0.05; done; exit 3"""],
                       env=alone, cwd=tmp_path)
    assert done.returncode == 3 and not os.path.exists(f"/proc/{int(done.stdout)}")


def test_shell_keeps_the_limit_of_open_files(tmp_path):
    assert in_job(tmp_path, None, HOSTS, "ulimit -Sn 321; roster run -- sh -c 'ulimit -Sn'",
                  job_of("pbs", tmp_path, HOSTS)).split() == ["321", "321"]


def test_labelled_output_on_a_full_disk_is_a_failure(tmp_path, alone):
    saves = "sh -c 'trap \"exit 0\" TERM; echo hi; sleep 30 & wait'"
    done = support.run(["sh", "-c", f"roster run --label -- {saves} > /dev/full"], env=alone)
    assert done.returncode == 1 and "No space left" in done.stderr
    (tmp_path / "0.out").symlink_to("/dev/full")
    done = support.run([support.ROSTER, "run", "-n", 1, "--label", "--output", tmp_path, "id"],
                       env=alone)
    assert done.returncode == 1 and "No space left" in done.stderr


def test_two_launches_do_not_write_one_log(tmp_path, alone):
    done = support.run(["sh", "-c", """
        roster run -n 1 --output . -- sh -c 'echo first; until [ -e over ]; do sleep 0.1; done' &
        until [ -s 0.out ]; do sleep 0.1; done
        roster run -n 1 --output . -- id; echo $?; touch over; wait"""],
                       env=alone, cwd=tmp_path)
    assert done.stdout == "1\n" and "another launch is writing" in done.stderr
    assert (tmp_path / "0.out").read_text() == "first\n"


def test_ctrl_c_ends_the_script_too(tmp_path, alone):
    ours, theirs = pty.openpty()
    script = "roster run -n 1 -- sh -c 'touch ready; exec sleep 30'; touch went.on"
    with subprocess.Popen(["env", "--default-signal=INT", "setsid", "--ctty", "bash", "-c", script],
                          cwd=tmp_path, stdin=theirs, env=support.environment(**alone)):
        assert clusters.wait_for(tmp_path / "ready")
        os.write(ours, b"\x03")
    assert not (tmp_path / "went.on").exists()


def test_script_with_windows_line_ends(tmp_path, alone):
    (tmp_path / "dos").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    (tmp_path / "dos").chmod(0o755)
    assert "Windows line end" in support.refusal("exec", "--", "./dos", env=alone, cwd=tmp_path,
                                                 status=127)


def test_shell_to_this_host_with_no_scheduler_needs_no_ssh(alone):
    assert support.roster("shell", os.uname().nodename, "[[ $(cat) = x ]] && echo bash", stdin="x",
                          env=alone | {"SHELL": "/bin/bash"}) == "bash\n"


def test_pause_of_the_reader_after_sigterm_loses_nothing(tmp_path):
    said = in_job(tmp_path, None, HOSTS, """mkfifo pipe
        roster run -- bash -c 'trap "exit 0" TERM; seq 50000; touch up.$RANK; sleep 99 & wait' \\
            > pipe & exec < pipe
        until [ -e up.0 ] && [ -e up.1 ]; do sleep 0.05; done
        kill $!; sleep 8; wc -l; wait $!""", job_of("pbs", tmp_path, HOSTS))
    assert said == "100000\n"


def test_filter_of_a_wrapper_outlives_sigterm(tmp_path, alone):
    script = "exec > >(sort > kept); seq 3; sleep 0.5; touch up; sleep 100; true"
    with subprocess.Popen([support.ROSTER, "run", "-n", "1", "--", "bash", "-c", script],
                          cwd=tmp_path, env=support.environment(**alone)) as run:
        assert clusters.wait_for(tmp_path / "up")
        run.terminate()
    assert (tmp_path / "kept").read_text() == "1\n2\n3\n"


def test_labelled_last_words_before_an_abort_arrive(tmp_path):
    support.need_programs(*MPIS["hydra"])
    program = compile_report(MPIS["hydra"][1], "mpi_abort.c")
    said = in_job(tmp_path, "hydra", HOSTS, f"""for try in $(seq 15); do
        roster run --label -- {program} 2>&1 || echo status $?; done""",
                  job_of("pbs", tmp_path, HOSTS))
    assert said.count("1: last words\n") == said.count("status 7\n") == 15


def test_launch_in_the_background_leaves_the_terminal_to_the_shell(tmp_path, alone):
    ours, theirs = pty.openpty()
    with subprocess.Popen(["setsid", "--ctty", "bash", "--norc", "-i"], cwd=tmp_path, stdin=theirs,
                          stdout=theirs, stderr=theirs, env=support.environment(**alone)):
        os.write(ours, b"roster --mca run_launcher shell run -n 1 -- sh -c '> up; cat > got'\n")
        assert clusters.wait_for(tmp_path / "up")
        for typed in ["one\n", "\x1a", "bg\n", *["echo >> shells\n"] * 5, "fg\n", "two\n\x04"]:
            os.write(ours, typed.encode())
            time.sleep(0.5)
        os.write(ours, b"exit\n")
    assert (tmp_path / "got").read_text() + (tmp_path / "shells").read_text() == (
        "one\ntwo\n" + "\n" * 5)
