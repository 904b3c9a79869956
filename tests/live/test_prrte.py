"""An unmodified Open MPI 5 with roster's components. mpirun runs on host 1 unless told.

ROSTER_TEST_OPENMPI5 may name the prefix of a second Open MPI 5, which gets the same binaries.
"""
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
import support
from machines import ids_in
from mpi_launch import (LIVE, compile_report, host, host_file, need_two_cores, order_of,
                        pbs_job, ranks_of, run_on)

COMPONENTS = support.BUILD / "contrib/prrte/.libs"
LOADED = {"PMIX_MCA_mca_base_component_path": f";prte@{COMPONENTS}"}
MAPPER = {"PRTE_MCA_rmaps_roster_enable": 1}
# Debian's 5.0.7 crashes on two programs without the first, and its remote ranks then need the rest.
TWO_PROGRAMS = {"PMIX_MCA_pmdl": "^ompi"}
PASSED_ON = ["-x", "OMPI_MCA_btl", "-x", "OMPI_MCA_btl_tcp_if_include", "-x",
             "OMPI_MCA_mpi_yield_when_idle"]
pytestmark = pytest.mark.skipif(not (COMPONENTS / "prte_mca_ras_roster.so").exists(),
                                reason="the components for Open MPI 5 are not built")


class OpenMpi:
    def __init__(self, folder):
        self.folder = folder

    def tool(self, name):
        names = (self.folder / f"{name}{suffix}" for suffix in (".openmpi", ""))
        return next(path for path in names if path.exists())

    @property
    def program(self):
        return compile_report(self.tool("mpicc"))

    def run(self, command, env=None, on=host(1)):
        path = f"{self.folder}:{support.environment()['PATH']}"
        return run_on(on, command, {**LOADED, "PATH": path, **(env or {})})

    def mpirun(self, *words, **options):
        return self.run([self.tool("mpirun"), "--timeout", 100, *words], **options)

    def in_dvm(self, script, *words, env):
        """Runs a script in which `prun` uses a DVM that was started with `words`."""
        prte, prun, pterm = map(self.tool, ("prte", "prun", "pterm"))
        return self.run(["bash", "-ec", f"""
            {prte} --report-uri "$TMPDIR/uri" {shlex.join(map(str, words))} > "$TMPDIR/said" &
            until grep -q 'DVM ready' "$TMPDIR/said"; do
              kill -0 $! 2> /dev/null || {{ wait $!; exit; }}
              sleep 0.1
            done
            trap '{pterm} --dvm-uri "file:$TMPDIR/uri" > /dev/null' EXIT
            prun() {{ {prun} --dvm-uri "file:$TMPDIR/uri" {' '.join(PASSED_ON)} "$@"; }}
            {script}"""], {**env, "PRTE_ALLOW_RUN_AS_ROOT": 1, "PRTE_ALLOW_RUN_AS_ROOT_CONFIRM": 1})


@pytest.fixture(params=["built against", "another"])
def mpi(request):
    if request.param == "built against":
        return OpenMpi(Path(os.environ.get("MPICC") or shutil.which("mpicc.openmpi")).parent)
    if "ROSTER_TEST_OPENMPI5" not in os.environ:
        pytest.skip("ROSTER_TEST_OPENMPI5 does not name the prefix of a second Open MPI 5")
    return OpenMpi(Path(os.environ["ROSTER_TEST_OPENMPI5"]) / "bin")


def refusal_of(done):
    assert done.returncode not in (0, 137, 139) and "parent" not in done.stdout, done.stdout
    assert "PRTE ERROR" not in done.stderr
    return done.stderr


@pytest.mark.parametrize("framework", ["ras", "rmaps"])
def test_a_component_exports_one_symbol(framework):
    symbols = support.succeed(["nm", "-D", "--defined-only", "--format=just-symbols",
                               COMPONENTS / f"prte_mca_{framework}_roster.so"])
    assert symbols.split() == [f"prte_mca_{framework}_roster_component"]


@pytest.mark.parametrize("mapper", [{}, MAPPER], ids=["reader", "mapper"])
@pytest.mark.parametrize("order", ["11443322", "44113322"])
def test_pbs_order_holds_wherever_mpirun_runs(mpi, tmp_path, order, mapper):
    assert order_of(mpi.mpirun(mpi.program, env=pbs_job(tmp_path, order) | mapper)) == order


def test_keep_order_can_be_turned_off(mpi, tmp_path):
    job = pbs_job(tmp_path, "413") | {"PRTE_MCA_ras_roster_keep_order": 0}
    assert order_of(mpi.mpirun(mpi.program, env=job)) == "143"
    assert order_of(mpi.mpirun(mpi.program, env=job | MAPPER)) == "413"


@pytest.mark.parametrize("mapper", [{}, MAPPER], ids=["reader", "mapper"])
def test_lsf_launch_node_gets_no_rank(mpi, mapper):
    hosts = "batch1 1 " + " ".join(f"{host(digit)} 2" for digit in "4132")
    job = {"LSB_JOBID": 7, "LSB_MCPU_HOSTS": hosts, "CSM_ALLOCATION_ID": 3}
    assert order_of(mpi.mpirun(mpi.program, env=job | mapper, on="batch1")) == "44113322"


def test_outside_a_job_the_reader_stands_aside(mpi, tmp_path):
    done = mpi.mpirun("--hostfile", host_file(tmp_path / "b", "143", " slots=1"), mpi.program)
    assert order_of(done) == "143" and "roster" not in done.stderr


def test_a_broken_job_stops_the_launch(mpi, tmp_path):
    job = {"PBS_JOBID": "7.server", "PBS_NODEFILE": tmp_path / "gone"}
    message = support.refusal("hosts", env=job).strip()
    assert message in refusal_of(mpi.mpirun("-n", 1, mpi.program, env=job))
    assert message in refusal_of(mpi.in_dvm("echo parent", env=job))


def test_a_host_file_keeps_its_order_for_one_program_and_for_two(mpi, tmp_path):
    hosts = ["--hostfile", host_file(tmp_path / "b", "4132", " slots=2")]
    assert order_of(mpi.mpirun(*hosts, mpi.program, env=MAPPER)) == "44113322"
    done = mpi.mpirun(*hosts, *PASSED_ON, "-n", 3, mpi.program, ":", *PASSED_ON, "-n", 4,
                      mpi.program, env=MAPPER | TWO_PROGRAMS)
    assert order_of(done) == "441|1332"


@pytest.mark.parametrize("options, order", [
    ("--map-by seq", "2123"), ("--map-by ppr:1:node", "213"), ("--map-by slot:nolocal", "223"),
    ("--map-by node:oversubscribe -n 5", "21322"), (f"--host {host(3)},{host(2)}", "32")])
def test_policies(mpi, tmp_path, options, order):
    done = mpi.mpirun(*options.split(), mpi.program, env=pbs_job(tmp_path, "2123") | MAPPER)
    assert order_of(done) == order and "roster" not in done.stderr


def test_the_mapper_refuses_what_does_not_fit(mpi, tmp_path):
    job = pbs_job(tmp_path, "12") | MAPPER
    assert "3 ranks do not fit the 2 free slots" in refusal_of(
        mpi.mpirun("-n", 3, mpi.program, env=job))
    crowd = f"{host(2)}:{os.cpu_count() + 1}"
    assert "too few CPUs" in refusal_of(
        mpi.mpirun("--host", crowd, "--bind-to", "core", mpi.program, env=MAPPER))


@pytest.mark.parametrize("option, value", [("--map-by", "package"), ("--rank-by", "node")])
def test_another_policy_is_handed_on(mpi, option, value):
    words = [option, value, "-n", 1, mpi.program]
    done = mpi.mpirun(*words, env=MAPPER)
    assert order_of(done) == "1" and f"does not implement {option}" in done.stderr
    assert "does not implement" in refusal_of(mpi.mpirun("--prtemca", "rmaps", "roster", *words))


def test_remote_ranks_are_bound(mpi):
    need_two_cores()
    hosts = ["--host", f"{host(4)}:2,{host(1)}:2"]
    ranks = ranks_of(mpi.mpirun(*hosts, "--bind-to", "core", mpi.program, env=MAPPER))
    cpus = [ids_in(rank.cpus) for rank in ranks]
    assert [rank.host for rank in ranks] == [host(digit) for digit in "4411"]
    assert cpus[0].isdisjoint(cpus[1]) and cpus[:2] == cpus[2:]
    wide = ranks_of(mpi.mpirun(*hosts, "--map-by", "node:PE=2", "-n", 2, mpi.program, env=MAPPER))
    assert [ids_in(rank.cpus) for rank in wide] == [cpus[0] | cpus[1]] * 2


def test_spawn_takes_the_free_slots(mpi, tmp_path):
    # MPI_Comm_spawn goes on to connect the two jobs, where PRRTE 3.0 frees memory past the end of
    # an array and often crashes, with or without roster.
    pmix = support.succeed(["pkg-config", "--cflags", "--libs", "pmix"]).split()
    program = support.compile_c(LIVE / "pmix_spawn.c", tmp_path / "spawn", "-std=gnu17", *pmix)
    done = mpi.mpirun("-n", 2, program, 3, env=pbs_job(tmp_path, "41132") | MAPPER)
    assert done.returncode == 0, done.stderr
    assert sorted(done.stdout.splitlines()) == [
        f"{role} {rank} {host(digit)}" for role, digits in [("child", "132"), ("parent", "41")]
        for rank, digit in enumerate(digits)]


@pytest.mark.parametrize("source", ["pbs", "lsf", "host file"])
def test_a_dvm_serves_one_job_after_another(mpi, tmp_path, source):
    (tmp_path / "b").write_text(f"{host(4)} slots=2\n{host(1)} slots=2\n{host(3)} slots=1\n")
    words, job = {
        "pbs": ([], pbs_job(tmp_path, "44113")),
        "lsf": ([], {"LSB_JOBID": 7, "LSB_HOSTS": " ".join(map(host, "44113"))}),
        "host file": (["--hostfile", tmp_path / "b"], {})}[source]
    done = mpi.in_dvm(f"""
        prun -n 6 {mpi.program} || true # 3.0.14's exits 0 after any mapper's refusal
        prun -n 3 --map-by node {mpi.program} | sed s/^parent/child/
        prun {mpi.program}""", *words, env=job | MAPPER)
    assert (order_of(done, "child"), order_of(done)) == ("413", "44113")
    assert "6 ranks do not fit" in done.stderr


def test_they_stand_aside_in_another_series(mpi, tmp_path):
    (tmp_path / "newer.c").write_text('const char prte_version_string[] = "4.1.0";\n')
    newer = support.compile_c(tmp_path / "newer.c", tmp_path / "newer.so", "-shared", "-fPIC")
    done = mpi.mpirun("-n", 1, mpi.program,
                      env=pbs_job(tmp_path, "23") | MAPPER | {"LD_PRELOAD": newer})
    assert order_of(done) == "1"
    assert len(set(re.findall(r"the (.*) stands aside.* this PRRTE 4.1.0", done.stderr))) == 2


def test_valgrind_finds_no_memory_error(mpi, tmp_path):
    support.need_programs("valgrind")
    log = tmp_path / "valgrind.log"
    done = mpi.run(["valgrind", f"--log-file={log}", "--child-silent-after-fork=yes",
                    "--leak-check=full", "--show-leak-kinds=definite", "--keep-debuginfo=yes",
                    mpi.tool("prterun"), "--personality", "ompi", *PASSED_ON, "--bind-to", "core",
                    mpi.program], pbs_job(tmp_path, "413") | MAPPER)
    assert order_of(done) == "413"
    reports = support.valgrind_reports(log.read_text())
    assert "ERROR SUMMARY" in reports[-1]
    # Any invalid access may be our doing.
    assert [report for report in reports if "Invalid" in report] == []
    # PRRTE owns the nodes and ranks that we give it, and does not always free them at exit.
    assert [report for report in reports if re.search("_roster.so|roster::|mpirun_", report)
            and not re.search(r"(?s)lost.*(setup_proc|add_node)", report)] == []


def test_slurm(mpi, tmp_path):
    support.need_namespaces()
    support.need_programs("slurmctld", "slurmd", "salloc")
    (tmp_path / "hosts").write_text("n03 slots=1\nn01 slots=2\n")
    script = """set -e
        ROSTER_MCA_part=1/3 "$@" > stock
        export PRTE_MCA_ras=roster
        ROSTER_MCA_part=1/3 "$@" > part
        export ROSTER_MCA_ras_hostfile_path=hosts
        "$@" > read
        PRTE_MCA_rmaps_roster_enable=1 "$@" > mapped"""
    env = {**LOADED, "HOME": tmp_path, "OMPI_ALLOW_RUN_AS_ROOT": 1,
           "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1, "OMPI_MCA_btl": "self,tcp",
           "OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_mpi_yield_when_idle": 1,
           "PATH": f"{mpi.folder}:{support.environment()['PATH']}"}
    support.succeed([LIVE / "slurm-cluster", "salloc", "-w", "n01,n02,n03", "--ntasks-per-node=2",
                     "-N3", "sh", "-c", script, "script", mpi.tool("mpirun"), "--bind-to", "none",
                     mpi.program], env=env, cwd=tmp_path, timeout=200)
    assert [" ".join(line.split()[3] for line in sorted((tmp_path / name).read_text().splitlines()))
            for name in ("stock", "part", "read", "mapped")] == [
        "n01 n01 n02 n02 n03 n03", "n02 n02", "n01 n01 n03", "n03 n01 n01"]
