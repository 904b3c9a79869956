"""The bundle and the wheel of build-portable.sh.

ROSTER_PORTABLE_WORK names the folder in which that keeps its toolchain, which is downloaded.
"""
import os
import re
import tarfile
from pathlib import Path

import pytest
from support import ROSTER, SOURCE, compile_c, job_cases, lay_out, run, succeed, timeless

WORK = os.environ.get("ROSTER_PORTABLE_WORK")
pytestmark = pytest.mark.skipif(not WORK, reason="ROSTER_PORTABLE_WORK names no folder")
JOB = {"LSB_JOBID": "1", "LSB_HOSTS": "b b a", "ROSTER_MCA_mca_base_component_path": ""}
GLIBC = r"ld-linux.*|lib(c|m|dl|pthread|rt)\.so\.\d"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    succeed([SOURCE / "contrib/packaging/build-portable.sh", folder], env=os.environ, timeout=1800)
    return folder


@pytest.fixture(scope="module")
def bundle(out):
    with tarfile.open(next(out.glob("*.tar.gz"))) as archive:
        archive.extractall(out / "un packed")
    [top] = (out / "un packed").iterdir()
    return top


def test_bundle_needs_only_glibc_2_17(bundle):
    private = {path.name for path in (bundle / "lib/roster-libs").iterdir()}
    for path in [bundle / "bin/roster", *(bundle / "lib").rglob("*.so*")]:
        dynamic = succeed(["readelf", "-d", "-V", path])
        assert [name for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic)
                if name not in private and not re.fullmatch(GLIBC, name)] == []
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", dynamic))) <= 17 and WORK not in dynamic
    assert {"libhwloc", "yaml", "zlib"} <= set(os.listdir(bundle / "share/doc/roster/licences"))


def test_bundle_loads_only_the_plugins_that_wake(bundle):
    done = run([bundle / "bin/roster", "hosts"], env={**JOB, "LD_DEBUG": "files"})
    assert done.stdout == "b\na\n" and "roster_cobalt.so" not in done.stderr
    assert "roster_local.so" in done.stderr


def test_cases_under_that_glibcs_loader(bundle, tmp_path):
    [loader] = Path(WORK).glob("conda/*-conda-linux-gnu/sysroot/lib64/ld-2.17.so")
    command = [loader, "--library-path", loader.parent, bundle / "bin/roster", "show", "--json"]
    for number, case in enumerate(job_cases("**/*.json")):
        (folder := tmp_path / str(number)).mkdir()
        env = {**lay_out({"machine": "small", **case}, folder),
               "ROSTER_MCA_hostname": case["hostname"]}
        done = run(command, env={**env, "ROSTER_MCA_mca_base_component_path": ""})
        own = run([ROSTER, "show", "--json"], env=env)
        assert (done.returncode, timeless(done.stdout), done.stderr) == (
            own.returncode, timeless(own.stdout), own.stderr), case["name"]


def test_program_builds_against_the_bundle(bundle, tmp_path):
    program = compile_c(SOURCE / "contrib/examples/nodes.c", tmp_path / "nodes", "-lroster",
                        f"-L{bundle}/lib", f"-Wl,-rpath,{bundle}/lib", include=bundle / "include")
    assert succeed([program], env=JOB) == "b has 2 slots\na has 1 slots\n"


def test_wheel_beside_another_hwloc(out, tmp_path):
    succeed([f"{WORK}/conda/bin/python", "-m", "venv", tmp_path / "venv"])
    python = tmp_path / "venv/bin/python"
    succeed([python, "-m", "pip", "install", "--no-index", next(out.glob("*.whl"))])
    assert succeed([tmp_path / "venv/bin/roster", "hosts"], env=JOB) == "b\na\n"
    (tmp_path / "other.c").write_text("int hwloc_topology_init(void) { return -1; }\n")
    other = compile_c(tmp_path / "other.c", tmp_path / "other.so", "-shared", "-fPIC")
    code = (f"import ctypes; ctypes.CDLL('{other}', ctypes.RTLD_GLOBAL); import roster; "
            "print(roster.Job().hosts, roster.Job().usable_cores(physical=True) > 0)")
    assert succeed([python, "-c", code], env={**JOB, "PATH": ""}).split() == ["b,a", "True"]
