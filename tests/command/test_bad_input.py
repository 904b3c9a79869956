"""Hostile and accidental input: a short refusal, in little memory, and no partial result."""
import os
import resource
import subprocess

import pytest
from support import ROSTER, SANITIZED, environment, refusal, run

ALIASES = "a: &a [x, x]\n" + "".join(f"{chr(98 + i)}: &{chr(98 + i)} [*{chr(97 + i)}]\n"
                                     for i in range(9))
# Each takes the path of a file.
READERS = {
    "pbs": lambda path: (["hosts"], {"PBS_NODEFILE": path}),
    "sge": lambda path: (["hosts"], {"PE_HOSTFILE": path}),
    "htcondor": lambda path: (["hosts"], {"_CONDOR_JOB_AD": path}),
    "flux": lambda path: (["--mca", "ras_flux_resources", path], {}),
    "hostfile": lambda path: (["map", "--hostfile", path], {}),
    "json": lambda path: (["encode", "--from", path], {}),
    "capture": lambda path: (["--replay", path], {}),
    "packed": lambda path: (["decode", path], {}),
}


def cap_memory():
    if not SANITIZED:  # a sanitizer reserves terabytes of address space
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))


def refused(words, env=None, **options):
    message = refusal(*words, env=env, preexec_fn=cap_memory, **options)
    assert len(message) < 500 and message.rstrip("\n").isprintable()
    assert "out of memory" not in message
    return message


@pytest.mark.parametrize("expression", [
    "n[1-99999999999]", "a[1-9999]b[1-9999]c[1-9999]", "n[0-18446744073709551615]", "x" * 256,
    "y" * 240 + "[1-16000000],y[1-16000000]", "n[" + "0" * 300 + "1]"], ids=lambda text: text[-20:])
def test_host_list_past_a_limit(expression):
    assert "limit" in refused(["hostlist", "expand", expression])
    assert "limit" in refused(["hosts"], {"SLURM_JOB_NODELIST": expression})
    assert "limit" in refused(["map", "--host", expression])


@pytest.mark.parametrize("env", [
    {"SLURM_JOB_NODELIST": "n1", "SLURM_TASKS_PER_NODE": "1(x4000000000)"},
    {"SLURM_JOB_NODELIST": "n1", "SLURM_TASKS_PER_NODE": "99999999999999999999"},
    {"SLURM_JOB_NODELIST": "n[1-2]", "SLURM_TASKS_PER_NODE": "2147483647(x2)"},
    {"LSB_MCPU_HOSTS": "a 2147483647 a 1"}, {"MOAB_TASKMAP": "a:4294967297"},
    {"COBALT_PARTNAME": "0-2000000000"}])
def test_counts_that_overflow(env):
    assert "limit" in refused(["hosts"], env)


@pytest.mark.parametrize("reader", READERS)
def test_files_that_are_no_text(tmp_path, reader):
    (tmp_path / "nul").write_bytes(b"n1 1\nn2\0\x1b[2J 1\n")
    for path in ("/dev/zero", tmp_path, tmp_path / "nul", tmp_path / "missing"):
        assert str(path) in refused(*READERS[reader](path))


@pytest.mark.parametrize("reader", ["pbs", "sge", "flux", "hostfile", "json"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_named(tmp_path, reader, encoding):
    (tmp_path / "f").write_text("n1 2\r\nn2 2\r\n", encoding=encoding)
    assert "UTF-16" in refused(*READERS[reader](tmp_path / "f"))


def test_file_without_permission(tmp_path):
    (tmp_path / "f").write_text("n1\n")
    (tmp_path / "f").chmod(0)
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if run([*powerless, "true"]).returncode != 0:
        pytest.skip("root cannot give up its right to read every file here")
    done = run([*powerless, ROSTER, "hosts"], env={"PBS_NODEFILE": tmp_path / "f"})
    assert (done.returncode, done.stdout) == (1, "") and "Permission denied" in done.stderr


def test_line_and_file_past_their_limits(tmp_path):
    assert "64 MiB" in refused(["hostlist", "count"], stdin=b"n" * (65 << 20))
    with open(tmp_path / "f", "wb") as file:
        file.write(b"n1\n" * 10000)
        file.truncate(5 << 30)
    assert "4 GiB" in refused(*READERS["pbs"](tmp_path / "f"))


@pytest.mark.parametrize("text,told", [
    ("a: " + "[" * 1000000, "nested"), ("- " * 100000, "nested"), (ALIASES, "aliases"),
    ("ras: a\nras: b\n", "twice"), ("ras:\n\t- pbs\n", "tabs")], ids=lambda text: text[:8])
def test_yaml(tmp_path, text, told):
    (tmp_path / "roster").mkdir()
    (tmp_path / "roster/params.yaml").write_text(text)
    assert told in refused(["hosts"], {"XDG_CONFIG_HOME": tmp_path})
    assert told in refused(["--replay", "-"], stdin=text)


def test_nested_json():
    assert "nested" in refused(["encode", "--from", "-"], stdin="[" * 1000000)
    assert "nested" in refused(["--mca", "ras_flux_resources", "-"], stdin="[" * 30000000)


def print_into(output):
    return subprocess.run([ROSTER, "hostlist", "expand", "n[1-9]"], env=environment(),
                          stdout=output, stderr=subprocess.PIPE, text=True)


def test_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        done = print_into(full)
    assert done.returncode == 1 and "No space left" in done.stderr


def test_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = print_into(writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
