"""The local judge on plain sentences. Its accuracy on unseen text is measured in benchmarks/."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.store.memory import InMemoryStore

from memgraph import Memory
from memgraph.judges.local.opposites import opposition
from memgraph.judges.local.statement import numbers
from memgraph.text.sentences import clauses, sentences


def after(*said, embeddings=None):
    memory = Memory(store=InMemoryStore(), embeddings=embeddings)
    for number, text in enumerate(said):
        memory.write("u", [("user", text)], thread_id=number)
    return memory.list("u")


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("I'm lactose intolerant, so can you suggest a dessert?", ["I'm lactose intolerant"]),
        ("Thanks! By the way, my son plays the oboe.", ["my son plays the oboe."]),
        ("I'm vegan and I have two cats.", ["I'm vegan", "I have two cats."]),
        ("My sister and I run a bakery.", ["My sister and I run a bakery."]),
        ("Please call me Odile.", ["form of address: Odile"]),
        ("我对花粉过敏，能推荐个散步的地方吗？", ["我对花粉过敏"]),
        ("Proofread this:\nI live in Bergen. I am a nurse.", []),
        ("Forget what I said about jazz, I prefer opera.", ["I prefer opera."]),
    ],
)
def test_only_the_span_that_lasts_is_kept(said, kept):
    assert [record.text for record in after(said)] == kept


def test_what_is_kept_does_not_depend_on_the_embedder():
    said = ["I keep bees.", "What's the time?", "我在学吉他。", "I'm so sleepy today."]
    assert [r.text for r in after(*said)] == [r.text for r in after(*said, embeddings="local")] == said[::2]


@pytest.mark.parametrize(
    "pair",
    [
        ("I love sushi.", "I really enjoy sushi."),
        ("I live in Cork.", "I'm based in Cork."),
        ("My mum is a midwife.", "My mother is a midwife."),
        ("我喜欢游泳。", "我特别爱游泳。"),
    ],
)
def test_a_repeat_is_counted(pair):
    assert [record.count for record in after(*pair)] == [2]


@pytest.mark.parametrize(
    "pair",
    [
        ("I love sushi.", "I don't like sushi any more."),
        ("I work at Brill Foods.", "I work at Tarn Optics."),
        ("My rent is 900 euros.", "My rent is 950 euros."),
        ("I own a canoe.", "I sold the canoe."),
        ("I'm single.", "I got married."),
        ("我住在南京。", "我搬到厦门了。"),
        ("房租一个月两千五。", "房租一个月两千八。"),
        ("I take my iron tablet before dinner.", "I take my iron tablet after dinner."),
        ("My cholesterol is high.", "My cholesterol is low."),
        ("I commute from Leeds to York.", "I commute from York to Leeds."),
        ("My rent is 700.", "My landlady raised my rent to 760."),
        ("Call me Margaret.", "Call me Peg, not Margaret."),
        ("我对花粉过敏。", "其实我对花粉不过敏。"),
        ("我每天七点起床。", "我每天七点半起床。"),
        ("我有两辆车。", "我有一辆车。"),
        ("叫我老周。", "别叫我老周了，叫我周哥。"),
    ],
)
def test_a_correction_replaces_and_is_no_repeat(pair):
    [record] = after(*pair)
    assert record.count == 1 and record.sources[0].thread_id == "1"


@pytest.mark.parametrize(
    "pair",
    [
        ("I love sushi.", "I love ramen."),
        ("I like dogs.", "I have a dog."),
        ("I'm allergic to wasps.", "I'm allergic to latex."),
        ("I live in Cork.", "My brother lives in Sligo."),
        ("I drink tea every morning.", "I've stopped drinking beer."),
        ("I ran a marathon last week.", "I ran a marathon two years ago."),
        ("我喜欢游泳。", "我女儿喜欢游泳。"),
        ("I have psoriasis.", "My mother has psoriasis."),
        ("My father is a plumber.", "My father-in-law is a plumber."),
        ("My dog is called Otto.", "My dog is on a diet now."),
        ("My uncle is 77.", "My uncle still drives."),
        ("I never eat pork.", "I never eat lamb."),
        ("I swim on Mondays.", "I never swim on Saturdays."),
        ("我的猫是英短。", "我邻居的猫是英短。"),
        ("I'm dating a guy named Marcus.", "My last name is Novak."),
        ("我喜欢吃饺子。", "我特别爱吃火锅。"),
        ("我恐高。", "我平时用高德导航。"),
    ],
)
def test_distinct_facts_both_stay(pair):
    assert [record.count for record in after(*pair)] == [1, 1]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("notifications are on at night", "notifications are off at night", "state"),
        ("i am insured", "i am uninsured", "state"),
        ("课是线上的", "课是线下的", "state"),
        ("the call is at 7am", "the call is at 7pm", "circumstance"),
        ("ida reports to tom", "tom reports to ida", "roles"),
        ("ida is my boss", "my boss is ida", "none"),
        ("i run every morning", "every morning i run", "none"),
        ("我早上跑步", "说一下，我每天跑步", "none"),
    ],
)
def test_opposites_are_seen_in_either_order(old, new, expected):
    assert opposition(old, new) == opposition(new, old) == expected


def test_forgetting_reaches_a_key_by_its_everyday_name_and_spares_other_people():
    assert after("I moved to Cork.", "Forget where I live.") == []
    kept = after("I'm allergic to nuts.", "My son is allergic to nuts.", "Forget that I'm allergic to nuts.")
    assert [record.text for record in kept] == ["My son is allergic to nuts."]


@pytest.mark.parametrize(
    ("words", "digits"), [("twelve", "12"), ("两千五", "2500"), ("三百零五", "305"), ("十一", "11"), ("两万", "20,000")]
)
def test_numbers_in_words_equal_their_digits(words, digits):
    assert numbers(words) == numbers(digits) != frozenset()


@given(st.text("ab I,.;?!\n\"'“”我。，三万", max_size=60))
def test_cutting_loses_no_word_and_every_quote_was_said(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert all(0 <= start < end <= len(text) for start, end in clauses(text))
    assert all(record.sources[0].quote in text for record in after(text))


@pytest.mark.parametrize(
    ("first", "second", "survivor"),
    [
        ("I'm allergic to peanuts and shellfish.", "Turns out I'm not allergic to shellfish.", "peanuts"),
        ("我对花生和海鲜过敏。", "我对海鲜不过敏了。", "花生"),
        ("I take metformin and lisinopril.", "I stopped taking lisinopril.", "metformin"),
        ("I'm allergic to nuts.", "I'm not allergic to pine nuts.", "I'm allergic to nuts"),
        ("I eat meat.", "I don't eat meat on Fridays.", "I eat meat"),
        ("Keep your answers short, and always use metric units.", "Give me detailed answers from now on.", "metric"),
        ("I live in Porto.", "We moved to AWS.", "Porto"),
        ("My name is Odile.", "My name is misspelled on the ticket.", "Odile"),
        ("My friend lives in Graz.", "My friend lives in Lille.", "Graz"),
    ],
)
def test_a_statement_is_not_retired_for_a_part_or_a_look_alike(first, second, survivor):
    assert any(survivor in record.text for record in after(first, second))


@pytest.mark.parametrize(
    "said", ["Never try to sell me things.", "Don't ever ring me.", "禁止给我发广告。", "我对青霉素过敏。"]
)
def test_red_lines_are_pinned(said):
    assert [record.pinned for record in after(said)] == [True]


def test_a_correction_keeps_the_key_of_what_it_replaces():
    [record] = after("I work at Brill Foods.", "I left Brill Foods, I'm at Tarn now.")
    assert record.key == "employer" and "Tarn" in record.text


def test_one_of_two_pets_can_go():
    assert any("cat" in record.text for record in after("I have a dog and a cat.", "I don't have the dog any more."))
