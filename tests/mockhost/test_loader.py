"""The loader, against plugins that are faulty or placed by hand."""
import os
import re
import shutil

import pytest
from support import PLUGINS, ROSTER, SOURCE, compile_c, model, refusal, roster, run

FAULTS = {
    "-DMAJOR=2": "ABI major 2",
    "-DSIZE=16": "too short",
    "-DQUERY=another_name": "does not export roster_plugin_query",
    "no library": "roster_odd.so",
}


def build(folder, *flags):
    compile_c(SOURCE / "tests/mockhost/faulty_plugin.c", folder / "roster_odd.so", "-shared",
              "-fPIC", *flags)
    return ["--mca", "mca_base_component_path", f"{folder}:{PLUGINS}"]


@pytest.mark.parametrize("fault", FAULTS)
def test_faulty_plugin_is_skipped_unless_named(tmp_path, fault):
    path = build(tmp_path, *[fault] * fault.startswith("-"))
    if not fault.startswith("-"):
        (tmp_path / "roster_odd.so").write_text("not a library\n")
    got = model(*path)
    assert got["scheduler"] == "local"
    assert len(got["warnings"]) == 1 and FAULTS[fault] in got["warnings"][0]
    assert FAULTS[fault] in refusal(*path, "--mca", "ras", "odd", "hosts")


def test_plugin_cut_short_anywhere_is_skipped(tmp_path):
    whole = (PLUGINS / "roster_slurm.so").read_bytes()
    for size in (0, 30, 100, 1000, 5000, 30000):
        (tmp_path / "roster_slurm.so").write_bytes(whole[:size])
        done = run([ROSTER, "--mca", "mca_base_component_path", f"{tmp_path}:{PLUGINS}", "info"])
        assert done.returncode == 0 and "cannot load the plugin" in done.stderr
    assert "cut short" in done.stderr


def test_pipe_among_the_plugins_hangs_nothing(tmp_path):
    os.mkfifo(tmp_path / "roster_pipe.so")
    got = model("--mca", "mca_base_component_path", f"{tmp_path}:{PLUGINS}")
    assert "no regular file" in got["warnings"][0]


def test_plugin_of_a_later_release_works(tmp_path):
    assert roster(*build(tmp_path, "-DSIZE=4096"), "hosts") == "odd1\n"


def test_host_refuses_a_bad_name_from_a_plugin(tmp_path):
    assert "expected a host name" in refusal(*build(tmp_path, '-DNODE="a;b"'), "hosts")


@pytest.mark.parametrize("fact", ["ROSTER_FACT_RANK", "ROSTER_FACT_LOCAL_RANK"])
def test_host_refuses_a_rank_past_its_size(tmp_path, fact):
    assert "rank 2 is not below" in refusal(*build(tmp_path, f"-DRANK={fact}"), "show")


def test_plugin_copied_alone(tmp_path):
    shutil.copy(PLUGINS / "roster_slurm.so", tmp_path)
    alone = ["--mca", "mca_base_component_path", tmp_path]
    assert roster(*alone, "hosts", env={"SLURM_JOB_NODELIST": "n[1-2]"}) == "n1\nn2\n"
    assert "SLURM_JOB_NODELIST is not set" in refusal(*alone, "hosts")


def test_naming_a_plugin_opens_no_other(tmp_path):
    path = build(tmp_path, "-DMAJOR=2")
    assert roster(*path, "--mca", "strict", "1", "--mca", "ras", "local", "hosts") == "localhost\n"


def test_plugins_of_other_schedulers_stay_unloaded():
    done = run([ROSTER, "show"], env={"LSB_HOSTS": "a", "PMIX_RANK": "0", "LD_DEBUG": "files"})
    assert set(re.findall(r"roster_(\w+)\.so", done.stderr)) == {"lsf", "launchers", "local"}


def test_empty_folder_says_what_to_set(tmp_path):
    assert "found no plugin" in refusal("--mca", "mca_base_component_path", tmp_path)
