"""What the tests share: where things are, and how to run them in a clean environment."""
import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from machines import MACHINES, write_machine

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("ROSTER_BUILD", SOURCE / "build"))
ROSTER = BUILD / "tools/roster/roster"
PLUGINS = BUILD / "plugins/.libs"
LIBRARIES = BUILD / "libcommon/.libs"
PROGRAMS = BUILD / "tests/bin"
SANITIZED = bool(os.environ.get("ROSTER_TEST_SANITIZED"))
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def environment(**variables):
    """No scheduler, no parameter file, and the built command and plugins.

    This machine's own clients of a scheduler must not run outside a cluster's namespaces, so a test
    that asks sets the parameter again, with only stand-ins on its PATH.
    """
    return {
        "PATH": f"{ROSTER.parent}:{os.environ['PATH']}",
        "ROSTER_MCA_ask": "never",
        "ROSTER_MCA_mca_base_component_path": str(PLUGINS),
        **{name: str(value) for name, value in variables.items()},
    }


def run(command, env=None, stdin="", timeout=60, **options):
    """Runs a command to its end. Output is bytes if `stdin` is, and else text."""
    return subprocess.run([str(word) for word in command], env=environment(**(env or {})),
                          input=stdin, text=isinstance(stdin, str), capture_output=True,
                          timeout=timeout, **options)


def succeed(command, **options):
    done = run(command, **options)
    assert done.returncode == 0, (done.stdout[-2000:], done.stderr[-4000:])
    return done.stdout


def roster(*words, **options):
    """The output of a roster command that must succeed."""
    return succeed([ROSTER, *words], **options)


def model(*words, **options):
    return json.loads(roster(*words, "show", "--json", **options))


def refusal(*words, status=1, **options):
    """The message of a roster command that must fail and print no result."""
    done = run([ROSTER, *words], **options)
    assert done.returncode == status and not done.stdout, (done.stdout[:500], done.stderr)
    return done.stderr if isinstance(done.stderr, str) else done.stderr.decode()


def timeless(text):
    """The JSON of `show`, without the one number that changes between two runs."""
    return re.sub(r'"time_left": \d+', '"time_left": 0', text)


def provided(variable, what):
    """A directory that .ci/provide has filled."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name {what}")
    return Path(os.environ[variable])


def wait_until(holds, timeout=60):
    deadline = time.monotonic() + timeout
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds()


def valgrind_reports(log):
    """Without two false ones: the loader reads past the end of "$ORIGIN", and valgrind takes
    hwloc's checked memmove for memcpy."""
    return [report for report in re.split(r"==\d+== \n", log)
            if "is_dst" not in report and "overlap in memcpy_chk" not in report]


def need_programs(*names):
    for name in names:
        if not shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin"):
            pytest.skip(f"{name} is not installed")


@functools.cache
def _namespaces_allowed():
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    probe = ["unshare", *user, "--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc"]
    return run([*probe, "true"]).returncode == 0


def need_namespaces():
    need_programs("unshare", "ip")
    if not _namespaces_allowed():
        pytest.skip("this machine does not allow network, mount, UTS and PID namespaces")


def need_set_uid(folder):
    need_programs("setpriv")
    if os.geteuid() != 0 or os.statvfs(folder).f_flag & os.ST_NOSUID or SANITIZED:
        pytest.skip("this needs root, a file system that allows set-uid, and no sanitizer")


def compile_c(source, output, *flags, include=SOURCE / "libcommon/include"):
    compiler = os.environ.get("ROSTER_TEST_CC", "cc").split()
    headers = [f"-I{include}"] if include else []
    succeed([*compiler, "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", *headers, source,
             "-o", output, *flags], env={"HOME": Path(output).parent})
    return output


def copy_roster(folder):
    """Puts the command, its library and plugins where others can read them, whatever the build's
    modes. Returns the variables that it needs there."""
    real = ROSTER.parent / ".libs/roster"
    (folder / "plugins").mkdir(parents=True)
    for file in (real if real.exists() else ROSTER, LIBRARIES / "libroster.so.1"):
        shutil.copy(file, folder)
    for file in PLUGINS.glob("roster_*.so"):
        shutil.copy(file, folder / "plugins")
    succeed(["chmod", "-R", "a+rX", folder])
    return {"LD_LIBRARY_PATH": folder, "ROSTER_MCA_mca_base_component_path": folder / "plugins"}


def job_cases(pattern="*.json"):
    return [case for path in sorted((SOURCE / "tests/cases").glob(pattern))
            for case in json.loads(path.read_text())]


def stand_ins(folder, scripts):
    """Writes a shell script for each program, and returns variables under which only those run.

    Each run adds a line to the file `asked`.
    """
    (folder / "stand-ins").mkdir(exist_ok=True)
    for name, script in scripts.items():
        (folder / "stand-ins" / name).write_text(
            f'#!/bin/sh\nPATH=/usr/bin:/bin\necho "{name} $*" >> {folder}/asked\n{script}\n')
        (folder / "stand-ins" / name).chmod(0o755)
    return {"PATH": str(folder / "stand-ins"), "ROSTER_MCA_ask": ""}


def lay_out(case, folder):
    """Writes a case's files, machine and stand-ins, and returns its variables."""
    for name, text in case.get("files", {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.replace("@DIR@", str(folder)).encode())
    commands = case.get("commands", {})
    arms = "".join(f"{shlex.quote(line)}) printf %s {shlex.quote(reply)} ;;\n"
                   for line, reply in commands.items())
    env = stand_ins(folder, {name: f'case "{name} $*" in\n{arms}*) exit 1 ;;\nesac'
                             for name in {line.split()[0] for line in commands}})
    if "machine" in case:
        env["ROSTER_MCA_topology"] = str(write_machine(folder / "machine.xml",
                                                       *MACHINES[case["machine"]]))
    return env | {name: value.replace("@DIR@", str(folder)) for name, value in case["env"].items()}


def pbs_job(folder, hosts, here=None, **variables):
    """The variables of a PBS job with a line for each of the blank-separated hosts."""
    (folder / "nodefile").write_text("".join(f"{host}\n" for host in hosts.split()))
    return {"PBS_JOBID": "7.head", "PBS_NODEFILE": folder / "nodefile",
            "ROSTER_MCA_hostname": here or hosts.split()[0], **variables}
