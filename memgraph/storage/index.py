"""One user's search index: FAISS vectors, BM25 postings and a table of plain numbers, all by slot."""

import math
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memgraph.language.known import LANGUAGES, language_of
from memgraph.language.terms import terms
from memgraph.records import EPISODE, GIVEN, Record
from memgraph.storage.fold import Version, end_of
from memgraph.storage.format import Embedding

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Slots = NDArray[np.intp]

NEVER = math.inf
DAY = 86_400.0
_COLUMNS = {
    "used": np.bool_,
    "current": np.bool_,  # not superseded
    "held": np.bool_,
    "visible_from": np.float64,  # NEVER while held or superseded; later while inside a consolidated memory
    "expires": np.float64,
    "first_said": np.float64,
    "said": np.float64,
    "event": np.float64,
    "order": np.int64,
    "importance": np.float32,
    "count": np.float32,
    "length": np.float32,
    "pinned": np.bool_,
    "standing": np.bool_,
    "episode": np.bool_,
    "summary": np.bool_,
    "embedded": np.bool_,
    "language": np.int8,  # its place among the known languages
    "ends": np.float64,
    "lasting": np.bool_,
    "keyed": np.bool_,
    "given": np.bool_,
    "agreement": np.bool_,
    "doubts": np.bool_,  # it may replace another
    "message": np.int64,
    "dated": np.bool_,
    "asks": np.bool_,
    "thread": np.int32,
    "speaker": np.int32,
}
_ROW = np.dtype(list(_COLUMNS.items()))
# "I moved to Ghent" must answer "where do I live?" and "a café near me".
_ASKED_AS = {key: words for language in LANGUAGES for key, words in language.cues.asked_as.items()}
_LANGUAGE_NUMBERS = {language.code: number for number, language in enumerate(LANGUAGES)}
# A memory is also found by its cues and by what it replaced. Those terms are indexed apart, behind these marks.
CUE, REPLACED = "~", "<"
_K1, _B = 1.2, 0.5
_ZERO_CODE = 127
_ADDED_AT_ONCE = 256
_EPOCH_DAY = 719_163


def record_terms(record: Record) -> set[str]:
    """What a record is found by: its text, its key and the first few wordings that support it."""
    wordings = {record.text, *record.about, *[source.quote for source in record.sources[:5]]}
    if record.key:
        wordings |= {record.key, *(words for key, words in _ASKED_AS.items() if record.key.endswith(key))}
    return terms(" ".join(wordings))


def _side_terms(version: Version) -> set[str]:
    if not (version.record.cues or version.replaced):
        return set()
    cued = {CUE + term for term in terms(" ".join(version.record.cues))}
    return cued | {REPLACED + term for term in terms(version.replaced) - terms(version.record.text)}


def unpack(embedding: Embedding) -> Floats:
    return np.frombuffer(embedding.vector, "<f2").astype(np.float32)


def _byte_index(dimensions: int) -> Any:
    """A byte a dimension scans four times as fast as float16, and moves a cosine by about 0.002."""
    import faiss

    index = faiss.IndexScalarQuantizer(dimensions, faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT)
    index.train(np.array([[-1] * dimensions, [1] * dimensions], np.float32))  # the range of any unit vector
    return index


class Index:
    """Not thread-safe: its view holds the lock."""

    def __init__(self, model: str | None) -> None:
        self.model = model
        self.versions: list[Version | None] = []
        self.speakers: dict[str | None, int] = {None: 0}
        self.threads: dict[str | None, int] = {None: 0}
        self._columns: dict[str, NDArray[Any]] = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._postings: dict[str, array[int]] = {}
        self._vectors: Any = None
        self._removed = 0

    def __len__(self) -> int:
        return len(self.versions) - self._removed

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: len(self.versions)]

    @property
    def dimensions(self) -> int:
        return 0 if self._vectors is None else int(self._vectors.d)

    def at(self, slot: int | np.integer[Any]) -> Version:
        version = self.versions[slot]
        assert version is not None
        return version

    def surfaced(self, now: float) -> Mask:
        """Neither held, superseded, nor inside a consolidated memory."""
        return np.asarray((self["visible_from"] <= now) & self["used"])

    def visible(self, now: float) -> Mask:
        """Surfaced, and neither expired nor ended."""
        return np.asarray(self.surfaced(now) & (self["expires"] > now) & (self["ends"] > now))

    def add(self, versions: Sequence[Version]) -> None:
        start = len(self.versions)
        codes = self._add_vectors(versions)
        rows = []
        postings = self._postings
        for slot, (version, code) in enumerate(zip(versions, codes, strict=True), start):
            version.slot = slot
            found = record_terms(version.record)
            for term in found | _side_terms(version):
                if term in postings:
                    postings[term].append(slot)
                else:
                    postings[term] = array("i", (slot,))
            rows.append(self._row(version, len(found), code is not None))
        self.versions += versions
        table, end = np.array(rows, _ROW), len(self.versions)
        for name, column in self._columns.items():
            if end > len(column):
                column = self._columns[name] = np.resize(column, end + end // 4)
            column[start:end] = table[name]

    def remove(self, versions: Sequence[Version]) -> None:
        """Drop the versions with their words and vectors."""
        slots = [version.slot for version in versions]
        self["used"][slots] = False
        for term in {term for version in versions for term in record_terms(version.record) | _side_terms(version)}:
            if kept := self.holding(term).astype(np.int32).tobytes():
                self._postings[term] = array("i", kept)
            else:
                self._postings.pop(term, None)
        for slot in slots:
            self.versions[slot] = None
        if self._vectors is not None:
            self._codes()[slots] = _ZERO_CODE
        self._removed += len(slots)

    def compacted(self) -> "Index":
        """This index, or a rebuilt one once most slots are empty."""
        if self._removed <= max(len(self), 64) and (len(self) or not self._removed):
            return self
        fresh = Index(self.model)
        fresh.add([version for version in self.versions if version])
        fresh["visible_from"][:] = self["visible_from"][self["used"]]
        return fresh

    def holding(self, term: str) -> Slots:
        slots = np.array(self._postings.get(term, ()), np.intp)
        return np.compress(self["used"][slots], slots)

    def knows(self, term: str) -> bool:
        return term in self._postings

    def rarity(self, term: str) -> float:
        holders = len(self._postings.get(term, ()))
        return math.log(1 + (len(self) - holders + 0.5) / (holders + 0.5))

    def overlap(self, weights: Iterable[tuple[str, float]]) -> Floats:
        """For each slot, the summed weight of the terms that it holds."""
        total = np.zeros(len(self.versions), np.float32)
        for term, weight in weights:
            if term in self._postings:
                np.add.at(total, np.frombuffer(self._postings[term], np.int32), np.float32(weight))
        return total

    def bm25(self, weights: dict[str, float]) -> Floats:
        """BM25 over weights that include rarity. A term counts once: memories are too short to repeat one."""
        length = self["length"]
        overlap = self.overlap(weights.items())
        scale = _K1 * _B / max(float(length.mean()), 1.0)
        return np.asarray(overlap * (_K1 + 1) / (length * scale + (1 + _K1 * (1 - _B))))

    def nearest(self, vector: Floats | None, among: Mask, count: int) -> tuple[Slots, Floats] | None:
        """The closest slots with their cosines, best first; None if there is nothing to compare."""
        if vector is None or self._vectors is None or len(vector) != self._vectors.d:
            return None
        wanted = min(count + len(among) - int(np.count_nonzero(among)), len(among))
        [cosines], [slots] = self._search(vector.astype(np.float32)[None], wanted)
        kept = among[slots] & self["embedded"][slots] & (slots >= 0)
        return slots[kept][:count], cosines[kept][:count]

    def cosines(self, vector: Floats, slots: Slots) -> Floats:
        return np.asarray(self._vectors.reconstruct_batch(slots) @ vector)

    def vector(self, version: Version) -> Floats | None:
        return unpack(version.embedding) if version.embedding and self["embedded"][version.slot] else None

    def _search(self, query: Floats, count: int) -> tuple[Floats, Slots]:
        """On this thread alone: one query gains nothing from more, and would wait for them on busy cores."""
        import faiss

        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            cosines, slots = self._vectors.search(query, count)
        finally:
            faiss.omp_set_num_threads(threads)
        return cosines, slots

    def _codes(self) -> NDArray[np.uint8]:
        import faiss

        codes = self._vectors.codes
        return np.asarray(faiss.rev_swig_ptr(codes.data(), codes.size())).reshape(-1, self._vectors.code_size)

    def _add_vectors(self, versions: Sequence[Version]) -> list[bytes | None]:
        """Add a row for each version; another embedder's vector never enters."""
        codes = [v.embedding.vector if v.embedding and v.embedding.model == self.model else None for v in versions]
        missing = 0
        if self._vectors is None:
            sample = next((code for code in codes if code and len(code) % 2 == 0), None)
            if sample is None:
                return [None] * len(codes)
            self._vectors = _byte_index(len(sample) // 2)
            missing = len(self.versions)
        zero = bytes(2 * self._vectors.d)
        codes = [code if code and len(code) == len(zero) else None for code in codes]
        rows = [zero] * missing + [code or zero for code in codes]
        for start in range(0, len(rows), _ADDED_AT_ONCE):
            halves = np.frombuffer(b"".join(rows[start : start + _ADDED_AT_ONCE]), "<f2")
            self._vectors.add(halves.reshape(-1, self._vectors.d))
        return codes

    def _row(self, version: Version, length: int, embedded: bool) -> tuple[object, ...]:
        record = version.record
        source = record.sources[-1]
        said = source.at.timestamp()
        return (
            True,
            record.status != "superseded",
            record.status == "held",
            -NEVER if record.status == "live" else NEVER,
            record.expires_at.timestamp() if record.expires_at else NEVER,
            said if record.count == 1 else record.sources[0].at.timestamp(),
            said,
            (record.event_date.toordinal() - _EPOCH_DAY + 0.5) * DAY if record.event_date else said,
            version.order,
            record.importance,
            record.count,
            length,
            record.pinned,
            record.standing,
            record.kind == EPISODE,
            bool(record.parts),
            embedded,
            _LANGUAGE_NUMBERS[language_of(record.text).code],
            end_of(record.until).timestamp() if record.until else NEVER,
            record.lasting,
            record.key is not None,
            not source.quote and (source.message_id.startswith(GIVEN) or record.kind != EPISODE),
            record.kind == "agreement",
            bool(record.may_replace),
            hash(source.message_id),
            record.event_date is not None,
            "?" in record.text or "？" in record.text,
            self.threads.setdefault(source.thread_id, len(self.threads)),
            self.speakers.setdefault(source.speaker, len(self.speakers)),
        )


def best(scores: Floats, among: Mask, count: int) -> Slots:
    """The slots of the highest scores, best first."""
    slots = np.flatnonzero(among)
    if len(slots) > count:
        slots = slots[np.argpartition(-scores[slots], count)[:count]]
    return slots[np.argsort(-scores[slots], kind="stable")]
