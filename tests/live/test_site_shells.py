"""What real schedulers were seen to do to `roster run` and `roster shell`, played by stand-ins."""
import json
import os
import select
import subprocess

import pytest

import support

# Like Flux 0.88, it holds piped input back by default, and fails if the job leaves some untaken.
FLUX = """[ "$1" = run ] || exit 1
case "$*" in *--unbuffered*) ;; *) head -c 131072 > held; exec < held ;; esac
shift
while [ "${1#--}" != "$1" ]; do shift; done
FLUX_JOB_ID=f2 FLUX_JOB_SIZE=1 FLUX_JOB_NNODES=1 FLUX_TASK_RANK=0 FLUX_TASK_LOCAL_ID=0 "$@" || exit
[ -z "$(head -c 1)" ] || { echo "flux-job: stdin not accepted by job" >&2; exit 1; }"""
HERE = os.uname().nodename


@pytest.fixture
def flux(tmp_path):
    """The variables of a batch script with one core of this host."""
    (tmp_path / "R").write_text(json.dumps({"version": 1, "execution": {
        "R_lite": [{"rank": "0", "children": {"core": "0"}}], "nodelist": [HERE]}}))
    return {**support.stand_ins(tmp_path, {"flux": FLUX}), "FLUX_URI": "local:///nowhere",
            "ROSTER_MCA_ras_flux_resources": tmp_path / "R"}


@pytest.mark.parametrize("words", [["run", "--", "/bin/sh", "-c"], ["shell", HERE]])
def test_flux_passes_input_on_before_its_end(tmp_path, flux, words):
    with subprocess.Popen([support.ROSTER, *words, "read word; echo got $word"], cwd=tmp_path,
                          env=support.environment(**flux), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"one\n")
        assert select.select([process.stdout], [], [], 20)[0]
        assert process.communicate(timeout=20)[0] == b"got one\n"
    assert process.returncode == 0


def test_flux_is_left_with_no_unread_input(tmp_path, flux):
    assert support.roster("run", "--", "echo", "unread", env=flux, cwd=tmp_path,
                          stdin="x" * 1_000_000) == "unread\n"
