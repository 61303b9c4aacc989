# SPDX-License-Identifier: MIT
"""utiles-board-test in the guest, with suites that end in each way."""

SUITES = {
    "good": "echo PASS: a.one; echo SKIP: a.two",
    "failing": "echo PASS: b.one; echo FAIL: b.two",
    "dying": "echo PASS: c.one; exit 3",
    "silent": "echo PASS: d.kernel_log; echo SKIP: d.one",
}
COMMANDS = """
utiles-board-test --report 'a report' 'suite:try-*'; echo status $?
utiles-board-test --report 'a report' suite:try-good; echo status $?
utiles-board-test --report another suite:try-god; echo status $?
utiles-board-test --report another suite:try-good; echo status $?
cat 'a report'
"""


def test_the_report_has_every_verdict_and_is_never_overwritten(lab, tmp_path) -> None:
    files = []
    for name, script in SUITES.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
        files += ["--file", f"{name}:/usr/lib/try-{name}/ptest/run-ptest"]
    result = lab("run", *files, "sh", "-c", COMMANDS)
    printed, _, report = result.stdout.decode().partition("== The board ==")

    statuses = [line for line in printed.splitlines() if line.startswith("status")]
    assert statuses == ["status 1", "status 2", "status 2", "status 0"]
    assert b"a report exists" in result.stderr
    assert b'no step fits "suite:try-god"' in result.stderr
    assert "Linux version" in report
    assert "== suite:try-dying ==\nPASS: c.one\n" in report
    assert report.partition("== Summary ==\n")[2].splitlines() == [
        "FAILED suite:try-dying: 1 passed, 0 failed, 0 skipped (status 3)",
        "FAILED suite:try-failing: 1 passed, 1 failed, 0 skipped",
        "    FAIL: b.two",
        "ok     suite:try-good: 1 passed, 0 failed, 1 skipped",
        "    SKIP: a.two",
        "FAILED suite:try-silent: 0 passed, 0 failed, 1 skipped",
        "    SKIP: d.one",
        "Steps: 1 passed, 3 failed.",
    ]
