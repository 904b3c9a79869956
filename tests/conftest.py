"""Reports pytest's results in TAP, which is what Automake counts."""
import pytest

pytest.register_assert_rewrite("support")
results = {}


def pytest_addoption(parser):
    parser.addoption("--tap", action="store_true", help="end with the results in TAP")


def pytest_runtest_logreport(report):
    if report.failed:
        results[report.nodeid] = ("not ok", "")
    elif report.skipped:
        results[report.nodeid] = ("ok", f" # SKIP {report.longrepr[2]}")
    else:
        results.setdefault(report.nodeid, ("ok", ""))


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("--tap"):
        return
    for number, (name, (word, note)) in enumerate(results.items(), 1):
        terminalreporter.write_line(f"{word} {number} - {name[:150].replace('#', '_')}{note}")
    terminalreporter.write_line(f"1..{len(results)}")
