"""What capture format 2 and packed map format 2 promised. version2/ may not change."""
import json

from support import SOURCE, model, roster

FROZEN = SOURCE / "tests/compat/version2"


def test_capture():
    got = model("--replay", FROZEN / "capture.yaml")
    wanted = json.loads((FROZEN / "capture.json").read_text())
    assert {key: got[key] for key in wanted} == wanted


def test_capture_of_a_machines_layout():
    tasks = json.loads(roster("--replay", FROZEN / "layout.yaml", "bind", "--json"))["tasks"]
    assert [(task["cpus"], task["numa"], task["gpus"], task["nic"]) for task in tasks] == [
        ("4-7,12-15", [1], ["0"], "mlx5_0"), ("0-3,8-11", [0], ["1"], "mlx5_0")]


def test_woven_map():
    """One rank on a, and then the rest dealt in turn over a:300,b:301."""
    assert (FROZEN / "woven.map").read_bytes()[4] == 2
    ranks = json.loads(roster("decode", FROZEN / "woven.map", "--format", "json"))["ranks"]
    assert [(rank["node"], rank["local_rank"]) for rank in ranks] == [("a", 0)] + [
        place for k in range(299) for place in (("a", k + 1), ("b", k))] + [("b", 299), ("b", 300)]
