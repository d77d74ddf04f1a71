"""From a name to an embedder, and from an embedder to the name of its vector space."""

import functools
import os
import re
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from langchain_core.embeddings import Embeddings

from memgraph.errors import UsageError
from memgraph.records import digest

if TYPE_CHECKING:
    from fastembed import TextEmbedding

# The default embedder of format 1. Its vectors are replaced as their users come back.
FORMAT_1_DEFAULT = "fastembed:Xenova/all-MiniLM-L6-v2+words-1"
_NAMES = ("model", "model_name", "model_id", "dimensions", "size")
# These change the vectors and not the model's name.
_OPTIONS = ("azure_endpoint", "output_dimensionality", "task_type", "model_kwargs", "encode_kwargs")
_SEARCH = "Represent this sentence for searching relevant passages: "
# What a model's card says to put before a query, and before a document.
_PREFIXES = {
    r"(?<![a-z])e5-(?!.*instruct)": ("query: ", "passage: "),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
    r"arctic-embed(?:2|-.-v2)": ("query: ", ""),
    r"arctic-embed|mxbai-embed|bge-\w+-en": (_SEARCH, ""),
    r"embeddinggemma": ("task: search result | query: ", "title: none | text: "),
}
_loading = threading.Lock()


class FastEmbeddings(Embeddings):
    """A fastembed model, downloaded and loaded on first use."""

    def __init__(self, model: str) -> None:
        self.model = model

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        # One at a time: a quantised model's vectors vary with their batch, and padding wastes time.
        with _loading:
            loaded = _load(self.model)
        return [vector.tolist() for vector in loaded.embed(texts, batch_size=1)]

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


@functools.cache
def _load(model: str) -> "TextEmbedding":
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from fastembed import TextEmbedding

    if all(known["model"].lower() != model.lower() for known in TextEmbedding.list_supported_models()):
        raise UsageError(
            f"Unknown embedder {model!r}: name a fastembed model, or 'provider:model' such as "
            "'openai:text-embedding-3-small'."
        )
    # fastembed's own default is the temp folder, which a reboot empties.
    cache = os.environ.get("FASTEMBED_CACHE_PATH") or str(Path.home() / ".cache" / "memgraph")
    return TextEmbedding(model, cache_dir=cache, threads=1)


def resolve(embeddings: str | Embeddings) -> Embeddings:
    if isinstance(embeddings, Embeddings):
        return embeddings
    if not isinstance(embeddings, str):
        raise UsageError("embeddings must be a name, a LangChain Embeddings, or None for keywords only.")
    if ":" not in embeddings:
        return FastEmbeddings(embeddings)
    from langchain.embeddings import init_embeddings

    try:
        return init_embeddings(embeddings)
    except Exception as error:
        raise UsageError(f"Cannot set up the embedder {embeddings!r}: {error}") from error


def _plain_name(embeddings: Embeddings) -> str:
    named = [getattr(embeddings, trait, None) for trait in _NAMES]
    owner = "fastembed" if isinstance(embeddings, FastEmbeddings) else type(embeddings).__name__
    return ":".join([owner, *(str(name) for name in named if isinstance(name, str | int))])


def prefixes(embeddings: Embeddings) -> tuple[str, str]:
    if getattr(embeddings, "query_instruction", None) or getattr(embeddings, "query_encode_kwargs", None):
        return "", ""  # it adds its own
    name = _plain_name(embeddings).lower()
    return next((pair for pattern, pair in _PREFIXES.items() if re.search(pattern, name)), ("", ""))


def identity(embeddings: Embeddings) -> str:
    """Vectors are compared only with others of the same identity."""
    options = {name: value for name in _OPTIONS if (value := getattr(embeddings, name, None))}
    if "azure_endpoint" in options:  # without `model=`, every deployment calls itself text-embedding-ada-002
        options["deployment"] = getattr(embeddings, "deployment", None)
    if document_prefix := prefixes(embeddings)[1]:
        options["prefix"] = document_prefix
    return _plain_name(embeddings) + (f"#{digest(options)[:8]}" if options else "")


def is_renamed(stored: str, current: str) -> bool:
    """Whether a vector is from an embedder that format 1 named otherwise, and that nothing can use now."""
    return stored == FORMAT_1_DEFAULT or ("#" in current and stored == current.partition("#")[0])
