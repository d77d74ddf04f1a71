"""What the inspector shows and changes, over HTTP."""

import html
import re
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inspector_site import serving

from memgraph import Memory, Policy, limits, open_store
from memgraph.inspector.listing import PAGE_SIZE, paged


@pytest.fixture
def memory(store):
    return Memory(store=store, embeddings=None)


@pytest.fixture
def client(memory):
    with serving(memory) as url, visitor(url) as client:
        yield client


def visitor(url):
    return httpx.Client(base_url=url, headers={"Origin": url[:-1]}, follow_redirects=True, timeout=60)


def keep(memory, item, user="ana", **options):
    return memory.remember(user, [item], **options).decisions[0].memory_id


def listed(response):
    return [html.unescape(text) for text in re.findall(r'class="memory"[^>]*><bdi[^>]*>(.*?)</bdi>', response.text)]


def everything(store):
    return {(item.namespace, item.key): repr(item.value) for item in store.search((), limit=10_000)}


def test_the_first_page_depends_on_who_has_memories(client, memory):
    assert "No memories yet" in client.get("").text
    assert "memory.write(" in client.get("").text
    keep(memory, "Keeps bees")
    assert listed(client.get("")) == ["Keeps bees"]
    keep(memory, "Collects stamps", "bob")
    assert "2 users have memories" in client.get("").text
    assert re.findall(r'href="\./\?user=(\w+)"', client.get("users?q=BO").text) == ["bob"]


def test_search_filter_and_order(client, memory):
    keep(memory, {"text": "Keeps bees in Ghent", "importance": 9, "ttl_days": 30}, at=datetime.now(UTC) - timedelta(3))
    keep(memory, {"text": "Likes Ghent waffles", "kind": "preference", "importance": 3})
    keep(memory, {"text": "发票寄到绍兴办事处", "count": 2})
    assert listed(client.get("?user=ana&q=GHENT")) == ["Likes Ghent waffles", "Keeps bees in Ghent"]
    assert listed(client.get("?user=ana&q=ghent+bees")) == ["Keeps bees in Ghent"]
    assert listed(client.get("?user=ana&q=ghent&kind=preference")) == ["Likes Ghent waffles"]
    assert listed(client.get("?user=ana&q=绍兴")) == ["发票寄到绍兴办事处"]
    assert "No memory matches" in client.get("?user=ana&q=.*").text
    for order in ("importance", "expiry"):
        assert listed(client.get(f"?user=ana&sort={order}"))[0] == "Keeps bees in Ghent"
    assert listed(client.get("?user=ana&sort=count"))[0] == "发票寄到绍兴办事处"
    memory.recall("ana", "waffles")
    assert listed(client.get("?user=ana&sort=hit"))[0] == "Likes Ghent waffles"


def test_pages_keep_the_search_and_show_each_memory_once(client, memory):
    texts = [f"Owns hive {number}" for number in range(2 * PAGE_SIZE + 7)]
    memory.remember("ana", [*texts, "Collects stamps"])
    seen, following = [], ["?user=ana&q=hive"]
    while following:
        response = client.get(html.unescape(following[0]))
        seen += listed(response)
        following = re.findall(r'rel="next" href="(.*?)"', response.text)
    assert sorted(seen) == sorted(texts)


@given(st.integers(0, 300), st.text() | st.integers().map(str))
def test_any_page_number_gives_a_page_that_exists(size, asked):
    page = paged(range(size), asked)
    assert 1 <= page.number <= page.last
    assert min(size, 1) <= len(page.rows) <= PAGE_SIZE


def test_expired_memories_can_be_found_and_forgotten(client, memory):
    keep(memory, "Keeps bees")
    old = keep(memory, {"text": "Had locker 14", "ttl_days": 30}, at="2001-01-01T00:00:00Z")
    assert listed(client.get("?user=ana")) == ["Keeps bees"]
    assert listed(client.get("?user=ana&show=dormant")) == ["Had locker 14"]
    assert ">expired<" in client.get(f"detail?user=ana&id={old}").text
    client.post(f"forget?user=ana&id={old}")
    assert not memory.history("ana", old)


def test_a_consolidated_memory_leads_to_its_parts(client, memory):
    memory.remember("ana", ["Keeps bees in the orchard", "Sells honey from the orchard bees"])
    [summary] = memory.consolidate("ana")
    page = client.get(f"detail?user=ana&id={summary.id}").text
    assert "<textarea" not in page
    assert len(listed(client.get("?user=ana&show=dormant"))) == 2
    for part in summary.parts:
        assert f"id={part}" in page
        assert "part of a consolidated memory" in client.get(f"detail?user=ana&id={part}").text
    assert "the 2 memories that it was consolidated from" in client.get(f"forget?user=ana&id={summary.id}").text


def test_a_memory_shows_its_quote_and_source(client, memory):
    message = {"role": "user", "content": "I'm allergic to peanuts.", "id": "message-7"}
    memory.write("ana", [message], thread_id="thread-3")
    [record] = memory.list("ana")
    page = html.unescape(client.get(f"detail?user=ana&id={record.id}").text)
    assert record.sources[0].quote in re.search("<blockquote>(.*)</blockquote>", page)[1]
    assert "message-7" in page and "thread-3" in page


def test_correcting_adds_a_version_only_for_new_text(client, memory):
    id = keep(memory, "Has locker 14\non floor 2")
    form = {"text": "Has locker 14\r\non floor 2", "kind": "agreement", "importance": "9"}
    client.post(f"correct?user=ana&id={id}", data=form)
    assert [(r.kind, r.importance) for r in memory.history("ana", id)] == [("agreement", 9)]
    page = client.post(f"correct?user=ana&id={id}", data=form | {"text": "Has locker 41"}).text
    assert [record.text for record in memory.list("ana")] == ["Has locker 41"]
    timeline = page[page.index('class="timeline"') :]
    assert timeline.index("locker 41") < timeline.index("superseded") < timeline.index("locker 14")


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"text": "  "}, "needs some text"),
        ({"text": "x" * (limits.MEMORY_CHARS + 1)}, "over the limit"),
        ({"importance": "high"}, "from 1 to 10"),
        ({"importance": "11"}, "importance"),
        ({"kind": "rumour"}, "is not a kind"),
    ],
)
def test_a_bad_correction_names_its_cause_and_keeps_the_draft(client, memory, store, wrong, cause):
    id = keep(memory, "Keeps bees")
    before, form = everything(store), {"text": "Keeps wasps"} | wrong
    response = client.post(f"correct?user=ana&id={id}", data=form)
    assert response.status_code == 400
    assert cause in re.search('role="alert">(.*)', response.text)[1]
    assert f"{form['text']}</textarea>" in response.text
    assert everything(store) == before


def test_forgetting_and_erasing_ask_first(client, memory, store):
    id = keep(memory, "Keeps bees")
    keep(memory, "Collects stamps", "bob")
    before = everything(store)
    assert "Forget this memory?" in client.get(f"forget?user=ana&id={id}").text
    assert "1 live memory" in client.get("erase?user=ana&confirm=erase").text
    assert client.post("erase?user=ana").status_code == 400
    assert everything(store) == before
    assert "Erased" in client.post("erase?user=ana", data={"confirm": "erase"}).text
    assert memory.users() == ["bob"]


def test_trying_things_out_changes_nothing(client, memory, store):
    memory.write("ana", "I'm allergic to peanuts.")
    before = everything(store)
    assert ">reinforced<" in client.post("gate?user=ana", data={"message": "I'm allergic to peanuts."}).text
    assert ">created<" in client.post("gate?user=new", data={"message": "I'm allergic to peanuts."}).text
    assert "peanuts" in listed(client.post("recall?user=ana", data={"query": "peanuts"}))[0]
    assert everything(store) == before
    assert memory.list("ana")[0].last_hit is None


def test_a_query_shows_the_score_parts_what_fitted_and_the_exact_block(client, memory):
    memory.remember("ana", ["Keeps bees & <hens>", "The bees " + "fly over one more long field, " * 40])
    expected = memory.recall("ana", "bees", budget=80, dry_run=True)
    assert sorted(match.packed for match in expected.ranking) == [False, True]
    page = client.post("recall?user=ana", data={"query": "bees", "budget": "80"}).text
    assert html.unescape(re.search('<pre id="block">(.*?)</pre>', page, re.S)[1]) == expected.block
    assert page.count("did not fit") == 1
    assert f"{expected.tokens} of 80 tokens" in page
    for match in expected.ranking:
        assert all(f"{name} {value:+.2f}" in page for name, value in match.parts.items())


@pytest.mark.parametrize(("budget", "status"), [("0", 200), ("-5", 400), ("lots", 400)])
def test_odd_budgets(client, memory, budget, status):
    keep(memory, "Keeps bees")
    response = client.post("recall?user=ana", data={"query": "bees", "budget": budget})
    assert (response.status_code, 'value="bees"' in response.text) == (status, True)


@pytest.mark.parametrize(("on_failure", "status", "shown"), [("report", 200, ">failed<"), ("raise", 502, "alert")])
def test_a_failing_judge_is_shown_as_one(store, loopback, on_failure, status, shown):
    memory = Memory(loopback.model(max_retries=0), store=store, embeddings=None, policy=Policy(on_failure=on_failure))
    with serving(memory) as url, visitor(url) as client:
        response = client.post("gate?user=ana", data={"message": "I keep bees."})
    assert response.status_code == status
    assert shown in response.text and "I keep bees.</textarea>" in response.text


def test_an_export_can_be_restored(client, memory):
    keep(memory, "我对芒果过敏", '李雷/"x"')
    response = client.get("export", params={"user": '李雷/"x"'})
    assert unquote(response.headers["content-disposition"]).endswith("李雷-x.json")
    assert "我对芒果过敏" in response.text
    memory.restore(response.json(), user="copy")
    assert [record.text for record in memory.list("copy")] == ["我对芒果过敏"]


def test_wrong_addresses_say_what_is_wrong(client):
    for address, status, cause in [
        ("nowhere", 404, "no such page"),
        ("detail?user=ana&id=gone", 404, "no such memory"),
        ("gate", 400, "choose one"),
        ("?user=%00", 400, "user id"),
        ("?user=" + "x" * 300, 400, "over the limit"),
        ("pin?user=ana&id=x", 405, "only POST"),
    ]:
        response = client.get(address)
        assert (response.status_code, cause in response.text) == (status, True), address
    assert client.post("gate?user=ana", files={"message": b"a file"}).status_code == 400


def test_on_sqlite_it_sees_another_writer_and_reports_a_lost_store(tmp_path, caplog):
    with ExitStack() as stores:
        memory = Memory(store=stores.enter_context(open_store(tmp_path / "m.db")), embeddings=None)
        with serving(memory) as url, visitor(url) as client:
            assert listed(client.get("?user=ana")) == []
            with open_store(tmp_path / "m.db") as other:
                keep(Memory(store=other, embeddings=None), "Keeps bees")
            assert listed(client.get("?user=ana")) == ["Keeps bees"]
            stores.close()
            response = client.get("?user=ana&q=bees")
    assert response.status_code == 500 and "store is reachable" in response.text
    assert "could not answer" in caplog.text
