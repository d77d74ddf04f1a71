"""Time mem0's search. speed.py runs this with the Python of an environment that has mem0ai and faiss-cpu."""

import json
import os
import sys
import tempfile
import uuid

import synthetic


class Instant:
    def embed(self, text, *_):
        return synthetic.vector(text)

    def embed_batch(self, texts, *_):
        return [synthetic.vector(text) for text in texts]


def main(size):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder, OPENAI_API_KEY="unused")
        from mem0 import Memory

        found = {}
        for provider in ("qdrant", "faiss"):
            store = {"path": f"{folder}/{provider}", "embedding_model_dims": synthetic.DIMENSIONS}
            memory = Memory.from_config({"vector_store": {"provider": provider, "config": store}})
            memory.embedding_model = Instant()
            # One insert, with the payload that add(infer=False) writes: adding one by one takes hours on FAISS.
            texts = synthetic.texts(size)
            memory.add(texts[0], user_id="user", infer=False)
            listed = memory.vector_store.list(filters={"user_id": "user"})
            payload = listed[0][0].payload
            payloads = [payload | {"data": text, "text_lemmatized": text} for text in texts[1:]]
            ids = [str(uuid.uuid4()) for _ in payloads]
            memory.vector_store.insert(vectors=Instant().embed_batch(texts[1:]), payloads=payloads, ids=ids)

            def search(query, memory=memory):
                assert memory.search(query, filters={"user_id": "user"})["results"]

            found[provider] = synthetic.steady_ms(
                search, synthetic.queries(30) if provider == "qdrant" else synthetic.queries() * 9
            )
        print(json.dumps(found))


if __name__ == "__main__":
    main(int(sys.argv[1]))
