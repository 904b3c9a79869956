"""Parameters: their sources, selection, and the ones that reshape the model."""
import json

import pytest
from support import ROSTER, model, pbs_job, refusal, roster, run

SLURM = {"SLURM_JOB_ID": "9", "SLURM_JOB_NODELIST": "s[1-2]", "SLURM_TASKS_PER_NODE": "2(x2)"}


def with_file(folder, text):
    (folder / "roster").mkdir(exist_ok=True)
    (folder / "roster/params.yaml").write_bytes(text.encode())
    return {"XDG_CONFIG_HOME": folder}


def parameter(key, *words, **options):
    listed = json.loads(roster(*words, "info", "--json", **options))["parameters"]
    return next((each["value"], each["source"]) for each in listed if each["key"] == key)


def test_strongest_source_wins_and_is_named(tmp_path):
    env = with_file(tmp_path, "\ufeff# mine\r\nHostname: file\r\nras: [pbs, local]\r\n")
    assert parameter("strict") == ("false", "default")
    assert parameter("ras", env=env)[0] == "pbs,local"
    assert parameter("hostname", env=env) == ("file", f"{tmp_path}/roster/params.yaml, line 2")
    env["ROSTER_MCA_hostname"] = "variable"
    assert parameter("hostname", env=env) == ("variable", "ROSTER_MCA_hostname")
    assert parameter("hostname", "--mca", "hostname", "flag", env=env) == ("flag", "--mca")


@pytest.mark.parametrize("line", [
    "--mca=ras local hosts", "hosts --mca=ras local", "--part=0/1 --mca ras local hosts",
    "--mca hostname hosts --mca ras local hosts", "--mca ras_slurm_priority -5 hosts"])
def test_flags_stand_anywhere_and_in_either_form(line):
    assert roster(*line.split(), env=SLURM) == "localhost\n"


@pytest.mark.parametrize("line, start", [
    ("--part 9/2 hosts", "parameter part (--part):"),
    ("--mca ask x hosts", "parameter ask (--mca):"),
    ("run -n 0 -- true", "-n/--np:"), ("map -n 0", "-n/--np:"),
    ("run -c 0 -- true", "-c/--cores-per-task:")])
def test_a_message_names_the_option_that_was_typed(line, start):
    assert run([ROSTER, *line.split()]).stderr.startswith(f"roster: {start}")


def test_unknown_key_gets_the_nearest():
    assert "'ras_lsf_launch_node'" in refusal("--mca", "ras_lsf_lanch_node", "none", status=2)
    assert "'short_names'" in model(env={"ROSTER_MCA_shortnames": "1"})["warnings"][0]


@pytest.mark.parametrize("key,value,told", [
    ("strict", "maybe", "true or false"), ("ras_pbs_priority", "high", "whole number"),
    ("ras_lsf_launch_node", "last", "auto,first,none"), ("ras", "slrum", "'slurm'"),
    ("ras", "pbs,^lsf", "whole list"), ("launcher", "mpirun", "no 'mpirun'"),
    ("part", "2/2", "I/N"), ("ras", "pbs", "PBS_NODEFILE is not set")])
def test_bad_value(key, value, told):
    assert told in refusal("--mca", key, value)


@pytest.mark.parametrize("flags,winner,warns", [
    ([], "slurm", True), (["ras", "^slurm"], "pbs", False), (["ras", "lsf,pbs"], "pbs", False),
    (["ras_pbs_priority", "99"], "pbs", True), (["ras", "local"], "local", False)])
def test_selection(tmp_path, flags, winner, warns):
    got = model(*(["--mca", *flags] if flags else []), env=pbs_job(tmp_path, "a b", **SLURM))
    assert got["scheduler"] == winner
    assert any("--mca ras" in warning for warning in got["warnings"]) == warns


@pytest.mark.parametrize("flags,launcher", [
    (["launcher", ""], "openmpi"), (["launcher", "^openmpi"], "jsrun"),
    (["launcher", "lsf"], "jsrun"), (["launcher_lsf_priority", "95"], "jsrun"),
    (["launcher", "pmix"], "pmix"), (["launcher", "torchrun"], None)])
def test_launcher_selection(flags, launcher):
    env = {"OMPI_COMM_WORLD_RANK": "1", "JSM_NAMESPACE_RANK": "2", "PMIX_RANK": "3"}
    assert model("--mca", *flags, env=env)["launcher"] == launcher


def test_info_and_verbose_say_why(tmp_path):
    env = pbs_job(tmp_path, "a b", **SLURM)
    readers = json.loads(roster("info", "--json", env=env))["readers"]
    outcome = {each["name"]: each["outcome"] for each in readers if each["role"] == "ras"}
    assert (outcome["slurm"], outcome["pbs"], outcome["lsf"]) == ("won", "lost", "not mine")
    assert "FLUX_URI" in run([ROSTER, "--mca", "verbose", "1", "hosts"], env=env).stderr
    assert "bracket is not closed" in roster("info", env={"SLURM_JOB_NODELIST": "n[1"})


def test_strict_makes_a_warning_an_error():
    env = {"SLURM_JOB_NODELIST": "n1"}
    assert "SLURM_TASKS_PER_NODE" in run([ROSTER, "hosts"], env=env).stderr
    for command in (["hosts"], ["show", "--json"]):
        assert "strict" in refusal("--mca", "strict", "yes", *command, env=env)


def test_short_names(tmp_path):
    got = model("--mca", "short_names", "1", env=pbs_job(tmp_path, "a.x b.x b.y 10.0.0.1"))
    assert [node["name"] for node in got["nodes"]] == ["a", "b.x", "b.y", "10.0.0.1"]
    assert got["main_address"] == "a"


def test_capture_keeps_parameters_but_never_names_plugins(tmp_path):
    env = pbs_job(tmp_path, "a b c d", ROSTER_MCA_part="1/2")
    capture = roster("capture", env=env)
    assert "component_path" not in capture
    steered = capture.replace("parameters:\n", "parameters:\n  mca_base_component_path: /x\n")
    assert roster("--replay", "-", "hosts", stdin=steered) == "c\nd\n"
    assert "cut short" in refusal("--replay", "-", stdin=capture[:capture.index("machine:")])
    assert "newer" in refusal("--replay", "-", stdin=capture.replace("'4'", "'5'", 1))
