"""`roster each` on one host: its file, its log, and its ends."""
import fcntl
import os
import pty
import random
import re
import signal
import struct
import subprocess
import termios
from collections import Counter

import pytest
from support import ROSTER, environment, run, wait_until

FOUR = ["-n", "4", "--oversubscribe"]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text):
    with open("lines", "wb") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def each(*words, **options):
    return run([ROSTER, "each", "lines", *words], **options)


def start(*words, **options):
    return subprocess.Popen([ROSTER, "each", "lines", *words], env=environment(), **options)


def marks(folder):
    return (folder / "ran").read_text().split() if (folder / "ran").exists() else []


def recorded(folder):
    """The numbers of the lines that have a whole record of success, as the manual describes it."""
    found = [re.fullmatch(r"ok (\d+) \d+ \S+ \d+ (\d+) (.*)", record)
             for path in folder.glob("lines.log/run-*/node-*")
             for record in path.read_text().splitlines()]
    return [one[1] for one in found if one and int(one[2]) == len(one[3])]


def processes_in(folder):
    """The ids and words of those that work there, which only this test can have started."""
    found = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.readlink(f"/proc/{name}/cwd") == str(folder) and int(name) != os.getpid():
                with open(f"/proc/{name}/cmdline") as file:
                    found[int(name)] = file.read().split("\0")
        except OSError:
            pass
    return found


def test_file_as_an_editor_saves_it():
    write('\ufeff# first\r\n\r\n \t\r\n  # more\r\nprintf "%s|" $ROSTER_LINE \'a  $b #c\' é\r\n'
          '\techo "$ROSTER_LINE" \\\\')
    done = each("-n", 1)
    assert (done.returncode, done.stdout) == (0, "5|a  $b #c|é|\n6 \\\n")


@pytest.mark.parametrize("text, cause", [
    ("touch ran\n".encode("utf-16"), "UTF-16"), (b"touch ran\rtouch ran\r", "carriage return"),
    (b"touch ran\necho a \\\n b\n", "line 2"), (b"touch ran\n: " + b"x" * 100000, "100,000"),
    (b"touch ran\n" + b":\n" * 10**7, "10,000,000"), (b"touch ran \\ \t\n b\n", "backslash")],
    ids=range(6))
def test_bad_file_runs_nothing(tmp_path, text, cause):
    write(text)
    done = each()
    assert done.returncode == 1 and cause in done.stderr
    assert os.listdir(tmp_path) == ["lines"]


def test_longest_line(tmp_path):
    write("echo 1 >> ran #".ljust(100000, "x"))
    assert (each().returncode, each().returncode, marks(tmp_path)) == (0, 0, ["1"])


def test_edited_file_runs_only_what_is_new(tmp_path):
    write("echo a >> ran\necho b >> ran\necho b >> ran\n")
    assert each().returncode == 0
    write("echo c >> ran\n" + "echo b >> ran\n" * 3 + "echo a >> ran\n")
    assert each().returncode == 0
    assert Counter(marks(tmp_path)) == {"a": 1, "b": 3, "c": 1}


def test_again_that_fails_is_not_hidden_by_an_earlier_success(tmp_path):
    write("test ! -e broken\n")
    assert each().returncode == 0
    (tmp_path / "broken").touch()
    assert [each("--again").returncode, each("--status").returncode, each().returncode] == [1] * 3


def test_status_names_each_failure():
    write("true\nexit 3\nkill -SEGV $$\nsleep 60\n")
    assert each("--timeout", 2, *FOUR).returncode == 1
    done = each("--status", env={"PBS_JOBID": "broken", "PBS_NODEFILE": "absent"})
    host = os.uname().nodename
    assert (done.returncode, done.stdout.splitlines()) == (1, [
        f"line 2 on {host} exited with status 3: exit 3",
        f"line 3 on {host} was killed by SIGSEGV: kill -SEGV $$",
        f"line 4 on {host} ran past --timeout: sleep 60", "4 lines: 1 succeeded, 3 failed"])


def test_line_whose_background_work_was_ended_has_failed():
    write("sleep 60 &\ntimeout 70 sleep 60 & true\nsetsid sleep 60 &\ntrue & true\n")
    done = each(*FOUR)
    assert done.returncode == 1 and re.search("warning: line 3 .* daemon", done.stderr)
    *failures, counts = each("--status").stdout.splitlines()
    assert [re.match(r"line (\d) .* left a program running", one)[1] for one in failures] == [
        "1", "2"]
    assert counts == "4 lines: 2 succeeded, 2 failed"


def test_label_and_output_go_by_line_number(tmp_path):
    write("\necho out; echo err >&2\n")
    done = each("--label")
    assert done.stdout == "2: out\n" and "2: err\n" in done.stderr
    assert each("--again", "--output", "logs").stdout == ""
    assert {path.name: path.read_text() for path in (tmp_path / "logs").iterdir()} == {
        "2.out": "out\n", "2.err": "err\n",
        ".commands": "2 0 ../lines.log echo out; echo err >&2\n"}


def outputs(folder):
    return {path.name: path.read_text() for path in folder.glob("logs/*.out*")}


@pytest.mark.parametrize("between", [["--status"], [], ["--output", "elsewhere"]])
def test_moved_line_keeps_its_output(tmp_path, between):
    write("echo A\necho B; exit 1\n")
    each("--output", "logs")
    write("echo B; exit 1\necho A\n")
    each(*between)
    assert "logs/1.out.old-1" in each("--output", "logs").stderr
    assert "warning" not in each("--output", "logs").stderr
    assert outputs(tmp_path) == {"1.out": "B\n", "1.out.old-1": "A\n", "2.out": "B\n"}


def test_further_copy_of_a_line_keeps_the_output_of_the_first(tmp_path):
    for name, text in (("A", "\necho $NAME\n"), ("B", "echo $NAME\n" * 2)):
        write(text)
        assert each("--output", "logs", env={"NAME": name}).returncode == 0
    assert outputs(tmp_path) == {"2.out.old-1": "A\n", "2.out": "B\n"}


def test_output_of_another_log_or_launch_is_kept(tmp_path):
    run([ROSTER, "run", "-n", 2, "--oversubscribe", "--output", "logs", "--", "echo", "run"])
    write("echo $NAME\n")
    for name in "AB":
        assert each("--output", "logs", "--log", name, env={"NAME": name}).returncode == 0
    assert outputs(tmp_path) == {
        "0.out": "run\n", "1.out.old-1": "run\n", "1.out.old-2": "A\n", "1.out": "B\n"}


def test_two_runs_at_once_do_not_share_an_output_directory(tmp_path):
    write("echo 1 >> ran; until [ -e go ]; do sleep 0.05; done\n")
    with start("--output", "logs") as first:
        assert wait_until(lambda: marks(tmp_path))
        second = each("--output", "logs", "--log", "other")
        (tmp_path / "go").touch()
    assert "another `roster each` is writing 'logs'" in second.stderr
    assert (first.returncode, second.returncode, marks(tmp_path)) == (0, 1, ["1"])


@pytest.mark.parametrize("workers", [["-n", 9, "--oversubscribe"], ["--parts", 9]])
def test_worker_that_starts_late_repeats_no_line(tmp_path, workers):
    write("echo 1 >> ran\n")
    for _ in range(6):
        assert each("--again", *workers).returncode == 0
    assert marks(tmp_path) == ["1"] * 6


@pytest.mark.parametrize("workers", [["-n", 1], FOUR, ["--parts", 2]])
def test_outputs_of_two_lines_are_never_joined(workers):
    write("".join(f"seq -f {line}-%g 5000; printf {line}\n" for line in range(4)))
    assert sorted(each(*workers).stdout.splitlines()) == sorted(
        f"{line}{rest}" for line in range(4) for rest in ["", *range(-5000, 0)])


@pytest.mark.parametrize("workers", ["", "--parts 2"])
def test_closed_pipe_stops_the_run(workers):
    write("seq 100000\n" * 50)
    run(["sh", "-c", f"{ROSTER} each lines {workers} | head -n 1"])
    assert re.fullmatch(r"50 lines: \d succeeded, \d+ not finished\n", each("--status").stdout)


def test_directory_of_other_files_is_no_log(tmp_path):
    write("touch ran")
    assert "holds other files" in each("--log", ".").stderr
    assert os.listdir(tmp_path) == ["lines"]


def test_record_torn_at_any_byte_is_no_success(tmp_path):
    write("true\ntrue 1\ntrue 12\n")
    assert each("-n", 1).returncode == 0
    results = tmp_path / "lines.log/run-1/node-0"
    whole = results.read_bytes()
    for size in range(whole.rindex(b"ok 3"), len(whole) - 1):
        results.write_bytes(whole[:size])
        assert each("--status").stdout == "3 lines: 2 succeeded, 1 not finished\n"
    assert each().returncode == 0
    assert recorded(tmp_path).count("3") == 1


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT])
def test_line_that_saves_and_exits_0_runs_again(tmp_path, sent):
    write("echo 1 >> ran; trap 'touch saved; exit 0' TERM INT; "
          "touch ready; [ -e saved ] || { sleep 60 & wait; }\necho 2 >> ran\n")
    with start("-n", "1") as first:
        assert wait_until((tmp_path / "ready").exists)
        first.send_signal(sent)
    assert (first.returncode, marks(tmp_path)) == (128 + sent, ["1"])
    assert (each("-n", 1).returncode, marks(tmp_path)) == (0, ["1", "1", "2"])


@pytest.mark.parametrize("host", [None, "elsewhere"])
def test_second_job_on_a_log_is_refused(tmp_path, host):
    write("echo 1 >> ran; until [ -e go ]; do sleep 0.05; done\n")
    with start() as first:
        assert wait_until(lambda: marks(tmp_path))
        if host:
            # A new file has no lock, like one whose locks stay on their own host.
            (tmp_path / "lines.log/run-1/owner").unlink()
            (tmp_path / "lines.log/run-1/owner").write_text(f"host {host}\njob 7\n")
        second = each()
        (tmp_path / "go").touch()
    assert "another `roster each` is using the log" in second.stderr
    assert (first.returncode, second.returncode, marks(tmp_path)) == (0, 1, ["1"])


@pytest.mark.parametrize("seed", [1, 2])
def test_kills_at_random_moments(tmp_path, seed):
    chance = random.Random(seed)
    count = 300
    write("".join(f"echo {line} >> ran; sleep 0.0{chance.randrange(3)}\n"
                  for line in range(1, count + 1)))
    kills = 0
    while True:
        done, before = set(recorded(tmp_path)), len(marks(tmp_path))
        with start(*FOUR, stderr=subprocess.DEVNULL) as launch:
            enough = before + chance.randrange(60)
            wait_until(lambda: len(marks(tmp_path)) >= enough or launch.poll() is not None)
            running = processes_in(tmp_path)
            workers = sorted(pid for pid, words in running.items() if "work" in words)
            for victim in chance.choice([[launch.pid], workers[-1:], list(running)]):
                try:
                    os.kill(victim, signal.SIGKILL)
                    kills += 1
                except ProcessLookupError:
                    pass
        assert wait_until(lambda: not processes_in(tmp_path))
        assert not done & set(marks(tmp_path)[before:])
        assert set(recorded(tmp_path)) <= set(marks(tmp_path))
        if launch.returncode == 0:
            break
    assert sorted(map(int, recorded(tmp_path))) == list(range(1, count + 1))
    assert kills >= 3


def test_bar_on_a_terminal_keeps_clear_of_the_output():
    write("sleep 0.6; echo first\nsleep 0.6; echo second\n")
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 70, 0, 0))
    shown = b""
    with start("-n", "1", stdout=theirs, stderr=theirs):
        os.close(theirs)
        try:
            while more := os.read(ours, 4096):
                shown += more
        except OSError:
            os.close(ours)
    assert b"[#####.....] 1 of 2 lines ended" in shown
    screen = [line.split(b"\r\x1b[K")[-1] for line in shown.split(b"\r\n")]
    assert screen == [b"first", b"second", b"roster: 2 lines: 2 succeeded", b""]
