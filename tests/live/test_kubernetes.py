"""The README's lines in the pods of a real Kubernetes, with real PyTorch and the example manifest.

ROSTER_TEST_KUBERNETES names a prefix that `.ci/provide kubernetes` has filled. No operator runs, so
the pods get the variables that its source sets.
"""
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

import clusters
import support

PREFIX = os.environ.get("ROSTER_TEST_KUBERNETES")
TORCH = os.environ.get("ROSTER_TEST_TORCH")
pytestmark = pytest.mark.skipif(
    not (PREFIX and TORCH),
    reason="ROSTER_TEST_KUBERNETES does not name a prefix, or ROSTER_TEST_TORCH does not")
TORCHRUN, ENV = clusters.readme_lines()[:2]
OPERATOR = "unset ROSTER_MCA_ras_kubernetes_nodes; i=$JOB_COMPLETION_INDEX; export PET_NNODES=2 " \
    "PET_NODE_RANK=$i PET_NPROC_PER_NODE=2 "
# Each has the script's start, and the processes of torchrun in a pod.
KINDS = {
    "indexed": ("", 1),
    "late": ("", 1),
    "trainer": (OPERATOR + "PET_MASTER_ADDR=train-0.train PET_MASTER_PORT=29500;", 2),
    "pytorchjob": (OPERATOR + "MASTER_ADDR=pt-master-0 PET_MASTER_ADDR=pt-master-0 RANK=$i "
                   "MASTER_PORT=23456 PET_MASTER_PORT=23456 WORLD_SIZE=4;", 2)}


@pytest.fixture
def shared():
    """Pods are nobody on the host, so they cannot enter pytest's directories."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o777)
        yield Path(name)


def manifest(shared, script):
    settings = support.copy_roster(shared / "roster") | {
        "PATH": f"{shared}/roster:{TORCH}/bin:/usr/bin", "PYTHONDONTWRITEBYTECODE": 1}
    (shared / "script").write_text(
        "".join(f"export {name}={value}\n" for name, value in settings.items()) + script)
    paths = {"usr": "/usr", "torch": TORCH, "shared": str(shared)}
    mounts = [{"name": name, "mountPath": path} for name, path in paths.items()]
    volumes = [{"name": name, "hostPath": {"path": path}} for name, path in paths.items()]
    text = (support.SOURCE / "contrib/examples/kubernetes-job.yaml").read_text()
    assert f'"{TORCHRUN}"' in text
    return text.replace(TORCHRUN, "bash -e script").replace(
        "image: my-training-image",
        f"image: localhost/bare:1\n        imagePullPolicy: Never\n        workingDir: {shared}\n"
        f"        volumeMounts: {json.dumps(mounts)}") + f"      volumes: {json.dumps(volumes)}\n"


def in_cluster(shared, text, before=""):
    (shared / "job.yaml").write_text(text)
    script = f"""{before} kubectl apply -f job.yaml
        until kubectl get job/train -o jsonpath='{{.status.conditions[*].type}}' |
          grep -qE 'Complete|Failed'; do sleep 0.5; done
        kubectl logs -l job-name=train --tail -1
        kubectl wait --for condition=Complete job/train --timeout 0"""
    path = f"{PREFIX}/bin:{PREFIX}/usr/bin:{PREFIX}/usr/sbin:/usr/bin"
    return support.succeed([clusters.LIVE / "kubernetes-cluster", "bash", "-ec", script],
                           env={"PATH": path, "CNI": f"{PREFIX}/usr/lib/cni"}, cwd=shared,
                           timeout=400)


@pytest.mark.parametrize("kind", KINDS)
def test_one_world(shared, kind):
    start, processes = KINDS[kind]
    shutil.copy(clusters.LIVE / "torch_sum.py", shared / "train.py")
    text = manifest(shared, f"""{start}
        mkdir -p torchrun env;
        (cd torchrun; {TORCHRUN.replace("train.py", "../train.py")})
        (cd env; {ENV.replace("train.py", "../train.py")})""")
    before = ""
    if kind == "pytorchjob":
        # A Service gives the master its name, as the operator's does.
        text += "---\n" + json.dumps({
            "apiVersion": "v1", "kind": "Service", "metadata": {"name": "pt-master-0"},
            "spec": {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {
                "job-name": "train", "batch.kubernetes.io/job-completion-index": "0"}}})
    if kind == "late":
        # Until pod 0 is scheduled, its name does not resolve.
        text = text.replace("      subdomain:", "      schedulingGates: [{name: wait}]\n"
                            "      subdomain:")
        before = """open() {
              until pod=$(kubectl get pods -o name | grep train-$1); do sleep 0.2; done
              kubectl patch $pod --type json -p '[{"op":"remove","path":"/spec/schedulingGates"}]'
            }
            (open 1; sleep 10; open 0) &"""
    said = in_cluster(shared, text, before)
    for line, each in (("torchrun", processes), ("env", 1)):
        size = 2 * each
        results = [json.loads(path.read_text()) for path in sorted((shared / line).iterdir())]
        assert results == [{"host": f"train-{rank // each}", "sum": size * (size + 1) // 2}
                           for rank in range(size)]
    assert ("roster: waiting up to 120 s" in said) == (kind == "late")


def test_pod_with_no_limit_and_no_count(shared):
    text = manifest(shared, "unset ROSTER_MCA_ras_kubernetes_nodes; roster")
    said = in_cluster(shared, text.replace("limits: {cpu: 2, ", "limits: {"))
    assert said.count("has no CPU limit") == said.count("has a subdomain") == 2


def test_check_and_each(shared):
    (shared / "lines").write_text("".join(
        f"echo {line} >> ran; touch on-$HOSTNAME; until [ -e on-train-0 -a -e on-train-1 ]; "
        "do sleep 0.1; done\n" for line in range(10, 30)))
    said = in_cluster(shared, manifest(shared, "roster check -- python && roster each lines"))
    assert said.count("No problem found on 2 nodes.") == said.count("20 lines: 20 succeeded") == 2
    assert sorted((shared / "ran").read_text().split()) == [str(line) for line in range(10, 30)]
