"""An unmodified mpirun of Open MPI 4 with roster's components. It runs on host 1 unless told."""
import re
import shutil

import pytest
import support
from machines import ids_in
from mpi_launch import (COMPONENTS, LIVE, compile_report, home_with_components, host,
                        host_file, need_two_cores, openmpi4, order_of, pbs_job, ranks_of, run_on,
                        two_contexts)

RAS = ["--mca", "ras", "roster"]
RMAPS = ["--mca", "rmaps", "roster"]
# Open MPI's own Flux client crashes where there is no real Flux.
FLUX_WITH_NO_HOSTS = {"FLUX_JOB_ID": "f3Kq7", "FLUX_JOB_SIZE": 8, "FLUX_JOB_NNODES": 2,
                      "FLUX_TASK_RANK": 5, "FLUX_TASK_LOCAL_ID": 2, "OMPI_MCA_pmix": "^flux"}


@pytest.fixture
def program():
    return compile_report(openmpi4("mpicc"))


@pytest.fixture
def home(tmp_path):
    return home_with_components(tmp_path)


@pytest.fixture
def mpirun(home):
    def launch(*words, env=None, on=host(1)):
        return run_on(on, [openmpi4("mpirun"), *words], {**home, **(env or {})})
    return launch


def refusal_of(done):
    assert done.returncode not in (0, 137) and "parent" not in done.stdout, done.stdout
    assert "internal error" not in done.stderr.lower() and "ORTE_ERROR_LOG" not in done.stderr
    return done.stderr


@pytest.mark.parametrize("framework", ["ras", "rmaps"])
def test_a_component_exports_one_symbol(home, framework):
    support.need_programs("nm")
    symbols = support.succeed(["nm", "-D", "--defined-only", "--format=just-symbols",
                               COMPONENTS / f"mca_{framework}_roster.so"])
    assert symbols.split() == [f"mca_{framework}_roster_component"]


def test_ompi_info_shows_the_parameters(home):
    done = run_on(host(1), [openmpi4("ompi_info"), "--param", "ras", "roster", "--level", 9,
                            "--parsable"], home)
    assert "ras_roster_priority:value:10" in done.stdout
    assert "ras_roster_keep_order:value:true" in done.stdout


@pytest.mark.parametrize("order", ["11443322", "44113322"])
def test_pbs_order_holds_wherever_mpirun_runs(mpirun, program, tmp_path, order):
    assert order_of(mpirun(program, env=pbs_job(tmp_path, order))) == order


def test_keep_order_can_be_turned_off(mpirun, program, tmp_path):
    done = mpirun("--mca", "ras_roster_keep_order", 0, program, env=pbs_job(tmp_path, "413"))
    assert order_of(done) == "143"


def test_copied_components_work(program, tmp_path):
    env = {**home_with_components(tmp_path, shutil.copy), **pbs_job(tmp_path, "21")}
    assert order_of(run_on(host(1), [openmpi4("mpirun"), *RAS, *RMAPS, program], env)) == "21"


@pytest.mark.parametrize("mapper", [[], RMAPS])
def test_lsf_launch_node_gets_no_rank(mpirun, program, mapper):
    hosts = "batch1 1 " + " ".join(f"{host(digit)} 2" for digit in "4132")
    job = {"LSB_JOBID": 7, "LSB_MCPU_HOSTS": hosts, "CSM_ALLOCATION_ID": 3}
    assert order_of(mpirun(*mapper, program, env=job, on="batch1")) == "44113322"


def test_a_part_is_a_quarter_of_the_job(mpirun, program, tmp_path):
    job = {**pbs_job(tmp_path, "44113322"), "ROSTER_MCA_part": "2/4"}
    assert order_of(mpirun(program, env=job)) == "33"


def test_host_option_picks_from_names_with_domains(mpirun, program, tmp_path):
    job = pbs_job(tmp_path, "413", ".example.org")
    assert order_of(mpirun("--host", f"{host(4)},{host(1)}", program, env=job)) == "41"


def test_more_ranks_than_the_job_has_are_refused(mpirun, program, tmp_path):
    assert "not enough slots" in refusal_of(mpirun("-n", 3, program, env=pbs_job(tmp_path, "12")))


@pytest.mark.parametrize("reader", [[], RAS])
def test_outside_a_job_host_files_work_as_before(mpirun, program, tmp_path, reader):
    done = mpirun(*reader, "--hostfile", host_file(tmp_path / "b", "413", " slots=1"), program)
    assert order_of(done) == "143" and "roster" not in done.stderr


def test_a_broken_job_stops_the_launch(mpirun, program, tmp_path):
    job = {"PBS_JOBID": "7.server", "PBS_NODEFILE": tmp_path / "gone"}
    message = support.refusal("hosts", env=job).strip().removeprefix("roster: ")
    assert message in refusal_of(mpirun("-n", 1, program, env=job))


def test_sparks_list_is_read_only_by_name(mpirun, program, tmp_path):
    job = {"SPARK_ENV_LOADED": 1, "SPARK_WORKERS": host_file(tmp_path / "workers", "32")}
    assert order_of(mpirun("-n", 1, program, env=job)) == "1"
    assert order_of(mpirun(*RAS, program, env=job)) == "32"


def test_a_broken_spark_list_stops_nothing(mpirun, program, tmp_path):
    (tmp_path / "workers").write_text("no$host\n")
    job = {"SPARK_ENV_LOADED": 1, "SPARK_WORKERS": tmp_path / "workers"}
    support.refusal("hosts", env=job)
    assert order_of(mpirun("-n", 1, program, env=job)) == "1"


def test_flux_with_no_hosts_is_declined_unless_named(mpirun, program):
    assert order_of(mpirun("-n", 1, program, env=FLUX_WITH_NO_HOSTS)) == "1"
    assert "does not tell" in refusal_of(mpirun(*RAS, program, env=FLUX_WITH_NO_HOSTS))


def test_one_host_file_keeps_its_order(mpirun, program, tmp_path):
    done = mpirun(*RMAPS, "--hostfile", host_file(tmp_path / "b", "4132", " slots=2"), program)
    assert order_of(done) == "44113322"


def test_a_host_with_no_count_has_a_slot_for_each_core(mpirun, program, tmp_path):
    two_cores = {"HWLOC_SYNTHETIC": "package:1 core:2 pu:1"}
    done = mpirun(*RMAPS, "--hostfile", host_file(tmp_path / "b", "21"), "--bind-to", "none",
                  program, env=two_cores)
    assert order_of(done) == "2211"


@pytest.mark.parametrize("in_job", [False, True])
def test_two_host_files_each_keep_their_order(mpirun, program, tmp_path, in_job):
    job = pbs_job(tmp_path, "22113344") if in_job else {}
    done = mpirun(*RMAPS, *two_contexts(tmp_path, program), env=job)
    assert order_of(done) == "4132|4231"


@pytest.mark.parametrize("options, order", [
    (["--map-by", "seq"], "2123"),
    (["--map-by", "ppr:1:node"], "213"),
    (["--map-by", "node", "-n", 5, "--oversubscribe"], "21322"),
    (["--nolocal"], "223"),
])
def test_policies(mpirun, program, tmp_path, options, order):
    assert order_of(mpirun(*RMAPS, *options, program, env=pbs_job(tmp_path, "2123"))) == order


def test_the_mapper_refuses_too_many_ranks(mpirun, program, tmp_path):
    done = mpirun(*RMAPS, "-n", 3, program, env=pbs_job(tmp_path, "12"))
    assert "3 ranks do not fit the 2 free slots" in refusal_of(done)


@pytest.mark.parametrize("option, value", [
    ("--map-by", "socket"), ("--map-by", "ppr:1:socket"), ("--rank-by", "core")])
def test_another_policy_is_refused_by_name(mpirun, program, option, value):
    message = refusal_of(mpirun(*RMAPS, option, value, "-n", 1, program)).lower()
    assert f"does not implement {option}" in message and value in message


def test_a_rankfile_is_not_ignored(mpirun, program, tmp_path):
    (tmp_path / "ranks").write_text(f"rank 0={host(2)} slot=0\n")
    done = mpirun(*RMAPS, "--rankfile", tmp_path / "ranks", "-n", 1, program)
    assert "does not implement --rankfile" in refusal_of(done)


def test_another_policy_is_handed_on(mpirun, program, tmp_path):
    done = mpirun("--mca", "rmaps", "roster,round_robin", "--map-by", "socket",
                  "--hostfile", host_file(tmp_path / "b", "21", " slots=1"), program)
    assert order_of(done) == "12"


def test_remote_ranks_are_bound(mpirun, program):
    need_two_cores()
    hosts = ["--host", f"{host(4)}:2,{host(1)}:2"]
    ranks = ranks_of(mpirun(*RMAPS, *hosts, "--bind-to", "core", program))
    cpus = [ids_in(rank.cpus) for rank in ranks]
    assert [rank.host for rank in ranks] == [host(digit) for digit in "4411"]
    assert cpus[0].isdisjoint(cpus[1]) and cpus[:2] == cpus[2:]


@pytest.mark.parametrize("mapper", [[], RMAPS])
def test_spawn_takes_the_free_slots(mpirun, program, tmp_path, mapper):
    done = mpirun(*mapper, "-n", 2, program, 3, env=pbs_job(tmp_path, "41132"))
    assert (order_of(done), order_of(done, "child")) == ("41", "132")


@pytest.mark.parametrize("mapper", [{}, {"OMPI_MCA_rmaps": "roster"}])
def test_spawn_by_a_program_with_no_mpirun(home, program, tmp_path, mapper):
    done = run_on(host(1), [program, 3], {**home, **mapper, **pbs_job(tmp_path, "4133")})
    assert (order_of(done), order_of(done, "child")) == ("1", "413")


def test_spawn_on_a_named_host(mpirun, program, tmp_path):
    hosts = host_file(tmp_path / "b", "413", " slots=2")
    done = mpirun(*RMAPS, "--hostfile", hosts, "-n", 1, program, 2, 1, host(3))
    assert (order_of(done), order_of(done, "child")) == ("4", "33")


@pytest.mark.parametrize("mapper", [[], RMAPS])
def test_the_daemons_serve_one_job_after_another(mpirun, program, tmp_path, mapper):
    done = mpirun(*mapper, "-n", 1, program, 1, 3, env=pbs_job(tmp_path, "2113"))
    assert order_of(done) == "2" and done.stdout.count("child 0 ") == 3


def test_valgrind_finds_no_memory_error(home, program, tmp_path):
    support.need_programs("valgrind")
    log = tmp_path / "valgrind.log"
    done = run_on(host(1), ["valgrind", f"--log-file={log}", "--child-silent-after-fork=yes",
                            "--leak-check=full", "--show-leak-kinds=definite",
                            "--keep-debuginfo=yes", openmpi4("mpirun"), *RMAPS,
                            "--bind-to", "core", "-n", 2, program, 1],
                  {**home, **pbs_job(tmp_path, "413")})
    assert (order_of(done), order_of(done, "child")) == ("41", "3")
    reports = support.valgrind_reports(log.read_text())
    assert "ERROR SUMMARY" in reports[-1]
    # Any invalid access may be our doing.
    assert [report for report in reports if "Invalid" in report] == []
    # Open MPI owns the nodes and ranks that we give it, and does not always free them at exit.
    theirs = r"(?s)lost.*(opal_obj_new|setup_proc|compute_bindings|add_node)"
    assert [report for report in reports
            if re.search("roster::|mpirun_", report) and not re.search(theirs, report)] == []


def test_slurm_places_the_same_with_and_without_the_components(home, program, tmp_path):
    support.need_namespaces()
    support.need_programs("slurmctld", "slurmd", "salloc")
    # Only roster would obey the part, so the last launch shows that the components were there.
    script = """set -e
        export ROSTER_MCA_part=1/3
        HOME=/nonexistent "$@" > stock
        "$@" > installed
        OMPI_MCA_ras=roster "$@" > named"""
    env = {**home, "OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
           "OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
           "OMPI_MCA_mpi_yield_when_idle": 1}
    support.succeed([LIVE / "slurm-cluster", "salloc", "-w", "n01,n02,n03", "--ntasks-per-node=2",
                     "-N3", "sh", "-c", script, "script", openmpi4("mpirun"), "--bind-to", "none",
                     program], env=env, cwd=tmp_path, timeout=120)
    stock, installed, named = (sorted((tmp_path / name).read_text().splitlines())
                               for name in ("stock", "installed", "named"))
    assert [line.split()[3] for line in stock] == ["n01", "n01", "n02", "n02", "n03", "n03"]
    assert installed == stock
    assert [line.split()[3] for line in named] == ["n02", "n02"]
