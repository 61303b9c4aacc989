# SPDX-License-Identifier: MIT
"""The pages in Chromium, from the real server."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from harness import processes
from harness.reports import AUDIT, process, state, violation
from utiles_dashboard import credentials

from .conftest import NewSettings, Start
from .support import PASSWORD, Dashboard
from .updating import Updatable, bundle, upload

PATIENCE_MS = processes.PATIENCE_S * 1000


@dataclass
class Visit:
    page: Page
    dashboard: Dashboard
    server: processes.Server


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        assert path, "chromium is not on PATH"
        yield playwright.chromium.launch(executable_path=path, args=processes.CHROMIUM_FLAGS)


@pytest.fixture
def visit(browser: Browser, new_settings: NewSettings, start: Start) -> Iterator[Visit]:
    """Signs in by keyboard. Any script error, broken policy or foreign request fails the test."""
    dashboard = start(new_settings("sqlite"), report_interval=3600)
    credentials.add_user(dashboard.db, "ann", "admin", PASSWORD)
    errors: list[str] = []
    urls: list[str] = []
    with (
        processes.serve(f"--data={dashboard.settings.data}", "--workers=1") as server,
        browser.new_context(base_url=server.url, timezone_id="Asia/Tokyo") as context,
    ):
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: errors.append(f"{message.type}: {message.text}"))
        page.on("request", lambda request: urls.append(request.url))
        page.goto("/")
        expect(page.get_by_label("Name")).to_be_focused()
        page.keyboard.type("ann")
        page.keyboard.press("Tab")
        page.keyboard.type(f"{PASSWORD}\n")
        expect(page.get_by_role("heading", name="Fleet")).to_be_visible()
        yield Visit(page, dashboard, server)
    # The first is the advice of Chromium's password manager on forms.
    harmless = r"^verbose: \[DOM\]|net::ERR_|status of 400"
    assert [error for error in errors if not re.search(harmless, error)] == []
    assert all(url.startswith(server.url) for url in urls)


def test_from_an_empty_fleet_to_a_resolved_fault(visit: Visit) -> None:
    page, dashboard = visit.page, visit.dashboard
    page.get_by_role("button", name="Create an enrolment token").click()
    command = page.get_by_text("utiles-collector enrol").inner_text()
    assert dashboard.enrol(command.split()[-1], "a" * 64).status_code == 201

    page.get_by_role("link", name="Fleet").click()
    expect(page.get_by_text("No unresolved faults")).to_be_visible()
    page.evaluate("window.notReloaded = true")
    device = dashboard.device("valve")
    device.send(violation())
    link = page.get_by_role("link", name="httpd+0x1000 read tls-key")
    link.focus()
    device.send(violation(tile_name="<b>second</b>", count=41))
    expect(page.get_by_text("<b>second</b>")).to_be_visible()
    expect(page.get_by_text("42 in the last hour")).to_be_visible()
    expect(link).to_be_focused()
    assert page.evaluate("window.notReloaded")

    page.keyboard.press("Enter")
    page.get_by_role("button", name="Resolve", exact=True).click()
    expect(page.get_by_text("Resolved by ann")).to_be_visible()
    device.send(violation())
    expect(page.get_by_text("It came back")).to_be_visible()
    page.get_by_role("button", name="Resolve in the next image").click()
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()

    visit.server.crash()
    expect(page.get_by_role("button", name="Offline")).to_be_visible()


def test_by_keyboard(visit: Visit) -> None:
    page, keyboard = visit.page, visit.page.keyboard
    visit.dashboard.device().send(violation(count=7), violation(tile_name="heap"))
    page.goto("/faults")
    keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    keyboard.type("/tls\n")
    expect(page).to_have_url("/faults?q=tls")
    expect(page.locator("tbody tr")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").press("Enter")
    assert len(download.value.path().read_text().splitlines()) == 2

    page.locator("tbody a").press("Enter")
    page.get_by_role("img", name=re.compile("^Violations")).press("ArrowLeft")
    expect(page.locator(".tip")).to_contain_text("Violations: ")
    page.locator("summary").press("Enter")
    page.get_by_role("button", name="Sign out").press("Enter")
    expect(page).to_have_url("/login")


def test_triage_while_the_page_updates(visit: Visit) -> None:
    page, device = visit.page, visit.dashboard.device()
    device.send(violation(1), violation(2), violation(3, access="write"))
    page.goto("/faults")
    expect(page.get_by_role("button", name="Apply to selected")).to_be_hidden()
    page.get_by_label("Select all on this page").check()
    device.send(violation(4))
    expect(page.locator("tbody tr")).to_have_count(4)
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.get_by_role("button", name="Apply to selected").click()
    expect(page.get_by_text("Resolved 3 faults")).to_be_visible()

    page.get_by_label("State").select_option("all")
    page.get_by_role("button", name="Apply", exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(4)
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.get_by_label("State")).to_have_value("")

    page.locator("tbody a").click()
    expect(page.locator(".stat").last).to_contain_text("JST")
    page.get_by_label("Note").fill("Half typed")
    page.get_by_role("heading", level=1).select_text()
    expect(page.get_by_role("button", name="Paused")).to_be_visible()
    device.send(violation(4, count=76))
    page.get_by_role("button", name="Paused").click()
    expect(page.locator(".stat").first).to_contain_text("77")
    expect(page.get_by_label("Note")).to_have_value("Half typed")


def test_forms_that_hand_out_secrets(visit: Visit) -> None:
    page = visit.page
    page.goto("/settings")
    page.get_by_label("Name").first.fill("vic")
    page.get_by_role("button", name="Add user").dblclick()
    password = page.locator(".secret pre").inner_text()
    page.reload()
    expect(page.locator(".secret pre")).to_have_text(password)

    page.goto("/provision")
    page.get_by_label("Dashboard's address").fill("http://fleet.example.org")
    page.get_by_role("button", name="Download").click()
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_label("Dashboard's address").fill("https://fleet.example.org")
    with page.expect_download():
        page.get_by_role("button", name="Download").click()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_light_dark_and_a_phone(visit: Visit) -> None:
    page = visit.page
    device = visit.dashboard.device("a-long-name-" * 8)
    running = process(policy=AUDIT, misses=9000, evictions=9000)
    device.send(violation(tile_name="heap:" + "x" * 26), state=state(running))
    light, dark = "rgb(245, 246, 249)", "rgb(14, 17, 23)"
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="Switch between light and dark").click()

    page.set_viewport_size({"width": 360, "height": 740})
    too_wide = """[...document.querySelectorAll("html, .heading, .card, .top nav")]
        .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.innerText)"""
    paths = ("/", "/faults", "/faults/1", "/devices", f"/devices/{device.uid}", "/policies")
    settings = (f"/settings{tab}" for tab in ("", "/enrolments", "/notifications", "/audit"))
    for path in (*paths, *settings, "/images", "/provision"):
        page.goto(path)
        expect(page.locator("body")).to_have_css("background-color", light)
        assert page.evaluate(too_wide) == [], path


def test_a_rollout_from_the_upload_to_a_halt(visit: Visit) -> None:
    page, dashboard = visit.page, visit.dashboard
    device = Updatable(dashboard)
    page.get_by_role("link", name="Updates").click()
    expect(page.get_by_text("utiles-dashboard bundle upload")).to_be_visible()
    upload(dashboard, bundle("1.1"))
    page.get_by_role("button", name="Start").click()
    row = page.get_by_role("row", name="pump")
    expect(row).to_contain_text("Waiting")
    device.begin()
    expect(row).to_contain_text("Installing 40%")
    device.restart("1.0", state="rolled-back", cause="crash", message="It did not boot.")
    expect(page.get_by_text("It halted")).to_be_visible()
    expect(row).to_contain_text("It did not boot.")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped rollout 1.")).to_be_visible()
