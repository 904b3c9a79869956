"""What show, get, hosts and hostlist print."""
import json
import re
import textwrap

import pytest
from support import ROSTER, SOURCE, pbs_job, refusal, roster, run, succeed

FORMATS = {
    "names": "n2\nn1\n", "workers": "n2\nn2\nn1\n", "folded": "n[2,1]\n",
    "openmpi": "n2 slots=2\nn1 slots=1\n", "deepspeed": "n2 slots=2\nn1 slots=1\n",
    "hydra": "n2:2\nn1:1\n", "list": "n2:2,n1:1\n", "parallel": "2/n2\n1/n1\n",
    "julia": "2*n2\n1*n1\n", "charm": "group main\nhost n2 ++cpus 2\nhost n1 ++cpus 1\n",
    "fluent": "n2\nn2\nn1\n", "cfx": "n2*2,n1*1\n", "mapdl": "n2:2:n1:1\n"}
COMMANDS = "show get hosts cores info capture hostlist map encode decode env exec".split()


@pytest.mark.parametrize("name", FORMATS)
def test_host_format(tmp_path, name):
    assert roster("hosts", "--format", name, env=pbs_job(tmp_path, "n2 n1 n2")) == FORMATS[name]


def test_charm_cannot_follow_uneven_nodes(tmp_path):
    for nodes, warns in (("a a b", True), ("a a b b", False)):
        done = run([ROSTER, "hosts", "--format", "charm"], env=pbs_job(tmp_path, nodes))
        assert ("--count 1" in done.stderr) == warns


def test_json_and_template(tmp_path):
    env = pbs_job(tmp_path, "b a b")
    assert json.loads(roster("hosts", "--format", "json", "--count", "5", env=env)) == [
        {"name": "b", "count": 5}, {"name": "a", "count": 5}]
    template = ["hosts", "--template", "{{{index}}}%s{name}:{count}", "--separator", ","]
    assert roster(*template, env=env) == "{0}%sb:2,{1}%sa:1\n"
    assert roster("hosts", "--template", "[{name},x]", "--separator", "", env=env) == "[b,x][a,x]\n"
    assert "{host}" in refusal("hosts", "--template", "{host}", status=2)


def test_unknown_counts_are_like_this_hosts(tmp_path):
    env = pbs_job(tmp_path, "a b", NCPUS="24", CUDA_VISIBLE_DEVICES="0,2")
    for count, each in (("cores", 24), ("gpus", 2)):
        done = run([ROSTER, "hosts", "--format", "list", "--count", count], env=env)
        assert done.stdout == f"a:{each},b:{each}\n" and "assuming" in done.stderr
    env.update(ROSTER_MCA_hostname="login", CUDA_VISIBLE_DEVICES="")
    for count in ("cores", "gpus"):
        assert "--count N" in refusal("hosts", "--count", count, env=env)


def test_get(tmp_path):
    env = pbs_job(tmp_path, "b a", here="a")
    assert [roster("get", key, env=env) for key in ("main_address", "node_rank", "job_id")] == [
        "b\n", "1\n", "7.head\n"]
    assert "rank" in refusal("get", "rank", env=env)
    assert "'main_port'" in refusal("get", "mainport", status=2)


def test_summary_is_short_however_large_the_job():
    names = ",".join(f"n{2 * i}-ib" for i in range(5000))
    summary = roster(env={"SLURM_JOB_NODELIST": names, "SLURM_TASKS_PER_NODE": "4(x5000)"})
    assert len(summary) < 600 and "5000: n0-ib," in summary and "20000" in summary


@pytest.mark.parametrize("words,stdin,wanted", [
    ("fold", "\ufeffn1\r\nn2 # x\n\nn2", "n[1-2,2]"), ("count a[1-70000] b", "", "70001"),
    ("nth 1 n[5-7]", "", "n6"), ("find n7 n[5-7,7]", "", "2"), ("expand", "", ""),
    ("union n2 n[1-3] n9", "", "n[2,1,3,9]"), ("intersect n[1-5] -", "n4\nn2\n", "n[2,4]"),
    ("minus n[1-5] n2 n4", "", "n[1,3,5]"), ("fold [1,2]", "", "[1-2]")])
def test_hostlist(words, stdin, wanted):
    assert roster("hostlist", *words.split(), stdin=stdin).strip() == wanted


@pytest.mark.parametrize("words,status", [
    ("hostlist nth 3 n[1-3]", 1), ("hostlist find x n1", 1), ("hostlist expand n1 n[", 1),
    ("hostlist", 2), ("hostlist sort", 2), ("hostlist minus a", 2), ("host", 2), ("--nope", 2),
    ("hosts --format xml", 2), ("hosts --count 0", 2), ("--mca ras", 2), ("--here", 2),
    ("exec", 2), ("exec --nope true", 2), ("map -n 0", 2), ("map --map-by core", 2),
    ("map --format xml", 2), ("map a b", 2), ("encode --from x -n 2", 2), ("get", 2),
    ("hostlist expand --nope", 2)])
def test_exit_status(words, status):
    assert refusal(*words.split(), status=status).startswith("roster: ")


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples(command):
    assert "Examples:" in roster(*command.split(), "--help")


@pytest.mark.parametrize("words, advice", [
    ("each file --retry 2", "did you mean '--retries'?\nTry 'roster each --help'."),
    ("run --lable -- true", "did you mean '--label'?\nTry 'roster run --help'."),
    ("hosts --format mpich", "hydra"), ("get gpus", "`roster gpus`"),
    ("run -c 4096 -- true", "no node has the 4096 CPUs"),
    ("run -n 4096 -- true", "--oversubscribe")])
def test_a_beginners_mistake_gets_advice(words, advice):
    done = run([ROSTER, *words.split()])
    assert done.returncode != 0 and advice in done.stderr


def test_help_as_a_command():
    assert roster("help") == roster("--help") and roster("help", "run") == roster("run", "--help")


def test_program_in_the_working_directory_needs_its_path(tmp_path):
    (tmp_path / "solver").symlink_to("/bin/true")
    assert "try ./solver" in refusal("run", "-n1", "solver", status=127, cwd=tmp_path)


@pytest.mark.parametrize("words, is_warned", [
    ("-n 2 srun a", True), ("-n 2 /opt/mpirun a", True), ("-n 2 torchrun a", True),
    ("-n 1 mpirun a", False), ("--per node torchrun a", False), ("-n 2 echo srun", False)])
def test_launcher_as_the_program(words, is_warned):
    done = run([ROSTER, "run", "--dry-run", "--oversubscribe", *words.split()])
    assert (done.returncode, "each will start its own" in done.stderr) == (0, is_warned)


@pytest.mark.parametrize("right, wrong", [("variables", "variabels"), ("clock", "clok")])
def test_misspelt_key_of_a_capture(tmp_path, right, wrong):
    (tmp_path / "job").write_text(
        "roster_capture: '3'\nvariables: {LSB_JOBID: '1', LSB_HOSTS: a}\n"
        "machine: {hostname: a, clock: '1'}\n".replace(right, wrong))
    assert f"'{wrong}'; did you mean '{right}'?" in refusal("--replay", tmp_path / "job", "hosts")


def test_version():
    assert roster("--version").startswith("roster 1.")


def test_readme_shows_what_its_commands_print():
    shown = re.findall(r"^    \$ contrib/quickstart.sh run (.*)\n((?:    .*\n)+)",
                       (SOURCE / "README.md").read_text(), re.M)
    assert shown
    for words, output in shown:
        assert roster(*words.split(), cwd=SOURCE) == textwrap.dedent(output)


def test_the_lines_for_a_job_that_goes_wrong(tmp_path):
    lines = (SOURCE / "docs/troubleshooting.md").read_text().split("```sh\n")[2].split("```")[0]
    output = succeed(["bash", "-ec", lines], cwd=tmp_path, env={"ROSTER_MCA_run_launcher": "local"})
    assert "Each mark is a core" in output and output.endswith(" ./program\n")
    assert roster("--replay", tmp_path / "job.yaml", "hosts") == "localhost\n"
