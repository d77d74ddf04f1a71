"""The default embedder."""

import numpy as np
from langchain_core.embeddings import Embeddings

from memgraph.judges.local.model import WINDOW, model

_MOST_WINDOWS = 3


class LocalEmbeddings(Embeddings):
    model = "memgraph-1"  # new weights for the trunk or the embedder need a new name
    chance = (0.04, 0.08)  # the mean and spread of unrelated text's cosines, in any language

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        ids = model.tokens(text).ids
        windows = [ids[start : start + WINDOW] for start in range(0, max(len(ids), 1), WINDOW)]
        windows = windows[:-1][: _MOST_WINDOWS - 1] + windows[-1:]
        weights = [len(window) + 1 for window in windows]
        return list(np.average([model.embed(window) for window in windows], axis=0, weights=weights).tolist())
