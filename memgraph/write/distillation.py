"""Give a record that has reached the count one stable statement."""

import logging
from collections.abc import Iterable

from memgraph import limits
from memgraph.errors import ModelError
from memgraph.language.terms import storable
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage import additions
from memgraph.storage.fold import Version
from memgraph.storage.view import View
from memgraph.write.work import Progress

logger = logging.getLogger("memgraph")
_WORDINGS = 12


def distil(session: Session, memory_ids: Iterable[str], progress: Progress) -> Steps[None]:
    """If that fails, the record keeps its first wording, and its next mention tries again."""
    view = yield from session.repository.view()
    current = {version.record.id: version for name in memory_ids if (version := view.current(name))}
    due = [v for v in current.values() if v.record.count >= session.policy.distill_at and not v.record.distilled]
    groups = [_wordings(view, version) for version in due]
    if not due:
        return
    try:
        written = iter((yield from session.setup.judge.distill([g for g in groups if len(g) > 1], progress.usage)))
    except ModelError as error:
        if session.policy.on_failure == "raise":
            raise
        logger.warning("Could not distil; the next mention tries again: %s", error)
        return
    texts = [storable(next(written)) if len(group) > 1 else group[0] for group in groups]
    texts = [text if len(text) <= limits.MEMORY_CHARS else g[0] for text, g in zip(texts, groups, strict=True)]
    embeddings = yield from session.embed([text for text, group in zip(texts, groups, strict=True) if text != group[0]])
    epoch = view.epoch if progress.epoch is None else progress.epoch
    items = (additions.distillate(v, text, embeddings.get(text), epoch) for v, text in zip(due, texts, strict=True))
    yield from session.repository.commit(dict(items))


def _wordings(view: View, version: Version) -> list[str]:
    said = dict.fromkeys(mention.text for mention in view.mentions(version.mentions).values())
    return list(said)[:_WORDINGS] or [version.record.text]
