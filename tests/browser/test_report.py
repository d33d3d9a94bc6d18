"""The `--report` page, opened from a file."""

from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from intentd.metadata import TrainingOptions
from training import pipeline, report
from training.evaluation import evaluate, grade
from training.examples import Example

MARKUP = '"><img src=x onerror=alert(1)></title></svg><script>alert(1)</script>{{ 7*7 }}'


@pytest.fixture
def show(visit, tmp_path):
    def open_report(evaluation, model, title="Report", **options):
        report.save(report.render(title, title, evaluation, model), tmp_path / "report.html")
        return visit(SimpleNamespace(url=tmp_path.as_uri()), "/report.html", **options)

    return open_report


def test_users_text_stays_text_and_fits_a_phone(show, tmp_path):
    rows = [Example(f"{MARKUP} {word}", (MARKUP,)) for word in ("one", "two")]
    rows += [Example(text, ("привет",)) for text in ("добрый день", "здравствуйте")]
    model = pipeline.train(rows, TrainingOptions(encoder="none"), tmp_path).model
    tests = [
        Example(MARKUP, ("привет",), MARKUP),
        Example("добрый день", (MARKUP,), MARKUP),
        Example("ы" * 5_000 + "\ud800", (f"new {MARKUP}",)),
    ]
    page = show(evaluate(model, tests), model, MARKUP, viewport={"width": 360, "height": 700})
    assert page.title() == MARKUP
    assert page.locator("img, script").count() == 0
    for section in ("header", "#pairs", "#matrix", "#intents", "#errors"):
        expect(page.locator(section)).to_contain_text(MARKUP)
    assert page.locator(".miss").evaluate_all("cells => cells.every(c => c.title.includes('→'))")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_matrix_of_150_intents_keeps_its_names_in_view(show, lexical_store):
    names = [f"intent_number_{column}" for column in range(150)]
    examples = [Example(f"text {row}", (names[row % 150],)) for row in range(900)]
    chances = np.random.default_rng(0).random((900, 150)) ** 300
    chances[np.arange(900), np.arange(900) % 150] = 0.8
    evaluation, model = grade(names, examples, chances, 0.5), lexical_store.load()
    page = show(evaluation, model, viewport={"width": 1200, "height": 900}, color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 22, 28)"
    assert page.locator("#matrix > .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    page.get_by_text("All 150 labels").click()
    wide = page.locator("#matrix details")
    wide.locator(".hit").last.scroll_into_view_if_needed()
    wide.locator(".scroll").evaluate("box => box.scrollIntoView()")
    for scope in ("row", "col"):
        expect(wide.locator(f"th[scope={scope}]").last).to_be_in_viewport()
