"""Each provider's real client as the judge, and hosted embedders, against loopback servers."""

import json

import providers
import pytest
from langchain_google_genai import GoogleGenerativeAIEmbeddings
from langchain_openai import AzureOpenAIEmbeddings, OpenAIEmbeddings
from loopback import Loopback
from stores import WordEmbeddings
from writing import actions, finding, found, say, texts

from memgraph import Memory
from memgraph.storage.embedder_names import identity

BEES = json.dumps(found(finding("I keep bees")))
REFUSED_WAYS = {"OpenAI": 0, "Azure": 0, "Vllm": 0, "Anthropic": 0, "Gemini": 0, "Ollama": 0, "Bedrock": 1, "Qwen": 2}


@pytest.mark.parametrize(("name", "refused"), [*REFUSED_WAYS.items(), ("DeepSeek", 2)])
def test_the_judge_works_and_a_refused_way_is_not_tried_again(name, refused, store):
    with getattr(providers, name)() as server:
        server.answer = lambda request: BEES
        memory = Memory(server.model(), store=store, embeddings=None)
        first, second = memory.write("ana", "I keep bees"), memory.write("ben", "I keep bees")
    assert actions(first.decisions) == actions(second.decisions) == ["created"]
    assert first.calls <= 1 + refused
    assert (second.calls, second.tokens) == (1, 100)


def test_a_refused_way_does_not_use_up_the_retry(store):
    with providers.Qwen() as server:
        server.script += ["Bees!", BEES]
        assert actions(say(Memory(server.model(), store=store, embeddings=None), "I keep bees")) == ["created"]


@pytest.mark.parametrize("wrapper", ["retry", "fallbacks", "bind", "config"])
def test_a_wrapped_model_serves(wrapper, store, loopback):
    loopback.answer = lambda request: 401 if request["model"] == "down" else BEES
    model = {
        "retry": loopback.model().with_retry(),
        "fallbacks": loopback.model(model="down").with_fallbacks([loopback.model()]),
        "bind": loopback.model().bind(seed=7),
        "config": loopback.model().with_config(tags=["mine"]),
    }[wrapper]
    assert actions(say(Memory(model, store=store, embeddings=None), "I keep bees")) == ["created"]
    assert (loopback.requests[-1].get("seed") == 7) == (wrapper == "bind")


class TenAtATime(Loopback):
    def respond(self, path, request):
        if len(request["input"]) > 10:
            return providers.refusal("batch size is invalid, it should not be larger than 10")
        vectors = WordEmbeddings().embed_documents(request["input"])
        return providers.ok({"data": [{"index": i, "embedding": vector} for i, vector in enumerate(vectors)]})


def test_an_embedders_batch_limit_is_learned(store):
    with TenAtATime() as server:
        embeddings = OpenAIEmbeddings(base_url=server.url, api_key="k", check_embedding_ctx_length=False, max_retries=0)
        memory = Memory(store=store, embeddings=embeddings)
        memory.remember("ana", [f"Owns marble {number}" for number in range(45)])
    assert sum("embedding" in item for item in memory.export("ana")["items"].values()) == 45
    assert sum(len(request["input"]) > 10 for request in server.requests) == 1


def test_a_model_gets_the_prefixes_that_it_needs(store):
    class E5(WordEmbeddings):
        model, queries = "intfloat/e5-small-v2", []

        def embed_query(self, text):
            self.queries.append(text)
            return super().embed_query(text)

    memory = Memory(store=store, embeddings=E5())
    memory.remember("ana", ["Keeps bees"])
    memory.recall("ana", "bees?")
    assert (E5.queries[0], E5.queries[-1]) == ("passage: Keeps bees", "query: bees?")
    assert texts(memory) == ["Keeps bees"]


def test_two_vector_spaces_never_share_an_identity():
    azure = {"azure_endpoint": "http://127.0.0.1", "api_key": "k", "api_version": "2024-10-21"}
    gemini = {"model": "gemini-embedding-001", "api_key": "k"}
    embedders = [AzureOpenAIEmbeddings(azure_deployment=name, **azure) for name in ("small", "large")]
    embedders += [GoogleGenerativeAIEmbeddings(output_dimensionality=size, **gemini) for size in (256, 768)]
    assert len(set(map(identity, embedders))) == 4
