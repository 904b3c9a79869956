"""What an environment, or a capture, must not be able to do to its reader."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support import (LIBRARIES, NOBODY, PLUGINS, ROSTER, SOURCE, compile_c, model, need_set_uid,
                     refusal, roster, run, succeed)

ODD = SOURCE / "tests/mockhost/faulty_plugin.c"


@pytest.fixture
def folder():
    """Any user may enter it. It holds a plugin, and files that not all may read."""
    with tempfile.TemporaryDirectory() as name:
        need_set_uid(name)
        made = Path(name)
        made.chmod(0o755)
        compile_c(ODD, made / "roster_odd.so", "-shared", "-fPIC")
        for file, mode in (("public", 0o644), ("private", 0o600), ("shared", 0o640)):
            (made / file).write_text(f"{file}-host\n")
            (made / file).chmod(mode)
        os.chown(made / "shared", 0, 4242)
        yield made


@pytest.mark.parametrize("variable", ["PBS_NODEFILE", "ROSTER_MCA_ras_hostfile_path"])
@pytest.mark.parametrize("path", ["-", "/dev/stdin", "/proc/self/fd/0"])
def test_only_a_flag_names_standard_input(variable, path):
    assert "only a flag" in refusal("hosts", env={variable: path}, stdin="n1\n")
    assert roster("--mca", "ras_hostfile_path", path, "hosts", stdin="n1\n") == "n1\n"


def test_set_uid_command_has_only_its_users_rights(folder):
    command = Path(shutil.copy(ROSTER, folder))
    command.chmod(0o4755)
    for key in ("mca_base_component_path", "EXTRA_plugin_path"):
        done = run([*NOBODY, command, "--mca", key, folder, "hosts"])
        assert done.returncode == 1 and "does not let that user set" in done.stderr
    for words in (["decode"], ["encode", "--from"], ["--replay"]):
        done = run([*NOBODY, command, *words, folder / "private"])
        assert "Permission denied" in done.stderr and "private-host" not in done.stderr


def test_host_that_acts_for_a_user(folder):
    program = compile_c(SOURCE / "tests/api/for_user.c", folder / "for_user", f"-L{LIBRARIES}",
                        f"-Wl,-rpath,{LIBRARIES}", "-lroster")

    def hosts(hostfile="", **env):
        return succeed([program, PLUGINS, hostfile, *(f"{k}={v}" for k, v in env.items())])

    assert hosts(PBS_NODEFILE=folder / "public") == "public-host\n"
    assert hosts(PBS_NODEFILE=folder / "shared") == "shared-host\n"
    assert "Permission denied" in hosts(PBS_NODEFILE=folder / "private")
    assert "Permission denied" in hosts(folder / "private", LSB_HOSTS="a")
    os.mkfifo(folder / "pipe", 0o666)
    for path in (folder / "pipe", "/proc/self/maps"):
        assert "not permitted" in hosts(PBS_NODEFILE=path)

    (folder / "roster").mkdir()
    (folder / "roster/params.yaml").write_text(f"extra_plugin_path: {folder}\npart: 1/2\n")
    steered = {"LSB_HOSTS": "a b", "ROSTER_MCA_ras_odd_priority": 99, "XDG_CONFIG_HOME": folder,
               "ROSTER_MCA_extra_plugin_path": folder}
    assert roster("--part", "0/1", "hosts", env=steered) == "odd1\n"
    assert hosts(**steered) == "b\n"


def test_capture_names_the_plugin_that_it_needs(tmp_path):
    compile_c(ODD, tmp_path / "roster_odd.so", "-shared", "-fPIC")
    extra = ["--mca", "extra_plugin_path", tmp_path]
    assert model(*extra, env={"LSB_HOSTS": "a"})["scheduler"] == "lsf"
    capture = roster(*extra, "capture")
    assert roster(*extra, "--replay", "-", "hosts", stdin=capture) == "odd1\n"
    assert "the plugin 'odd'" in refusal("--replay", "-", "hosts", stdin=capture)


@pytest.mark.parametrize("tail", ["", "x\0y\n"], ids=["whole", "damaged"])
def test_capture_holds_no_more_of_a_file_than_was_needed(tmp_path, tail):
    (tmp_path / "ad").write_text(f'Environment = "TOKEN=hunter2"\nClusterId = 7\n{tail}')
    (tmp_path / "nodes").write_text("a\n")
    (tmp_path / "oar").write_text("key = 'hunter2' , type = 'default' , network_address = 'a' , "
                                  f"cpuset = '0' \n{tail}")
    for env in ({"_CONDOR_JOB_AD": tmp_path / "ad"},
                {"OAR_NODEFILE": tmp_path / "nodes",
                 "OAR_RESOURCE_PROPERTIES_FILE": tmp_path / "oar"}):
        assert "hunter2" not in roster("capture", env=env)
