"""copy_licences.py PREFIX OUT FILE...: the licences of the conda packages that gave these files."""
import json
import shutil
import sys
from pathlib import Path


def main(prefix: str, out: str, *files: str) -> None:
    left = {Path(file).name.removeprefix("roster-") for file in files}
    for record in sorted(Path(prefix, "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        own = left & {Path(file).name for file in package["files"]}
        if not own:
            continue
        left -= own
        folder = Path(out, package["name"])
        texts = Path(package["extracted_package_dir"], "info/licenses")
        shutil.copytree(texts, folder) if texts.is_dir() else folder.mkdir(parents=True)
        (folder / "ORIGIN").write_text(
            f"{package['name']} {package['version']}, build {package['build']} of conda-forge, "
            f"whose recipe names the source.\nLicence: {package['license']}\n")
    if left:
        sys.exit(f"no package has {', '.join(sorted(left))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
