"""Why memgraph keeps its own postings: SQLite FTS5 and tantivy on the same 10,000 memories. Medians, in ms."""

import sqlite3

import synthetic
import tantivy
from langgraph.store.memory import InMemoryStore
from synthetic import median_ms

from memgraph import Memory, Policy

TEXTS, MORE, QUERIES = synthetic.texts(10_000), synthetic.texts(50, seed=3), synthetic.queries()


def keywords(query):
    return query.rstrip("?").split()[2:]


def fts5():
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize=porter)")
    database.executemany("INSERT INTO notes VALUES (?)", [(text,) for text in TEXTS])
    select = "SELECT rowid, rank FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 60"
    return (
        lambda query: database.execute(select, [" OR ".join(keywords(query))]).fetchall(),
        lambda text: database.execute("INSERT INTO notes VALUES (?)", [text]),
    )


def tantivy_index():
    index = tantivy.Index(tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem").build())
    writer = index.writer(15_000_000, 1)

    def add(*texts):
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        index.reload()

    add(*TEXTS)
    return lambda query: index.searcher().search(index.parse_query(" ".join(keywords(query)), ["text"]), 60), add


def whole_calls():
    memory = Memory(store=InMemoryStore(), embeddings=None, policy=Policy(max_memories=None))
    memory.remember("user", TEXTS)
    return lambda query: memory.recall("user", query), lambda text: memory.remember("user", [text])


if __name__ == "__main__":
    engines = {"FTS5 alone": fts5, "tantivy alone": tantivy_index, "memgraph's whole recall and remember": whole_calls}
    for name, build in engines.items():
        search, add = build()
        print(f"{name}: search {median_ms(search, QUERIES):.2f}, add one {median_ms(add, MORE):.2f}")
