"""The manual's page of environment variables agrees with the code, and its links lead somewhere."""
import re

import support

PAGE = (support.SOURCE / "docs/environment.md").read_text()


def names_in(text):
    """The names in the first column of the tables."""
    return {name for cell in re.findall(r"^\| (`.*?) \|", text, re.M)
            for name in re.findall(r"`(\w+)`", cell)}


def quoted_in(*directories):
    return {name for directory in directories for path in (support.SOURCE / directory).rglob("*")
            if path.suffix in (".cpp", ".hpp", ".c", ".py")
            for name in re.findall(r'"([A-Z][A-Za-z_]+)(?:"|=\^)', path.read_text())}


def as_in_code(name):
    return re.sub(r"(?<=_)(KEY|NAME)$", "", name)


def test_every_variable_of_rosters_own_is_listed():
    own = {name for name in quoted_in("libcommon", "plugins", "tools", "contrib/python")
           if re.match("ROSTER_(?!MCA_.)", name)}
    assert len(own) > 10 and own - set(map(as_in_code, names_in(PAGE))) == set()


def test_every_listed_variable_is_in_the_code():
    code = quoted_in("libcommon", "plugins", "tools", "contrib/python")
    assert set(map(as_in_code, names_in(PAGE))) - code == set()


def test_all_that_a_task_gets_is_listed(tmp_path):
    (tmp_path / "lines").write_text("env -0\n")
    env = {"CUDA_VISIBLE_DEVICES": "0,1", "ROSTER_MCA_interface": "lo", "PWD": tmp_path,
           "ROSTER_MCA_run_launcher": "local"}
    got = set()
    for words in ("run -n 1 --bind --pin-threads --own-gpus -- env -0", "each lines",
                  "--part 0/2 exec -- env -0"):
        said = support.run([support.ROSTER, *words.split()], env=env, cwd=tmp_path)
        assert said.returncode == 0, said.stderr
        got |= {entry.split("=")[0] for entry in said.stdout.split("\0")}
    got = {re.sub("(?<=ENV_).*", "NAME", name) for name in got} - {"", "\n", "_", "SHLVL"}
    listed = names_in(PAGE.split("## Set for your program")[1])
    assert {"RANK", "ROSTER_LINE", "ROSTER_PART"} <= got
    assert {name for name in got - listed - set(support.environment(**env))
            if not name.startswith("ROSTER_MCA_")} == set()


def test_links_lead_to_a_file_and_a_heading():
    pages = [*support.SOURCE.glob("*.md"), *support.SOURCE.glob("docs/*.md")]
    broken = []
    for page in pages:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, file, anchor))
    assert len(pages) > 20 and broken == []
