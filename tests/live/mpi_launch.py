"""Real launchers on pretend hosts, and what the ranks of mpi_report.c say."""
import collections
import functools
import os
import shutil
import tempfile
from pathlib import Path

import pytest
import support

LIVE = support.SOURCE / "tests/live"
COMPONENTS = support.BUILD / "contrib/openmpi/.libs"
# Every process ends with the PID namespace.
SANDBOX = ["timeout", "--signal=KILL", "240", "unshare", "--pid", "--fork", "--kill-child",
           "--mount-proc", "sh", "-ec", 'mount -t tmpfs shm /dev/shm; "$@"', "sandbox"]

Rank = collections.namedtuple("Rank", "role rank context host cpus total")
_programs = tempfile.TemporaryDirectory()


def host(digit):
    return f"c712f6n0{digit}"


def host_file(path, digits, suffix=""):
    """Writes one line for each digit, and returns the path."""
    path.write_text("".join(f"{host(digit)}{suffix}\n" for digit in digits))
    return path


def pbs_job(folder, digits, domain=""):
    return {"PBS_JOBID": "7.server", "PBS_NODEFILE": host_file(folder / "nodes", digits, domain)}


def two_contexts(folder, *program):
    """Two contexts whose host files disagree on the order; roster places them as 4132|4231."""
    return ["--np", 4, "--map-by", "node",
            "--hostfile", host_file(folder / "b", "4132", " slots=2"), *program, ":",
            "--np", 4, "--hostfile", host_file(folder / "c", "4231", " slots=2"), *program]


@functools.cache
def compile_report(mpicc, source="mpi_report.c"):
    program = Path(tempfile.mkdtemp(dir=_programs.name)) / "mpi_report"
    done = support.run([mpicc, "-o", program, LIVE / source],
                       env={"OMPI_CC": "cc", "HOME": program.parent})
    if "mpi.h: No such file" in done.stderr:
        pytest.skip(f"the headers for {mpicc} are not installed")
    assert done.returncode == 0, done.stderr
    return program


def openmpi4(tool):
    """The tool that belongs to the mpicc that configure found, such as mpirun.openmpi."""
    mpicc = os.environ.get("MPICC") or shutil.which("mpicc.openmpi")
    if not mpicc or "Open MPI 4" not in support.run([mpicc, "--showme:version"]).stdout:
        pytest.skip("Open MPI 4 is not installed")
    sibling = Path(mpicc).with_name(Path(mpicc).name.replace("mpicc", tool))
    return sibling if sibling.exists() else sibling.with_name(tool)


def home_with_components(folder, put=os.symlink):
    """The variables of a user who has put both components into ~/.openmpi/components."""
    if not (COMPONENTS / "mca_ras_roster.so").exists():
        pytest.skip("the Open MPI components are not built")
    if support.SANITIZED:
        pytest.skip("mpirun cannot load sanitized components")
    components = folder / ".openmpi/components"
    components.mkdir(parents=True)
    for name in "mca_ras_roster.so", "mca_rmaps_roster.so":
        put(COMPONENTS / name, components / name)
    return {"HOME": folder}


def run_on(name, command, env=None, cwd=None):
    support.need_namespaces()
    return support.run([LIVE / "pretend-hosts", name, *SANDBOX, *command],
                       env={"HOME": _programs.name, **(env or {})}, cwd=cwd, timeout=250)


def ranks_of(done, role="parent"):
    """The ranks of a launch that must have succeeded, in order, with their Allreduce checked."""
    assert done.returncode == 0, (done.stdout[-2000:], done.stderr[-4000:])
    lines = [line.split() for line in done.stdout.splitlines() if line.startswith(role + " ")]
    ranks = sorted(Rank(role, int(rank), int(context), name, cpus, int(total))
                   for _, rank, context, name, cpus, total in lines)
    assert [rank.rank for rank in ranks] == list(range(len(ranks))), done.stdout
    assert {rank.total for rank in ranks} == {sum(range(len(ranks)))}, done.stdout
    return ranks


def order_of(done, role="parent"):
    """The last digit of each rank's host, with a bar between contexts."""
    contexts = collections.defaultdict(str)
    for rank in ranks_of(done, role):
        assert rank.host == host(rank.host[-1])
        contexts[rank.context] += rank.host[-1]
    return "|".join(contexts.values())


def need_two_cores():
    if int(support.roster("cores", "--physical")) < 2:
        pytest.skip("binding cannot be seen with fewer than two cores")
