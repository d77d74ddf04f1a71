"""Where a message may be cut, whatever the model then makes of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.store.memory import InMemoryStore

from memgraph import Memory
from memgraph.judges.local.reading import read
from memgraph.judges.local.skimming import JUDGED_CHARS, abridged
from memgraph.language.contrast import contrasts
from memgraph.language.sentences import bare, sentences
from memgraph.language.terms import numbers

JUMBLE = st.text("ab I,.;?!\n\"'“”我。，三万", max_size=60)
PHRASES = [
    "I keep bees",
    "my dog is Rex",
    "我对虾过敏",
    "Dr. Oke",
    " and ",
    ", ",
    ". ",
    "，",
    "\n",
    "can you help",
    " ",
]


@pytest.mark.parametrize(
    "parts",
    [
        ["I saw Dr. Oke at 3.30 p.m. today. ", "ok. ", "why?"],
        ["用的是 Python 3.12.4，配置在 conf/app.prod.yaml。", "好吗？"],
        ["Rules:\n", "1. Use tabs\n\n", "- no emoji"],
        ['I liked "Who Goes There?" a lot... and its sequel. ', "Did you?"],
        ["This line of an e-mail is long enough for an editor to have broken it\nin the middle.\n", "Thanks"],
    ],
)
def test_a_sentence_ends_only_at_its_end(parts):
    text = "".join(parts)
    assert [text[sentence.start : sentence.end] for sentence in sentences(text)] == parts


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("and I keep bees, ", "I keep bees"),
        ("2. latex\n", "latex"),
        ("-5 is too cold", "-5 is too cold"),
        ("Andy runs.", "Andy runs."),
        (".NET is our stack", ".NET is our stack"),
    ],
)
def test_a_clause_loses_only_what_joins_it_to_others(said, words):
    assert said[slice(*bare(said, (0, len(said))))] == words


@given(JUMBLE)
def test_cutting_loses_no_word_and_every_quote_was_said(text):
    pieces = [text[start:end] for sentence in sentences(text) for start, end in sentence.pieces]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    memory = Memory(store=InMemoryStore(), embeddings=None)
    assert all(decision.source.quote in text for decision in memory.write("ana", [("user", text)]).decisions)


@given(st.lists(st.sampled_from(PHRASES), max_size=120).map("".join))
def test_the_model_cuts_only_between_pieces_and_reads_every_word(text):
    clauses = read(("user", text), [])
    covered = {place for clause in clauses for place in range(clause.start, clause.end)}
    for piece in (piece for sentence in sentences(text) for piece in sentence.pieces):
        assert covered >= set(range(*bare(text, piece)))


@given(st.integers(0, 3_000), st.sampled_from([" ", "\n", ""]))
def test_a_long_message_is_abridged_to_the_limit_once(count, gap):
    text = gap.join(f"Line {number} of the log." for number in range(count))
    short = abridged(text)
    assert len(short) <= JUDGED_CHARS and abridged(short) == short
    assert short.startswith(text[:7_000]) and short.endswith(text[-3_000:])


@pytest.mark.parametrize(
    ("words", "digits"), [("twelve", "12"), ("两千五", "2500"), ("三百零五", "305"), ("十一", "11"), ("两万", "20,000")]
)
def test_numbers_in_words_equal_their_digits(words, digits):
    assert numbers(words) == numbers(digits) != set()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("notifications are on at night", "notifications are off at night"),
        ("i am insured", "i am uninsured"),
        ("课是线上的", "课是线下的"),
        ("the call is at 7am", "the call is at 7pm"),
        ("ida reports to tom", "tom reports to ida"),
    ],
)
def test_opposites_are_seen_in_either_order(old, new):
    assert contrasts(old, new) and contrasts(new, old)
