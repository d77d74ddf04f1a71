"""The inspector as a person uses it, in headless Chromium."""

import json
import os

import pytest
from inspector_site import NO_BROWSER, chromium, find_chromium, serving
from playwright.sync_api import expect

from memgraph import Memory

MARKUP = '</textarea></pre></bdi><img src=x onerror="document.title=1"><script>document.title=1</script>{{ 7 * 7 }}'


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(NO_BROWSER)
    with chromium() as browser:
        yield browser


@pytest.fixture
def memory(store):
    return Memory(store=store, embeddings=None)


@pytest.fixture
def url(memory):
    with serving(memory) as url:
        yield url


@pytest.fixture
def page(browser, url):
    """Fails the test on any console error, which includes a blocked style, and on any foreign request."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        yield page
    assert faults == []


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).click()


def tour(page, url, text):
    """Open every page that shows the only memory."""
    page.goto(url)
    yield
    with page.expect_navigation():
        page.locator("a.memory").click()
    yield
    press(page, "Forget…")
    yield
    press(page, "Try a message")
    page.get_by_label("Message").fill(text)
    press(page, "Judge it")
    yield
    press(page, "Try a query")
    page.get_by_label("Query").fill(text)
    press(page, "Recall")
    yield


def test_find_correct_pin_and_forget(page, url, memory):
    memory.remember("ana", ["Has locker 14", "Keeps bees"])
    page.goto(url)
    page.get_by_role("searchbox").fill("locker")
    press(page, "Search")
    expect(page.locator("a.memory")).to_have_text(["Has locker 14"])
    press(page, "Has locker 14")
    page.get_by_label("Correct it").fill("储物柜是 41 号")
    press(page, "Save")
    expect(page.locator(".version")).to_have_text(["储物柜是 41 号", "Has locker 14"])
    expect(page.locator("h1 [lang=zh]")).to_be_visible()
    for button, pinned in (("Pin", 1), ("Unpin", 0)):
        press(page, button)
        assert sum(record.pinned for record in memory.list("ana")) == pinned
    for answer, left in (("Keep it", 2), ("Forget it", 1)):
        press(page, "Forget…")
        press(page, answer)
        assert len(memory.list("ana")) == left
    expect(page.get_by_role("searchbox")).to_have_value("locker")
    expect(page.locator("a.memory")).to_have_count(0)


def test_the_empty_page_leads_to_the_gate(page, url, memory):
    page.goto(url)
    press(page, "See what the gate would keep")
    page.get_by_label("Message").fill("I'm allergic to peanuts.")
    press(page, "Judge it")
    expect(page.locator(".decisions .tag")).to_have_text(["created"])
    assert memory.users() == []


@pytest.mark.parametrize("user", ["..", "a/../b.c", "50%2F&user=ana#+", "李雷/销售"])
def test_export_and_erase_reach_the_right_user(page, url, memory, user):
    memory.remember("ana", ["Keeps bees"])
    memory.remember(user, ["Collects stamps"])
    page.goto(url)
    press(page, user)
    page.get_by_role("searchbox").fill("s")
    press(page, "Search")
    expect(page.locator("a.memory")).to_have_text(["Collects stamps"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert json.loads(download.value.path().read_bytes())["user"] == user
    press(page, "Erase…")
    page.get_by_label("to confirm").fill("erase")
    press(page, "Erase everything")
    assert memory.users() == ["ana"]


def test_stored_text_stays_text(page, url, memory):
    source = {"message_id": MARKUP, "thread_id": MARKUP}
    memory.remember(MARKUP, [{"text": f"Likes {MARKUP}", "key": MARKUP, "pinned": True, "source": source}])
    for _ in tour(page, url, MARKUP):
        assert MARKUP in page.locator("main").text_content()
        assert page.locator("script:not([src]), img[onerror]").count() == 0
    assert page.locator("#block").text_content() == memory.recall(MARKUP, MARKUP, dry_run=True).block


def test_nothing_overflows_a_narrow_screen(page, url, memory):
    text = "发票寄到绍兴办事处，收件人写财务部。" * 5 + "unbroken" * 40
    memory.remember("someone.with.a.long.address" * 5, [text])
    page.set_viewport_size({"width": 320, "height": 640})
    for _ in tour(page, url, text):
        assert page.evaluate("document.documentElement.scrollWidth") == 320, page.title()


def test_it_follows_the_colour_scheme(page, url):
    def brightness(style):
        return sum(page.evaluate(f"getComputedStyle(document.body).{style}.match(/\\d+/g).map(Number)")) / 3

    page.goto(url)
    assert brightness("color") < 60 and brightness("backgroundColor") > 200
    page.emulate_media(color_scheme="dark")
    assert brightness("color") > 200 and brightness("backgroundColor") < 60


def test_a_form_on_another_origin_changes_nothing(browser, url, memory):
    memory.remember("ana", ["Keeps bees"])
    with browser.new_page() as other:
        other.set_content(
            f'<form method="post" action="{url}erase?user=ana"><button name="confirm" value="erase">Go</button></form>'
        )
        press(other, "Go")
        expect(other.get_by_role("alert")).to_contain_text("Nothing was changed")
    assert memory.users() == ["ana"]
