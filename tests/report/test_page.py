"""The HTML report, in a real browser."""

import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    absent = pytest.fail if os.environ.get("CI") else pytest.skip
    names = ("chromium", "chromium-browser", "google-chrome")
    if (chromium := next(filter(None, map(shutil.which, names)), None)) is None:
        absent("Chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        absent("pip install playwright")
    with sync_playwright() as playwright:
        # The page is a local file, so no name needs to resolve.
        flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def page(tab, night):
    requests, errors = [], []
    tab.set_default_timeout(120_000)
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("console", lambda message: errors.append(message.text))
    tab.goto(address := (night.cwd / "r.html").as_uri())
    yield tab
    assert (set(requests) - {address}, errors) == (set(), [])


def card_of(page, night, op):
    found = next(found for found in night.json["findings"] if found["op"] == op)
    return page.locator(f"#{found['id']}")


def test_new_findings_come_first_with_all_that_is_needed(page, night):
    ids = page.locator(".finding").evaluate_all("cards => cards.map(card => card.id)")
    assert ids == [found["id"] for found in night.json["findings"]]
    assert ids[-1] == "a-known"
    card = card_of(page, night, "square")
    x = float(card.locator(".inputs").inner_text().rpartition("= ")[2])
    assert float(card.locator(".got").inner_text()) == pytest.approx(x)
    assert float(card.locator(".expected").inner_text()) == pytest.approx(x * x)
    assert "floating" in card.locator(".trigger").inner_text()
    card.get_by_text("Repro script").click()
    script = card.locator(".script pre").inner_text()
    assert "planted.square(x)" in script
    compile(script, "repro.py", "exec")


def test_the_plot_shows_where_the_op_goes_wrong(page, night):
    card = card_of(page, night, "square")
    large, small = (
        card.locator(f".dots.{name}").evaluate(
            "e => { const b = e.getBBox(); return [b.x, b.width] }"
        )
        for name in ("large", "small")
    )
    marker = card.locator(".marker").evaluate("e => e.getBBox().x")
    # The fault lies between 4 and 64, a sliver of the axis that holds the finding's input.
    assert 0 < large[1] < small[1] / 20
    assert large[0] <= marker <= large[0] + large[1]


def test_the_heat_map_counts_cases_and_leads_to_findings(page, night):
    counts = next(op for op in night.json["ops"] if op["op"] == "sin")
    cell = page.locator(".heat [data-op=sin] td").first
    assert cell.inner_text().strip() == f"{counts['cases']:,}"
    assert f"{counts['unsupported']:,} unsupported" in cell.get_attribute("title")
    assert cell.locator(".unsupported").bounding_box()["width"] > 0
    assert not page.locator("#a-known .inputs").is_visible()
    page.locator("[data-op=floor] .dot").click()
    page.locator("#a-known .inputs").wait_for()


def test_the_filter_narrows_findings_and_rows(page):
    page.fill("#filter", "wrong squ")
    assert set(page.locator(".finding:visible .op").all_inner_texts()) == {"square"}
    assert page.locator(".heat [data-op]:visible th").all_inner_texts() == ["square"]


def test_names_and_messages_stay_text(page, night):
    assert "<script>window.hacked=1</script>" in card_of(page, night, "exp").inner_text()
    assert "<img src=x" in page.locator(".faults").inner_text()
    assert page.locator("img, a[href^=javascript]").count() == 0
    assert page.locator("script").count() == 1
    assert page.evaluate("window.hacked") is None
