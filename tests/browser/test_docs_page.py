from playwright.sync_api import expect

from tests.servers import free_port


def test_the_docs_page_sends_its_example_and_shows_the_answer(visit, server):
    page = visit(server)
    page.get_by_role("link", name="API docs").click()
    operation = page.locator(".opblock", has=page.locator('[data-path="/classify"]'))
    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table")).to_contain_text('"intent": "order_status"')


def test_a_request_to_another_address_would_fail_these_tests(visit, server):
    elsewhere = f"http://127.0.0.1:{free_port()}/font.css"
    for path in ("/", "/docs"):
        page = visit(server, path)
        page.evaluate("url => fetch(url).catch(() => null)", elsewhere)
        page.title()  # Lets the browser's events arrive.
        assert any(elsewhere in fault for fault in visit.faults), path
        visit.faults.clear()
