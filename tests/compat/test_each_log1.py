"""A log of `roster each` in format 1, which every later release must resume."""
import shutil

from support import ROSTER, SOURCE, run

FROZEN = SOURCE / "tests/compat/each_log1"


def test_status():
    done = run([ROSTER, "each", "--status", FROZEN / "commands", "--log", FROZEN / "results"])
    assert (done.returncode, done.stdout) == (1, (FROZEN / "status").read_text())


def test_only_the_rest_runs(tmp_path):
    shutil.copytree(FROZEN / "results", tmp_path / "log", copy_function=shutil.copyfile)
    assert run(["chmod", "-R", "u+w", tmp_path]).returncode == 0
    done = run([ROSTER, "each", FROZEN / "commands", "--log", "log", "-n", 1], cwd=tmp_path)
    assert (done.returncode, done.stdout.split()) == (
        0, ["exits", "killed", "slow", "twice", "new"])


def test_newer_format_is_refused(tmp_path):
    (tmp_path / "format-2").touch()
    done = run([ROSTER, "each", FROZEN / "commands", "--log", tmp_path])
    assert done.returncode == 1 and "newer format" in done.stderr and not done.stdout
