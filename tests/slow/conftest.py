"""Headless Chromium, for the tests that need a real browser."""

import shutil

import pytest

from tests.web.person import link_for

# Left to itself, Chromium calls its maker's servers.
_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def sign_in(tab, site, email):
    tab.goto(link_for(site, email))
    with tab.expect_navigation():
        tab.get_by_role("button", name="Sign in").click()


@pytest.fixture(scope="session")
def chromium_path():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert path, "These tests need Chromium on PATH."
    return path


@pytest.fixture(scope="module")
def browser(chromium_path):
    """For one module only: while Playwright runs, its event loop stops this thread from starting another."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path, args=_OFFLINE)


@pytest.fixture
def open_browser(browser):
    """Gives a tab with cookies of its own, signed in when an email is given. A script's error fails the test."""
    contexts, errors = [], []

    def open_tab(site, email=None, **options):
        contexts.append(browser.new_context(base_url=site.pages_url, **options))
        tab = contexts[-1].new_page()
        tab.on("pageerror", lambda error: errors.append(str(error)))
        tab.on("console", lambda line: errors.append(line.text) if "Content Security Policy" in line.text else None)
        if email:
            sign_in(tab, site, email)
        return tab

    yield open_tab
    for context in contexts:
        context.close()
    assert not errors
