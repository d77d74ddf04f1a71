"""What an agent learned while working. It enters after `score_importance`, as the agent's own."""

from memgraph import limits
from memgraph.language.dates import moment
from memgraph.language.secrets import REMOVED, redact
from memgraph.language.terms import storable
from memgraph.records import Source
from memgraph.session import Session, Update
from memgraph.write.decisions import refuse
from memgraph.write.work import Candidate, Work

_EVIDENCE_CHARS = 500


def as_work(session: Session, lesson: str, message_id: str, evidence: str) -> Update:
    work, text = Work(), redact(storable(lesson.strip()))
    source = Source(message_id, moment(None), session.thread_id, redact(evidence)[:_EVIDENCE_CHARS], role="agent")
    if REMOVED in text or not 0 < len(text) <= limits.MEMORY_CHARS:
        refuse(work, source, text, f"a lesson is up to {limits.MEMORY_CHARS:,} characters, with no secret in it")
    else:
        kind, reason = session.policy.plain_kind, "a lesson that the agent noted"
        work.candidates.append(Candidate(text=text, kind=kind, importance=6, reason=reason, source=source))
    return work.update()
