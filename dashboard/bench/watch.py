# SPDX-License-Identifier: MIT
"""usage: python -m bench.watch URL NAME

Keeps the fleet page open in Chromium, as an operator would. The first line of standard input is the
password. Each further line is printed again as soon as the page shows it.
"""

import shutil
import sys

from playwright.sync_api import sync_playwright

from harness.processes import PATIENCE_S

# Playwright's own waiting looks only twice a second.
_SHOWN = """([text, patience]) => new Promise((resolve, reject) => {
    const look = () => document.body.innerText.includes(text) && resolve();
    document.addEventListener("refreshed", look);
    setTimeout(() => reject(new Error(`the page did not show ${text}`)), patience);
    look();
})"""


def main(url: str, name: str) -> None:
    patience_ms = PATIENCE_S * 1000
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=url)
        page.set_default_timeout(patience_ms)
        page.goto("/")
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(input())
        page.keyboard.press("Enter")
        page.wait_for_url("/")
        for line in sys.stdin:
            page.evaluate(_SHOWN, [line.strip(), patience_ms])
            print(line, end="", flush=True)
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
