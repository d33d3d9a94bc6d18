import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from intentd.store import Store
from tests.conftest import SHOP_CSV, bot_examples, clean_env, program, train_into
from tests.servers import running_server
from training.examples import Example

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
TWO_REQUESTS = "cancel my order and give me a refund"


def ask(page, text):
    """Type a message, and return the first card once it has explained that message."""
    page.get_by_label("Message", exact=True).fill(text)
    card = page.locator(".answer").first
    expect(card.locator(".words")).to_have_text(text)
    return card


def bars(card):
    rows = (row.split("\n") for row in card.locator(".bars li").all_inner_texts())
    return [(name, float(value.removesuffix("%"))) for name, value in rows]


def as_bars(answer):
    pairs = answer["probabilities"].items()
    return [(name, pytest.approx(100 * value, abs=0.051)) for name, value in pairs]


def run_curl(card, **variables):
    program("curl")
    command = card.locator("pre").text_content()
    env = clean_env(no_proxy="127.0.0.1", **variables)
    return json.loads(subprocess.run(command, shell=True, env=env, capture_output=True).stdout)


def share_of_track(card, edge):
    track = card.locator(".track").first.bounding_box()
    return (edge - track["x"]) / track["width"]


def marked_threshold(card):
    label = card.locator(".threshold").bounding_box()
    return share_of_track(card, label["x"] + label["width"] / 2)


def test_typing_shows_the_servers_answer_as_bars_with_the_threshold(visit, server, lexical_store):
    card = ask(visit(server, reduced_motion="reduce"), TWO_REQUESTS)
    answer = server.classify(TWO_REQUESTS)
    expect(card.locator(".chip")).to_have_text(answer["intents"])
    expect(card.locator(".accepted .name")).to_have_text(answer["intents"])
    assert len(answer["intents"]) == 2
    assert bars(card) == as_bars(answer)[:6]
    fill = card.locator(".fill").first.bounding_box()
    drawn = share_of_track(card, fill["x"] + fill["width"])
    assert drawn == pytest.approx(answer["confidence"], abs=0.01)
    threshold = lexical_store.metadata("shop", 1).threshold
    assert marked_threshold(card) == pytest.approx(threshold, abs=0.01)
    assert float(card.locator(".latency").inner_text().removesuffix(" ms round trip")) > 0
    card.get_by_role("button", name="Show all").click()
    assert bars(card) == as_bars(answer)


def test_gibberish_shows_no_intent_and_an_empty_message_shows_nothing(visit, server):
    page = visit(server)
    expect(ask(page, "qzx vbnk").locator(".chip")).to_have_text(["No intent"])
    page.get_by_label("Message", exact=True).fill("")
    expect(page.locator("#answers")).to_be_hidden()


def test_the_words_and_examples_behind_each_intent_are_shown(visit, server):
    text = f"📦📦 {TWO_REQUESTS}"  # Each emoji is one code point, and two units in JavaScript.
    card = ask(visit(server), text)
    explanation = server.classify(text, explain=True)["explanation"]
    for evidence in explanation["intents"]:
        card.get_by_label("Intent to explain").select_option(evidence["intent"])
        for side in ("for", "against"):
            words = sorted(evidence[f"words_{side}"], key=lambda effect: effect["start"])
            expect(card.locator(f"mark.{side}")).to_have_text([each["word"] for each in words])
    assert explanation["intents"][0]["words_for"] and explanation["examples"]
    expect(card.locator(".phrase")).to_have_text([each["text"] for each in explanation["examples"]])


def test_the_curl_line_can_be_copied_and_makes_the_same_request(visit, server):
    page = visit(server, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_label("Model", exact=True).select_option("office")
    expect(page.locator("#intents-title")).to_contain_text("office")
    text = 'it\'s "$HOME" \\ `pwd`\nхочу в отпуск'
    card = ask(page, text)
    assert run_curl(card) == server.classify(text, model="office")
    card.get_by_role("button", name="Copy").click()
    expect(card.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == card.locator("pre").text_content()


def test_a_late_answer_never_replaces_a_newer_one(visit, server):
    page = visit(server)
    held = []
    page.route("**/classify", lambda route: held.append(route), times=1)
    with page.expect_request("**/classify"):
        page.get_by_label("Message", exact=True).fill("hello")
    with page.expect_event("requestfailed"):
        card = ask(page, "I want a refund")
    held[0].continue_()
    expect(card.locator(".chip")).to_have_text(["refund"])


def test_a_refused_message_shows_the_reason_and_the_page_carries_on(visit, server):
    page = visit(server)
    page.get_by_label("Message", exact=True).fill("x" * 32_001)
    expect(page.get_by_role("alert")).to_contain_text("INTENTD_MAX_TEXT_LENGTH")
    expect(ask(page, "hello").locator(".chip")).to_have_text(["greet"])
    expect(page.get_by_role("alert")).to_have_count(0)


def test_intents_can_be_sorted_and_filtered_with_their_figures(visit, server, lexical_store):
    page = visit(server)
    figures = lexical_store.metadata("shop", 1).per_intent
    names = page.locator("tbody th")
    expect(names).to_have_text(sorted(figures, key=lambda name: figures[name].f1))
    weakest = figures[names.first.inner_text()]
    row = page.locator("tbody tr").first
    shown = [float(cell.strip("%")) for cell in row.locator(".value").all_inner_texts()]
    shares = [100 * share for share in (weakest.f1, weakest.precision, weakest.recall)]
    assert shown == pytest.approx([*shares, weakest.examples], abs=0.051)
    confused = [f"{name} ×{count}" for name, count in weakest.confused_with.items()]
    expect(row.locator(".tag")).to_have_text(confused)
    page.get_by_role("button", name="Intent", exact=True).click()
    page.get_by_label("Filter intents").fill("ORDER")
    expect(names).to_have_text(["cancel_order", "order_status"])


def test_versions_can_be_picked_compared_and_followed(visit, own_store):
    renamed = [
        Example(row.text, tuple(name.replace("refund", "money_back") for name in row.intents))
        for row in bot_examples(SHOP_CSV)
    ]
    train_into(own_store, "shop", renamed, activate=False, encoder="none", threshold=0.3)
    with running_server(own_store.root, poll_seconds=0.1) as server:
        page = visit(server)
        left, right = ask(page, "I want a refund"), page.locator(".answer").last
        expect(left.locator(".examples")).to_contain_text("INTENTD_SHOW_EXAMPLES")
        page.get_by_label("Compare with").select_option("2")
        expect(page.locator(".answer h2")).to_have_text(["shop, version 1", "shop, version 2"])
        expect(page.locator(".chip")).to_have_text(["refund", "money_back"])
        assert left.bounding_box()["y"] == right.bounding_box()["y"]
        assert run_curl(right)["version"] == 2
        assert marked_threshold(right) == pytest.approx(0.3, abs=0.01)

        page.get_by_label("Compare with").select_option("")
        page.get_by_label("Version", exact=True).select_option("2")
        expect(left.locator(".chip")).to_have_text(["money_back"])
        expect(right).to_be_hidden()
        expect(page.locator("#intents-title")).to_have_text("Intents of shop, version 2")

        page.get_by_label("Version", exact=True).select_option("")
        expect(left.locator(".chip")).to_have_text(["refund"])
        own_store.activate("shop", 2)
        while server.classify("hi")["version"] != 2:
            page.wait_for_timeout(50)
        ask(page, "refund please")
        expect(left.locator(".threshold")).to_have_text("threshold 30.0%")
        assert marked_threshold(left) == pytest.approx(0.3, abs=0.01)
        expect(page.locator("#intents-title")).to_have_text("Intents of shop, version 2")


def test_the_key_is_asked_for_and_everything_works_by_keyboard(visit, lexical_store):
    with running_server(lexical_store.root, api_key="s3cret") as server:
        page = visit(server)
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type("не тот\n")
        expect(page.get_by_role("alert")).to_contain_text("does not accept")
        page.keyboard.type("s3cret\n")
        expect(page.get_by_label("Message", exact=True)).to_be_focused()
        page.keyboard.type("where is my order")
        card = page.locator(".answer").first
        expect(card.locator(".words")).to_have_text("where is my order")
        expect(page.get_by_role("status")).to_have_text("order_status")
        assert "s3cret" not in page.content() + page.url
        assert run_curl(card, INTENTD_API_KEY="s3cret")["intent"] == "order_status"

        controls = page.locator("a, button, input, select, textarea").filter(visible=True)
        page.get_by_role("button", name="Forget key").focus()
        for control in controls.all():
            if not control.evaluate("node => node === document.activeElement"):
                page.keyboard.press("Tab")  # Past a region that scrolls.
            expect(control).to_be_focused()
            page.keyboard.press("Tab")

        page.reload()
        page.get_by_role("button", name="Forget key").press("Enter")
        expect(page.get_by_label("API key")).to_be_focused()


def test_an_empty_store_says_how_to_train_and_then_shows_names_as_text(visit, tmp_path):
    phrases = {
        MARKUP: [f"{MARKUP} please", f"show {MARKUP}", "bold letters"],
        "404": ["page not found", "the link is broken", "bold page is missing"],
        "7": ["seven", "number seven"],
        "__proto__": ["a prototype", "first draft"],
    }
    examples = [Example(text, (name,)) for name, texts in phrases.items() for text in texts]
    trained = Store(tmp_path / "trained")
    train_into(trained, "odd", examples, encoder="none")
    (tmp_path / "models").mkdir()
    with running_server(tmp_path / "models", show_examples=True, poll_seconds=0.1) as server:
        page = visit(server)
        expect(page.get_by_role("alert")).to_contain_text("intentd train")
        shutil.move(trained.root / "odd", tmp_path / "models")
        card = ask(page, f"show {MARKUP}")
        expect(card.locator(".chip")).to_have_text([MARKUP])
        expect(card.locator(".phrase").first).to_have_text(f"show {MARKUP}")
        assert bars(card)[0][0] == MARKUP, "names that are numbers do not jump the order"
        assert {name for name, _ in bars(card)} == set(phrases)
        assert set(page.locator("tbody th").all_inner_texts()) == set(phrases)
        expect(page.locator("main img, main b")).to_have_count(0)
    page.get_by_label("Message", exact=True).fill("is anyone there")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")


# The WCAG contrast of the least legible text, against the nearest background behind it.
LOWEST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  const luminance = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => (c / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const hasText = (node) => [...node.childNodes].some((child) => child.data?.trim());
  const shown = [...document.querySelectorAll("body *")].filter((node) => node.checkVisibility());
  const ratios = shown.filter(hasText).map((node) => {
    const ratio = luminance(getComputedStyle(node).color) / luminance(behind(node));
    return Math.max(ratio, 1 / ratio);
  });
  return [Math.min(...ratios), luminance(behind(document.body))];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_fits_a_phone_and_is_legible_in_either_scheme(visit, server, scheme):
    page = visit(server, color_scheme=scheme, viewport={"width": 320, "height": 640})
    ask(page, f"{TWO_REQUESTS} {'w' * 200}")
    page.get_by_label("Compare with").select_option("1")
    expect(page.locator(".answer").last.locator("mark").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    contrast, brightness = page.evaluate(LOWEST_CONTRAST)
    assert contrast >= 4.5
    assert (brightness > 0.5) == (scheme == "light")
