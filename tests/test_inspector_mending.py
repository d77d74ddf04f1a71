"""Seeing why, and putting it right, in the inspector."""

import html
import re

import pytest
from inspector_site import NO_BROWSER, chromium, find_chromium, serving
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from test_inspector_pages import keep, listed, visitor
from writing import Verbatim, say, texts

from memgraph import Memory, Policy

ANA = {"user": "ana"}


@pytest.fixture
def client(memory):
    with serving(memory) as url, visitor(url) as client:
        yield client


@pytest.fixture
def page():
    if not find_chromium():
        pytest.skip(NO_BROWSER)
    with chromium() as browser:
        yield browser.new_page()


@pytest.mark.parametrize("query", ["Explain how vaccines are made", "Any tips for the cello?"])
def test_the_block_shown_is_the_middlewares(query, client, memory, store):
    memory.write("ana", ["Call me Sam.", "I play the cello.", "I'm allergic to peanuts."])
    agent = create_agent(
        GenericFakeChatModel(messages=iter(["Ok"])), middleware=[memory.middleware(write=False)], store=store
    )
    block = agent.invoke({"messages": [("user", query)]}, context={"user_id": "ana"})["memory_block"]
    shown = re.search(r'(?s)<pre id="block"[^>]*>(.*?)</pre>', client.get("recall", params=ANA | {"query": query}).text)
    assert "Sam" in block and html.unescape(shown[1]) == block


def test_saving_an_importance_does_not_bring_back_text_corrected_meanwhile(client, memory):
    [first] = say(memory, "I live in Tartu.", at="2026-01-01")
    form = {"text": first.text, "kind": "fact", "importance": "3"}
    form |= {"shown_text": first.text, "shown_kind": "fact", "shown_importance": str(first.importance)}
    say(memory, "I live in Ghent.")
    client.post("correct", params=ANA | {"id": first.memory_id}, data=form)
    assert [(record.text, record.importance) for record in memory.list("ana")] == [("home: Ghent", 3)]


def test_fixing_a_typo_keeps_the_count_the_date_and_the_distillation(store):
    memory = Memory(judge=Verbatim(), store=store, embeddings=None)
    for _ in range(3):
        [said] = say(memory, "I adopted a greyhuond on 4 May 2019")
    fixed = memory.update("ana", said.memory_id, "I adopted a greyhound on 4 May 2019")
    assert (fixed.text[12:21], fixed.count, str(fixed.event_date), fixed.distilled) == (
        "greyhound",
        3,
        "2019-05-04",
        True,
    )


def test_the_confirmation_lists_all_that_goes(store):
    memory = Memory(store=store, policy=Policy(keep_episodes=True))
    say(memory, "I play the cello. I'm allergic to peanuts.")
    [episode] = [record for record in memory.list("ana") if record.kind == "episode"]
    with serving(memory) as url, visitor(url) as client:
        others = client.get("forget", params=ANA | {"id": episode.id}).text.partition("These go with it")[2]
    assert "cello" in others and "peanuts" in others


def test_a_user_with_nothing_live_is_told_what_is_stored(client, memory):
    keep(memory, {"text": "Rents a kayak", "ttl_days": 1}, at="2020-01-01")
    assert "1 memory is stored but not recalled" in client.get("", params=ANA).text


def test_a_tried_request_says_what_would_go_and_earlier_turns_count(client, memory):
    say(memory, "My sister Maya is a nurse.")
    tried = client.post("gate", params=ANA, data={"message": "Forget what I said about my sister."}).text
    assert "would delete" in tried and "Maya is a nurse" in tried and "memory deleted" not in tried
    earlier = "user: I love jazz.\nassistant: Any allergies I should know about?"
    tried = client.post("gate", params=ANA, data={"message": "Penicillin.", "earlier": earlier}).text
    results = tried.partition('aria-label="Decisions"')[2]
    assert "allergies" in results and "jazz" not in results and len(texts(memory)) == 1


def test_subjects_and_activity(client, memory):
    keep(memory, {"text": "Maya is a nurse", "about": ["Maya"]})
    for text in ("I love jazz.", "What is the capital of Peru?"):
        say(memory, text, thread_id="t-1")
    subjects, activity = (client.get(name, params=ANA).text for name in ("subjects", "activity"))
    assert subjects.index("The user") < subjects.index("jazz") < subjects.index("Maya") and "kept for good" in subjects
    assert all(part in activity for part in ("t-1", "jazz", "rejected", 'class="kept"')) and "Peru" not in activity


def test_the_list_behaves_as_people_expect(client, memory):
    names = [keep(memory, {"text": f"Owns marble {n}", "importance": n}) for n in (1, 2, 3)]
    view = ANA | {"q": "marble", "sort": "importance"}
    assert listed(client.get("", params=view | {"reverse": "1"})) == listed(client.get("", params=view))[::-1]
    for _ in range(2):
        answer = client.post("forget", params=view | {"id": names[0]})
        assert answer.status_code == 200 and answer.url.params["q"] == "marble"
    assert len({client.get("export", params={"user": user}).headers["content-disposition"] for user in "张李"}) == 2


@pytest.mark.parametrize(("button", "left"), [("Restore the earlier one", 1), ("Keep both", 2)])
def test_a_replaced_value_is_found_and_restored_in_one_click(button, left, page, memory):
    memory.write("ana", ["I live in Tartu.", "I live in Ghent."])
    with serving(memory) as url:
        page.goto(f"{url}?user=ana&q=Tartu")
        page.get_by_role("link", name="home: Ghent").click()
        page.get_by_role("button", name=button).click()
        assert page.get_by_role("heading", level=1).inner_text() == "home: Tartu"
    assert len(texts(memory)) == left


def test_back_after_a_query_works_and_judging_shows_a_wait(page, memory):
    keep(memory, "Keeps bees")
    with serving(memory) as url:
        page.goto(f"{url}recall?user=ana")
        page.get_by_label("Query").fill("bees")
        page.get_by_role("button", name="Recall").click()
        page.get_by_role("link", name="Keeps bees").click()
        page.go_back()
        assert "Keeps bees" in page.locator("#block").inner_text()
        page.goto(f"{url}gate?user=ana")
        page.evaluate("addEventListener('submit', event => event.preventDefault())")
        page.get_by_label("Message", exact=True).fill("hello")
        page.get_by_role("button", name="Judge it").click()
        assert page.get_by_role("button", name="Judging…").is_visible()
