"""An MPI program forms one world with no flag, however the command leads to it."""
import pytest
from launchers import MPIS, TWO_CPUS, everyday_path, in_job
from mpi_launch import compile_report

import clusters
import support

WORLD = ["0 2", "1 2"]
MPI4PY = "from mpi4py import MPI; w = MPI.COMM_WORLD; print(f'{w.rank} {w.size}\\n', end='')"


@pytest.fixture(scope="module")
def slurm():
    with clusters.start_slurm(**clusters.OPEN_MPI) as cluster:
        yield cluster


@pytest.fixture(params=["laptop", "slurm"])
def run_twice(request, tmp_path):
    """Runs a script in a job with two slots, and gives the sorted lines."""
    def run(script, mpi=None):
        if request.param == "laptop":
            said = in_job(tmp_path, mpi, ["laptop"], script, TWO_CPUS | clusters.OPEN_MPI)
        else:
            path = everyday_path(tmp_path) + ":/usr/bin"
            said = request.getfixturevalue("slurm").sbatch(
                "-n2 -w n01", f"export HOME=$PWD PATH={path}\n{script}", tmp_path)
        return sorted(said.splitlines())
    return run


@pytest.mark.parametrize("mpi", MPIS)
def test_wrappers_shell_code_and_scripts(tmp_path, run_twice, mpi):
    support.need_programs(*MPIS[mpi])
    (tmp_path / "own").mkdir()
    (tmp_path / "own/solver").symlink_to(compile_report(MPIS[mpi][1], "mpi_world.c"))
    (tmp_path / "start").write_text("#!/bin/sh\ncd /\nexec solver --quiet\n")
    (tmp_path / "start").chmod(0o755)
    commands = ["timeout 60 solver", "bash -c 'true; solver>&1'", "./start", "sh start"]
    script = """roster run -- sh -c 'cd $0; ./solver' own
        roster run -- sh -c 'PATH=$PWD/own:$PATH; solver'
        PATH=$PWD/own:$PATH\n""" + "\n".join(f"roster run -- {each}" for each in commands)
    assert run_twice(script, mpi) == sorted(WORLD * 6)


def test_script_that_names_two_mpis_leaves_the_choice_to_the_site(tmp_path):
    support.need_programs(*MPIS["openmpi"], *MPIS["hydra"])
    unused, used = (compile_report(MPIS[mpi][1], "mpi_world.c") for mpi in ("openmpi", "hydra"))
    (tmp_path / "own").mkdir()
    (tmp_path / "solver").symlink_to(unused)
    (tmp_path / "own/solver").symlink_to(used)
    with clusters.start_slurm(EXTRA="MpiDefault=pmi2") as cluster:
        said = cluster.sbatch("-n2", "roster run -- env -C own ./solver", tmp_path)
    assert "different MPIs" in said and sorted(said.splitlines()[1:]) == WORLD


def test_static_program(tmp_path, run_twice):
    support.need_programs(*MPIS["hydra"])
    support.succeed(["mpicc.mpich", "-static-mpi", clusters.LIVE / "mpi_world.c", "-o",
                     tmp_path / "solver"])
    assert run_twice("roster run -- ./solver", "hydra") == WORLD


@pytest.mark.parametrize("is_activated", [True, False])
@pytest.mark.parametrize("mpi", ["OPENMPI", "MPICH"])
def test_mpi4py_from_conda(tmp_path, run_twice, mpi, is_activated):
    prefix = support.provided(f"ROSTER_TEST_CONDA_{mpi}", "a conda prefix with mpi4py")
    (tmp_path / "fit.py").write_text(MPI4PY)
    start = f"PATH={prefix}/bin:$PATH roster run -- python" if is_activated else \
        f"roster run -- {prefix}/bin/python"
    # The system's Open MPI is on PATH too.
    assert run_twice(f"{start} fit.py 2> errors", "openmpi") == WORLD


def test_hidden_program_is_named_once_and_no_mpi_is_quiet(slurm, tmp_path):
    support.need_programs("mpicc.mpich")
    program = compile_report("mpicc.mpich", "mpi_world.c")
    (tmp_path / "wait.c").write_text(
        "#include <mpi.h>\n#include <unistd.h>\n"
        "int main(void) { int is; MPI_Initialized(&is); return sleep(2); }\n")
    support.succeed(["mpicc.mpich", "wait.c", "-o", "hidden"], cwd=tmp_path)
    said = slurm.sbatch("-n3 -w n01", f"""echo ./hidden > name; roster run -- sh -c '$(cat name)'
        roster run --no-mpi -- ./hidden
        roster run --no-mpi -- {program}
        roster run -- sh -c 'echo ${{PMI_FD-no PMI}}'""", tmp_path).splitlines()
    assert "'hidden' has loaded an MPI library" in said[0]
    assert said[1:] == ["0 1"] * 3 + ["no PMI"] * 3
