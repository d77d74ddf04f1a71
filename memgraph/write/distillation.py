"""Give a record that has reached the count one stable statement."""

import logging
from collections.abc import Iterable

from memgraph import limits
from memgraph.errors import ModelError
from memgraph.records import digest
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage.fold import Version
from memgraph.storage.format import Distillate, Mention
from memgraph.storage.view import View

logger = logging.getLogger("memgraph")
_WORDINGS = 12


def distil(session: Session, memory_ids: Iterable[str], epoch: int) -> Steps[None]:
    """If that fails, the record keeps its first wording, and its next mention tries again."""
    view = yield from session.repository.view()
    with view.lock:
        current = {version.record.id: version for name in memory_ids if (version := view.current(name))}
        due = [v for v in current.values() if v.record.count >= session.policy.distill_at and not v.record.distilled]
        groups = [_wordings(view, version) for version in due]
    if not due:
        return
    try:
        varied = [group for group in groups if len(group) > 1]
        written = iter((yield from session.setup.judge.distill(varied)) if varied else ())
        texts = [next(written) if len(group) > 1 else group[0] for group in groups]
        texts = [text if len(text) <= limits.MEMORY_CHARS else g[0] for text, g in zip(texts, groups, strict=True)]
        reworded = [text for text, group in zip(texts, groups, strict=True) if text != group[0]]
        embeddings = dict(zip(reworded, (yield from session.embed(reworded)), strict=True))
    except ModelError as error:
        if session.policy.on_failure == "raise":
            raise
        logger.warning("Could not distil; the next mention tries again: %s", error)
        return
    yield from session.repository.commit(
        {
            f"d-{digest(version.mentions[0])}": Distillate(
                memory=version.record.id, basis=version.mentions, text=text, embedding=embeddings.get(text), epoch=epoch
            )
            for version, text in zip(due, texts, strict=True)
        }
    )


def _wordings(view: View, version: Version) -> list[str]:
    mentions = (view.items[key] for key in version.mentions)
    return list(dict.fromkeys(mention.text for mention in mentions if isinstance(mention, Mention)))[:_WORDINGS]
