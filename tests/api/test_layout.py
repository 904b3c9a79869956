"""The source tree against docs/architecture.md, whose table says what each folder may use."""
import re

import pytest
from support import SOURCE

ROWS = re.findall(r"^\| `([\w/]+)` \|[^|]*\|([^|]*)\|$",
                  (SOURCE / "docs/architecture.md").read_text(), re.M)
USES = {folder: re.findall(r"`(\w+)`", uses) for folder, uses in ROWS if (SOURCE / folder).is_dir()}
LAYERS = [path.name for path in (SOURCE / "libcommon").iterdir() if list(path.glob("*.?pp"))]


def reachable(folder):
    return {layer for used in USES[folder] for layer in {used} | reachable(f"libcommon/{used}")}


def test_every_folder_has_a_row_below_those_that_it_uses():
    assert {f"libcommon/{layer}" for layer in LAYERS} | {"plugins", "tools", "contrib"} == set(USES)
    for position, folder in enumerate(USES):
        assert all(f"libcommon/{used}" in list(USES)[:position] for used in USES[folder])


@pytest.mark.parametrize("folder", USES)
def test_no_include_runs_against_the_table(folder):
    files = list((SOURCE / folder).rglob("*.?pp"))
    included = {layer for path in files
                for layer in re.findall(r'^#include "(\w+)/', path.read_text(), re.M)}
    assert files and included & set(LAYERS) <= reachable(folder) | {folder.split("/")[-1]}
