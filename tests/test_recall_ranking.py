import pytest
from langchain_core.documents import BaseDocumentCompressor
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings

from memgraph import Memory, Policy
from memgraph.judges.local.embeddings import LocalEmbeddings


def texts(result):
    return [record.text for record in result.memories]


class EnglishOnly(LocalEmbeddings):
    """As an English model does, it gives all Chinese nearly the same vector."""

    model = "english-only"

    def embed_query(self, text):
        return super().embed_query(text if text.isascii() else f"unknown unknown unknown {len(text)}")


class Narrow(Embeddings):
    """Squeezed as the E5 family is: even unrelated texts score about 0.8."""

    def embed_documents(self, texts):
        return [[*vector, 2.0] for vector in EnglishOnly().embed_documents(texts)]

    def embed_query(self, text):
        return self.embed_documents([text])[0]


EMBEDDERS = {
    "default": "local",
    "english only": EnglishOnly(),
    "narrow": Narrow(),
    "random": DeterministicFakeEmbedding(size=64),
    "none": None,
}


@pytest.fixture(params=EMBEDDERS)
def any_embedder(request, store):
    return Memory(store=store, embeddings=EMBEDDERS[request.param])


def test_an_unrelated_query_gives_an_empty_block(any_embedder):
    any_embedder.remember("u", ["Grows chillies", "Collects stamps"])
    result = any_embedder.recall("u", "tax deadline")
    assert (result.memories, result.block, result.tokens) == ([], "", 0)


def test_the_floor_holds_for_chinese(any_embedder):
    any_embedder.remember("u", ["我在阳台种辣椒", "我喜欢集邮", "发票寄到绍兴办事处"])
    assert texts(any_embedder.recall("u", "火星有几颗卫星")) == []
    assert texts(any_embedder.recall("u", "绍兴"))[0] == "发票寄到绍兴办事处"


def test_words_are_stemmed_and_a_rare_code_is_found(any_embedder):
    any_embedder.remember("u", ["I am training for marathons", "Locker QX7741 is mine", "I bake bread"])
    assert texts(any_embedder.recall("u", "marathon"))[0] == "I am training for marathons"
    assert texts(any_embedder.recall("u", "qx7741"))[0] == "Locker QX7741 is mine"


@pytest.mark.parametrize("name", ["default", "narrow"])
def test_meaning_alone_finds_a_memory(store, name):
    memory = Memory(store=store, embeddings=EMBEDDERS[name])
    memory.remember("u", ["I have a golden retriever", "I file my taxes in April"])
    assert texts(memory.recall("u", "what breed is my dog?")) == ["I have a golden retriever"]


def test_the_default_embedder_reads_chinese(memory):
    memory.remember("u", ["我从小拉小提琴", "我每天坐地铁上班", "我爸是电工"])
    assert texts(memory.recall("u", "我会什么乐器？"))[0] == "我从小拉小提琴"


def test_other_users_with_closer_text_do_not_hide_a_memory(store):
    memory = Memory(store=store, embeddings=DeterministicFakeEmbedding(size=16))
    for other in range(200):
        memory.remember(other, ["ferry timetable"])
    memory.remember("u", ["I take the early ferry on Mondays"])
    assert texts(memory.recall("u", "ferry timetable")) == ["I take the early ferry on Mondays"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [("Which concert did I see last March?", "cello"), ("我上个月看了哪场 concert？", "organ")],
)
def test_a_date_in_the_query_picks_the_memory_of_that_time(store, query, expected):
    memory = Memory(store=store, embeddings=None, policy=Policy(ttl_days=None))
    for instrument, month in (("cello", 3), ("harp", 5), ("organ", 8)):
        memory.remember("u", [f"Saw a {instrument} concert"], at=f"2025-0{month}-12")
    assert expected in texts(memory.recall("u", query, at="2025-09-20"))[0]


def test_a_named_speaker_comes_first(store):
    memory = Memory(store=store, embeddings=None, policy=Policy(keep_episodes=True))
    said = [
        {"role": "user", "name": name, "content": f"Kayaking was {how}"}
        for name, how in (("Ode", "cold"), ("Pim", "fun"))
    ]
    memory.write("u", said, thread_id="t")
    assert memory.recall("u", "What did Pim say about kayaking?").memories[0].sources[0].speaker == "Pim"


def test_an_episode_is_found_through_the_question_before_it(store):
    memory = Memory(store=store, embeddings=None, policy=Policy(keep_episodes=True))
    memory.write("u", [("user", "Which glaze went on the vase?"), ("user", "Celadon, mostly.")], thread_id="a")
    memory.write("u", [("user", "Nice weather.")], thread_id="b")
    assert texts(memory.recall("u", "vase glaze")) == ["Which glaze went on the vase?", "Celadon, mostly."]


def test_only_a_question_about_the_past_brings_up_a_superseded_value(memory):
    memory.write("u", "I live in Tartu.", at="2025-01-01", thread_id="a")
    memory.write("u", "I moved to Ghent.", at="2025-06-01", thread_id="b")
    now = memory.recall("u", "Where do I live?", at="2025-06-02").block
    assert "Ghent" in now and "Tartu" not in now
    past = memory.recall("u", "Where did I live before?", at="2025-06-02").block
    assert "no longer true" in next(line for line in past.splitlines() if "Tartu" in line)


@pytest.mark.parametrize(
    ("said", "asked", "home"),
    [("I moved to Ghent.", "Any good bakeries nearby?", "Ghent"), ("我搬到苏州了。", "附近有什么好吃的面馆？", "苏州")],
)
def test_a_question_about_what_is_near_recalls_home(said, asked, home, store):
    memory = Memory(store=store)
    memory.write("u", said)
    assert home in memory.recall("u", asked).block


def test_near_duplicates_do_not_crowd_the_block(store):
    memory = Memory(store=store, embeddings=None, policy=Policy(max_entries=5))
    memory.remember("u", [f"I {how} hiking in the high mountains" for how in ("love", "really love", "enjoy", "adore")])
    memory.remember("u", [f"I love hiking in the high mountains {n}" for n in range(20)])
    memory.remember("u", ["My hiking boots are size 44 and need new laces before the autumn"])
    found = texts(memory.recall("u", "hiking"))
    assert sum(text.endswith("mountains") for text in found) == 1
    assert any("boots" in text for text in found)


def test_the_parts_of_a_score_add_up_and_importance_only_nudges(memory):
    memory.remember("u", [{"text": "I drink oolong tea", "importance": 1}, {"text": "I drink water", "importance": 10}])
    ranking = memory.recall("u", "what tea do I drink?").ranking
    assert ranking[0].memory.text == "I drink oolong tea"
    assert {"keywords", "meaning", "weight"} <= ranking[0].parts.keys()
    assert all(match.score == pytest.approx(sum(match.parts.values()), abs=0.01) for match in ranking)


class LongestFirst(BaseDocumentCompressor):
    broken: bool = False

    def compress_documents(self, documents, query, callbacks=None):
        if self.broken:
            raise RuntimeError
        return sorted(documents, key=lambda document: -len(document.page_content))[:2]


async def test_a_document_compressor_reranks_and_its_failure_costs_nothing(store):
    notes = ["tea", "tea with lemon", "tea with milk and two sugars"]
    Memory(store=store, embeddings=None).remember("u", notes)
    reranked = Memory(store=store, embeddings=None, policy=Policy(reranker=LongestFirst()))
    assert texts(await reranked.arecall("u", "tea")) == notes[:0:-1]
    broken = Memory(store=store, embeddings=None, policy=Policy(reranker=LongestFirst(broken=True)))
    assert texts(broken.recall("u", "tea")) == notes


def test_recall_never_calls_the_chat_model(store, loopback):
    memory = Memory(loopback.model(), store=store, embeddings=None)
    memory.remember("u", ["I keep bees"])
    assert texts(memory.recall("u", "bees")) == texts(memory.recall("u")) == ["I keep bees"]
    assert loopback.requests == []


def test_a_failing_embedder_leaves_keywords(store):
    class Down(DeterministicFakeEmbedding):
        def embed_query(self, text):
            raise ConnectionError

    memory = Memory(store=store, embeddings=Down(size=8))
    memory.remember("u", ["I keep bees"])
    assert texts(memory.recall("u", "bees")) == ["I keep bees"]


def test_at_sets_the_clock_and_hides_no_later_memory(memory):
    memory.remember("u", [{"text": "I keep bees", "ttl_days": 180}], at="2025-06-01")
    assert texts(memory.recall("u", "bees", at="2024-01-01")) == ["I keep bees"]
    assert texts(memory.recall("u", "bees", at="2026-01-01")) == []


@pytest.mark.parametrize(
    ("note", "query"),
    [
        ("我养了一只猫叫豆豆。", "豆豆最近不爱吃饭，总是躲在床底下，要不要带去医院看看？"),
        ("My supplier is Quarnby", "Draft a long apology about the delayed spring invoice and send it to Quarnby"),
    ],
)
def test_one_name_in_a_long_query_is_enough(memory, note, query):
    memory.remember("u", [note, "我是一名护士。"])
    assert texts(memory.recall("u", query))[0] == note
