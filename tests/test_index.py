import faiss
import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from memgraph import Memory
from memgraph.storage.index import _ZERO_CODE, _byte_index


@pytest.mark.parametrize("dimensions", [3, 64, 448, 3072])
def test_a_byte_a_dimension_keeps_every_cosine_close(dimensions):
    vectors = np.random.default_rng(0).normal(size=(200, dimensions)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    index = _byte_index(dimensions)
    index.add(vectors)
    cosines, slots = index.search(vectors[:10], len(vectors))
    assert np.abs(cosines - np.take_along_axis(vectors[:10] @ vectors.T, slots, axis=1)).max() < 0.015


def test_a_wiped_row_is_the_zero_vector():
    assert np.abs(_byte_index(8).sa_decode(np.full((1, 8), _ZERO_CODE, np.uint8))).max() < 1e-6


def test_recall_leaves_the_applications_faiss_threads_as_they_were(store):
    memory, before = Memory(store=store, embeddings=DeterministicFakeEmbedding(size=64)), faiss.omp_get_max_threads()
    memory.remember("u", ["Grows chillies"])
    faiss.omp_set_num_threads(3)
    try:
        assert memory.recall("u", "chillies").memories
        assert faiss.omp_get_max_threads() == 3
    finally:
        faiss.omp_set_num_threads(before)
