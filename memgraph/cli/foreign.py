"""Read other libraries' memories as items for `Memory.remember`."""

import re
import warnings
from collections.abc import Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from langchain_core.embeddings import FakeEmbeddings

from memgraph import UsageError
from memgraph.cli.jsonfile import JsonFile
from memgraph.cli.settings import is_absent
from memgraph.cli.times import DateOrder, read_time
from memgraph.storage.stores import connect

USER_LABEL = "{user}"
_ALL = 2**31 - 1
_TIMES = ("updated_at", "last_mentioned", "last_seen", "timestamp", "created_at", "at", "time", "date")


class Found(NamedTuple):
    user: str | None
    item: dict[str, Any]


def from_mem0(file: JsonFile, order: DateOrder | None) -> Iterator[Found]:
    """What `get_all` returns: {"results": [...]}, or the bare list of older versions."""
    pages = [value for value in file.values if isinstance(value, dict) and isinstance(value.get("results"), list)]
    present = sum(len(page["results"]) for page in pages)
    total = max((page["count"] for page in pages if isinstance(page.get("count"), int)), default=0)
    if total > present:
        raise UsageError(
            f"{file.name} holds {present:,} of {total:,} memories, so {total - present:,} are missing: "
            "save every page into the file, one after another."
        )
    for value in file.values:
        listed = value.get("results", [value]) if isinstance(value, dict) else value
        for entry in listed if isinstance(listed, list) else [listed]:
            if not isinstance(entry, dict) or not isinstance(entry.get("memory"), str):
                cause = 'this is not what mem0\'s get_all returns: each result has a "memory" text'
                raise file.error(entry if isinstance(entry, dict) else value, cause)
            try:
                item = _item("mem0", entry.get("id"), entry["memory"], entry, order)
                if last_day := entry.get("expiration_date"):
                    item["expires_at"] = read_time(last_day, order) + timedelta(1)
            except UsageError as error:
                raise file.error(entry, str(error)) from None
            yield Found(_user(entry), item)


def from_langmem(location: str, namespace: str | None) -> Iterator[Found]:
    """The items of exactly that namespace: those beneath it may be other people's."""
    if is_absent(location):
        raise UsageError(f"There is no store at {location}: name LangMem's SQLite file or postgresql:// URL.")
    labels = (namespace or "").strip("/").split("/")
    with connect(location, create=False) as store:
        spaces = store.list_namespaces(limit=_ALL)
        matching = [
            space
            for space in spaces
            if len(space) == len(labels) and all(a in (b, USER_LABEL) for a, b in zip(labels, space, strict=True))
        ]
        if not matching:
            known = ", ".join("/".join(space) for space in spaces[:10]) or "none"
            raise UsageError(f"Pass --namespace with one of that store's, as memories/{USER_LABEL}. It has: {known}.")
        for space in matching:
            user = space[labels.index(USER_LABEL)] if USER_LABEL in labels else None
            items = [item for item in store.search(space, limit=_ALL) if item.namespace == space]
            for stored in sorted(items, key=lambda item: (item.updated_at, item.key)):
                text = _prose(stored.value.get("content", stored.value))
                yield Found(user, _item("langmem", stored.key, text, {"updated_at": stored.updated_at}, None))


def from_faiss(folder: str, order: DateOrder | None, *, allow_pickle: bool) -> Iterator[Found]:
    path = Path(folder).expanduser()
    indexes = sorted(path.glob("*.faiss")) if path.is_dir() else [path]
    if len(indexes) != 1 or not indexes[0].is_file() or not indexes[0].with_suffix(".pkl").is_file():
        raise UsageError(
            f"{folder} is not a folder with one .faiss file and its .pkl, as FAISS.save_local writes. "
            "If it holds several, name the .faiss file."
        )
    if not allow_pickle:
        raise UsageError("That format is a pickle, which can run any code. If you trust it, pass --allow-pickle.")
    with warnings.catch_warnings(record=True):  # langchain-community announces its sunset on import
        try:
            from langchain_community.vectorstores import FAISS
        except ImportError:
            raise UsageError('This needs the "faiss-import" extra: pip install ".[faiss-import]"') from None
        try:
            # Its vectors are of an unknown embedder, so only the texts are taken, and nothing is embedded here.
            saved = FAISS.load_local(
                str(indexes[0].parent), FakeEmbeddings(size=1), indexes[0].stem, allow_dangerous_deserialization=True
            )
            documents: dict[str, Any] = {id: saved.docstore.search(id) for id in saved.index_to_docstore_id.values()}
        except Exception as error:
            raise UsageError(f"Cannot load {folder} ({type(error).__name__}): save it again.") from None
    for name, document in documents.items():
        metadata = document.metadata
        try:
            item = _item("faiss", name, document.page_content, metadata, order)
            item["count"] = _count(metadata.get("count"))
        except UsageError as error:
            raise UsageError(f"{folder}, document {name}: {error}.") from None
        if isinstance(importance := metadata.get("importance"), int) and importance in range(1, 11):
            item["importance"] = int(importance)
        yield Found(_user(metadata), item)


def _item(library: str, name: object, text: str, fields: Mapping[str, Any], order: DateOrder | None) -> dict[str, Any]:
    # The old id is the source, so that importing twice counts nothing twice.
    source = {"message_id": f"{library}-{name}" if name else None, "thread_id": library}
    said = next((fields[key] for key in _TIMES if fields.get(key)), None)
    return {"text": text, "source": source} | ({"at": read_time(said, order)} if said else {})


def _user(fields: Mapping[str, Any]) -> str | None:
    return None if fields.get("user_id") in (None, "") else str(fields["user_id"])


def _count(value: Any) -> int:
    whole = re.fullmatch(r"(\d{1,9})(\.0)?", "1" if value is None else str(value))
    if not whole:
        raise UsageError(f"its count {value!r} is not a whole number of mentions")
    return max(int(whole[1]), 1)


def _prose(content: Any) -> str:
    """LangMem holds a text, a model with one `content` field, or a schema's fields."""
    if isinstance(content, list):
        return ", ".join(map(_prose, content))
    if not isinstance(content, dict):
        return "" if content is None else str(content)
    if content.keys() == {"content"}:
        return _prose(content["content"])
    return "; ".join(f"{name}: {text}" for name, value in content.items() if (text := _prose(value)))
