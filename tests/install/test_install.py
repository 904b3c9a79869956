"""The installed tree, after it has been moved to another place."""
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from support import (BUILD, NOBODY, SANITIZED, SOURCE, compile_c, need_namespaces, need_programs,
                     need_set_uid, run, stand_ins, succeed)

OWN_PLUGINS = {"ROSTER_MCA_mca_base_component_path": ""}
JOB = {"SLURM_JOB_NODELIST": "n[1-2]", "SLURM_TASKS_PER_NODE": "3,1", **OWN_PLUGINS}


@pytest.fixture(scope="module")
def tree():
    """Finds a file in the installed tree. Any user may read it, unlike pytest's own folders."""
    if SANITIZED:
        pytest.skip("a sanitized build is not for installing")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        succeed([os.environ.get("MAKE", "make"), "-C", BUILD, "install", f"DESTDIR={folder}/first"],
                env={"HOME": folder}, timeout=300)
        (folder / "first").rename(folder / "moved")
        yield lambda pattern: next((folder / "moved").rglob(pattern))


def pkg_config(tree, *flags):
    moved = {"includedir": tree("roster.h").parent.parent, "libdir": tree("libroster.so").parent}
    return succeed(["pkg-config", *(f"--define-variable={key}={moved[key]}" for key in moved),
                    *flags, "roster"], env={"PKG_CONFIG_PATH": tree("roster.pc").parent}).split()


def build_program(tree, output):
    return compile_c(SOURCE / "contrib/examples/nodes.c", output,
                     *pkg_config(tree, "--cflags", "--libs"),
                     f"-Wl,-rpath,{tree('libroster.so').parent}", include=None)


def test_command_finds_its_own_plugins(tree):
    assert succeed([tree("bin/roster"), "hosts"], env=JOB) == "n1\nn2\n"
    plugins = json.loads(succeed([tree("bin/roster"), "info", "--json"], env=JOB))["plugins"]
    assert len(plugins) == len(list(SOURCE.glob("plugins/*/Makefile.mk")))
    assert all("/moved/" in plugin["path"] for plugin in plugins)


def test_copy_of_the_command_finds_the_plugins_under_its_prefix(tree, tmp_path):
    need_namespaces()
    installed = tree("bin/roster").parent.parent
    prefix = Path(f"{installed}/".split("/moved", 1)[1])
    if not prefix.is_dir() or Path("/usr").is_relative_to(prefix):
        pytest.skip("the test cannot mount the installed tree on its prefix")
    copy = shutil.copy(tree("bin/roster"), tmp_path)
    assert succeed(["unshare", "--map-root-user", "--mount", "sh", "-c",
                    'mount --bind "$0" "$1" && "$2" hosts', installed, prefix, copy],
                   env=JOB) == "n1\nn2\n"


def test_links_of_the_installed_manual_resolve(tree):
    pages = tree("tutorial.md").parent
    links = {link for page in pages.glob("*.md")
             for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())}
    assert {"run.md", "examples/train.py"} <= links
    assert [link for link in links if not (pages / link).exists()] == []


def test_plugins_have_no_libtool_files(tree):
    assert list(tree("roster_slurm.so").parent.rglob("*.la")) == []


def test_runtimes_parts_find_the_library_after_a_move(tree):
    need_programs("ldd")
    parts = list(tree("roster_slurm.so").parent.glob("*/*.so"))
    if not parts:
        pytest.skip("no part for Open MPI or Slurm is built")
    for part in parts:
        found = succeed(["ldd", part]).split("libroster.so.1 => ")[1].split()[0]
        assert Path(found).resolve() == tree("libroster.so.1").resolve()


def test_python_package_finds_its_own_library(tree):
    code = "import roster; print(roster.Job().hosts)"
    assert succeed([sys.executable, "-B", "-c", code], env={
        **JOB, "PATH": "", "PYTHONPATH": tree("python/roster").parent}) == "n[1-2]\n"


def test_r_package_passes_its_check_and_sets_the_hook(tree, tmp_path):
    need_programs("R")
    env = {**JOB, "HOME": tmp_path, "R_LIBS": tmp_path / "roster.Rcheck", "LANG": "C.UTF-8",
           "PATH": f"{tree('bin/roster').parent}:{os.environ['PATH']}",
           # The check would look for the index of R's public packages.
           "R_PROFILE_USER": tmp_path / "profile", "_R_CHECK_CRAN_INCOMING_": "false"}
    (tmp_path / "src/contrib").mkdir(parents=True)
    (tmp_path / "src/contrib/PACKAGES").touch()
    (tmp_path / "profile").write_text(f"options(repos = c(CRAN = 'file://{tmp_path}'))\n")
    need_namespaces()
    r = ["unshare", "--map-root-user", "--net", "R"]
    succeed([*r, "CMD", "build", tree("NAMESPACE").parent], env=env, cwd=tmp_path)
    checked = succeed([*r, "CMD", "check", "--no-manual", next(tmp_path.glob("*.tar.gz"))],
                      env=env, cwd=tmp_path, timeout=300)
    assert "WARNING" not in checked and "Status:" in checked
    hook = "roster::use_roster(); cat(getOption('parallelly.availableWorkers.methods'))"
    assert succeed([*r, "-s", "-e", hook], env=env) == "custom"


def test_quick_start_with_no_root_and_no_conda_says_what_is_missing(tmp_path):
    for name in ("dirname", "id"):
        (tmp_path / name).symlink_to(shutil.which(name))
    done = run([SOURCE / "contrib/quickstart.sh", "run"],
               env={"PATH": tmp_path, "ROSTER_BUILD": tmp_path / "build"})
    assert done.returncode == 1 and not done.stdout
    assert all(text in done.stderr for text in ("g++ 12", "hwloc >= 2.1", "make", "micromamba"))


@pytest.mark.parametrize("name, pattern", [
    ("contrib/packaging/debian/changelog", r"\Aroster \((.*)-\d+\)"),
    ("contrib/packaging/conda/recipe.yaml", r"^  version: (.*)"),
    ("contrib/packaging/spack-recipe/package.py", r'(?:roster@|version\(")([\d.]+)'),
    ("contrib/python/pyproject.toml", r'^version = "(.*)"'),
    ("contrib/r/DESCRIPTION", r"^Version: (.*)"),
    ("docs/installing.md", r"roster(?:_hpc)?-(\d[\d.]*\d)")])
def test_version_is_that_of_configure_ac(name, pattern):
    [version] = re.findall(r"^AC_INIT\(\[roster\], \[(.*)\]\)$",
                           (SOURCE / "configure.ac").read_text(), re.M)
    assert set(re.findall(pattern, (SOURCE / name).read_text(), re.M)) == {version}


def test_site_parameters_move_with_the_tree_and_yield_to_the_users(tree, tmp_path):
    site = tree("params.yaml.example").with_suffix("")
    if not site.is_relative_to(tree("bin/roster").parent.parent):
        pytest.skip("sysconfdir lies outside the prefix, so it does not move")
    site.write_text("hostname: site\n")
    (tmp_path / ".config/roster").mkdir(parents=True)
    (tmp_path / ".config/roster/params.yaml").write_text("hostname: user\n")
    names = [succeed([tree("bin/roster"), "get", "hostname"], env={**JOB, **more})
             for more in ({}, {"HOME": tmp_path})]
    site.unlink()
    assert names == ["site\n", "user\n"]


def test_program_builds_with_pkg_config(tree, tmp_path):
    program = build_program(tree, tmp_path / "nodes")
    assert succeed([program], env=JOB) == "n1 has 3 slots\nn2 has 1 slots\n"


def test_example_plugin_builds_against_the_installed_header(tree, tmp_path):
    compile_c(SOURCE / "contrib/examples/plugin.c", tmp_path / "roster_tiny.so", "-shared", "-fPIC",
              *pkg_config(tree, "--cflags"), include=None)
    command = [tree("bin/roster"), "--mca", "mca_base_component_path", tmp_path]
    env = {"TINY_HOSTS": "b a", "TINY_RANK": "1", "ROSTER_MCA_ras_tiny_slots": "4"}
    assert succeed([*command, "hosts", "--format", "list"], env=env) == "b:4,a:4\n"
    assert succeed([*command, "get", "rank"], env=env) == "1\n"
    launcher = stand_ins(tmp_path, {"tinyrun": 'echo "$1 $2 $4 $5"'})
    assert succeed([*command, "run", "--", "x"], env={"TINY_HOSTS": "b a", **launcher}) == (
        "b:1 a:1 task x\n")
    assert "TINY_HOSTS" in run([*command, "hosts"], env={"TINY_HOSTS": "a;b"}).stderr


def test_set_uid_host_takes_no_paths_from_the_environment(tree):
    folder = tree("bin/roster").parent
    need_set_uid(folder)
    plain = build_program(tree, folder / "plain")
    privileged = Path(shutil.copy(plain, folder / "privileged"))
    privileged.chmod(0o4755)
    (folder / "config/roster").mkdir(parents=True)
    (folder / "config/roster/params.yaml").write_text("ras: pbs\n")
    (folder / "private").write_text("secret\n")
    (folder / "private").chmod(0o600)
    for steering in ({"ROSTER_MCA_mca_base_component_path": folder},
                     {"XDG_CONFIG_HOME": folder / "config"}):
        assert run([*NOBODY, plain], env={**JOB, **steering}).returncode == 1
        assert succeed([*NOBODY, privileged], env={**JOB, **steering}).startswith("n1 has 3")
    done = run([*NOBODY, privileged], env={"PBS_NODEFILE": folder / "private"})
    assert "Permission denied" in done.stderr and not done.stdout


def test_set_uid_command_reads_and_runs_as_its_user(tree):
    folder = tree("bin/roster").parent
    need_set_uid(folder)
    command = Path(shutil.copy(folder / "roster", folder / "set-uid"))
    command.chmod(0o4755)
    (folder / "closed").write_text("top secret\n")
    (folder / "closed").chmod(0o600)
    as_nobody = [*NOBODY, command]
    done = run([*as_nobody, "map", "--hostfile", folder / "closed"], env=JOB)
    assert "Permission denied" in done.stderr and "secret" not in done.stderr
    assert succeed([*as_nobody, "exec", "--", "id", "-u"], env=JOB) == "65534\n"


def test_manual_pages_name_every_command_and_function(tree):
    usage = succeed([tree("bin/roster"), "--help"]).split("Examples:")[0]
    commands = re.findall(r"^  ([a-z]+) ", usage, re.M)
    page = tree("roster.1").read_text()
    assert "run" in commands and all(f"\n.B {command}" in page for command in commands)
    symbols = succeed(["nm", "-D", "--defined-only", "-j", tree("libroster.so")]).split()
    page = tree("roster.3").read_text()
    assert [name for name in symbols if "@" in name and name.split("@")[0] not in page] == []


@pytest.mark.parametrize("line,wanted", [
    ("roster ho", "hosts hostlist"), ("roster hosts --format h", "hydra"),
    ("roster --mca ras_lsf_l", "ras_lsf_launch_node"), ("roster map --map", "--map-by"),
    ("roster --part 0/2 get main_a", "main_address"), ("roster hostlist f", "fold find")])
def test_bash_completion(tree, line, wanted):
    script = ('. "$0"; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _roster; '
              'echo "${COMPREPLY[@]}"')
    assert succeed(["bash", "-c", script, tree("completions/roster"), line]).strip() == wanted
