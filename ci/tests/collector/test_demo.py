# SPDX-License-Identifier: MIT
"""The demo, as a person at a terminal and in Chromium sees it.

With UTILES_SCREENSHOT set, this saves the README's picture in that file.
"""

import os
import pty
import re
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import IO

import pytest

from utiles_lab import host, layout
from utiles_lab.components import dashboard

FUNCTION = "overread_private_key()"
PROMPT = "Ctrl-C to end the demo"


def read_until(terminal: IO[str], text: str) -> str:
    seen = ""
    # A terminal gives an error, and no end, once its program has gone.
    with suppress(OSError):
        for line in terminal:
            seen += line
            if text in line:
                return seen
    pytest.fail(f"the demo ended before it said {text!r}:\n{seen}")


@pytest.mark.slow
def test_a_real_violation_appears_in_the_browser_and_is_fixed() -> None:
    host.require(["chromium"])
    browse = [*dashboard.tools_python(), Path(__file__).with_name("browse.py")]
    ours, theirs = pty.openpty()
    command = [layout.CI / "lab", "demo", "--only", "fleet"]
    with open(ours) as terminal, subprocess.Popen(command, stdin=theirs, stdout=theirs) as demo:
        os.close(theirs)
        try:
            shown = read_until(terminal, PROMPT)
            assert FUNCTION in shown
            login = re.findall(r"^(?:Dashboard|Name|Password): +(\S+)", shown, re.M)
            arguments = [*login, os.environ.get("UTILES_SCREENSHOT", "")]
            with subprocess.Popen(
                [*browse, *arguments], stdout=subprocess.PIPE, text=True
            ) as browser:
                assert browser.stdout
                assert FUNCTION in browser.stdout.readline()
                os.write(ours, b"\n")
                assert "On device-2" in read_until(terminal, PROMPT)
                page = browser.stdout.read()
            assert browser.returncode == 0
            assert all(text in page for text in (FUNCTION, "device-1", "device-2"))
            os.write(ours, b"\n")
            assert f"{FUNCTION} is resolved in image 1.1" in read_until(terminal, PROMPT)
            # Ctrl-D. A background job ignores the signal of Ctrl-C, and so would its children.
            os.write(ours, b"\x04")
            demo.wait(300)
        finally:
            demo.terminate()
    assert demo.returncode == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(login[0].rpartition(":")[2])))
