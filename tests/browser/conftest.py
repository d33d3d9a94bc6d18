"""Real Chromium, found on PATH, driving real servers."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import program
from tests.servers import running_server

expect.set_options(timeout=20_000)


# Not for the session: Playwright keeps an event loop running, under which asyncio.run fails.
@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def server(browser, lexical_store):
    with running_server(lexical_store.root, show_examples=True) as running:
        yield running


@pytest.fixture
def visit(browser):
    """Open a page. The test fails if it raises an error, or tries to reach another address."""
    faults = []

    def open_page(server, path="/", **options):
        context = contexts.enter_context(browser.new_context(**options))
        page = context.new_page()

        def stop(route):
            faults.append(f"a request left for {route.request.url}")
            route.abort()

        def on_console(message):
            # What the page's policy blocks is never requested, and shows only here.
            if "Content Security Policy" in message.text:
                faults.append(message.text)

        context.route(lambda url: not url.startswith(f"{server.url}/"), stop)
        page.on("console", on_console)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(server.url + path)
        return page

    open_page.faults = faults
    with ExitStack() as contexts:
        yield open_page
    assert faults == []
