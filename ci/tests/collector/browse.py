# SPDX-License-Identifier: MIT
"""usage: browse.py URL NAME PASSWORD [SCREENSHOT]

Signs in to the demo's dashboard, and prints the title of its fault. Then waits until the page,
with no reload, shows a second violation, and prints the fault's own page.
It needs Playwright, which the dashboard's test environment has.
"""

import shutil
import sys

from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 300_000


def main(url: str, name: str, password: str, screenshot: str = "") -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), timeout=PATIENCE_MS
        )
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.set_default_timeout(PATIENCE_MS)
        page.goto(url)
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        link = page.locator('a[href^="/faults/"]').first
        print(link.inner_text(), flush=True)

        row = page.get_by_role("row").filter(has=link)
        expect(row.get_by_role("cell", name="2", exact=True).first).to_be_visible(
            timeout=PATIENCE_MS
        )
        if screenshot:
            page.screenshot(path=screenshot)
        link.click()
        page.wait_for_url("**/faults/*")
        print(page.locator("main").inner_text())
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
