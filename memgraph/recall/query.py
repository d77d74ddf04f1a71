"""Read a query: its terms, the dates and people it names, and whether it calls for a new search."""

import re
import zlib
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from memgraph.storage.index import DAY
from memgraph.text.dates import find_dates
from memgraph.text.terms import is_chinese, is_han, normal, terms

QUERY_CHARS = 2_000
_ABOUT_THE_PAST = re.compile(
    r"\b(?:before|previous(?:ly)?|used? to|former(?:ly)?|earlier|originally|initially|old|at first|in the past"
    r"|back then|history)\b(?<!how old)|以前|之前|原来|原先|曾经|过去|从前|最初|上一[个份家任]|旧"
)
_ASKS_WHEN = re.compile(
    r"\bwhen (?:did|was|is|were|will|does|do)\b|\bhow long\b|\bwhat (?:date|day|year)\b|什么时候|哪[天年]|多久|几[月号]"
)
_ABOUT_MEMORY = re.compile(
    r"\b(?:remember|recall|remind me|did i|have i|i (?:told|said|mentioned)|we (?:discussed|agreed|talked|said)"
    r"|about me|last time)\b|记得|说过|提过|告诉过|上次|了解我|关于我"
)
# Words of asking and chatting: they name no topic.
_CHATTER = terms(
    """ok okay yes yeah yep nope sure thanks thank thx please hi hello hey bye great good nice cool fine perfect
    awesome right alright go continue carry proceed next tell say said told mention explain elaborate detail
    expand see sense make understand got get sound look interesting really lot little bit ahead keep going try
    help helpful know think want need like well wow hmm haha lol oh ah shorter longer brief example else anything
    something thing mean exactly indeed agree sorry wait maybe remember recall remind give suggest recommend
    suggestion recommendation tip advice idea wonder ever many kind type way one let lets dont cant whats"""
)
_CHATTER_ZH = re.compile(
    "好的|谢谢|多谢|感谢|继续|接着|然后|明白|知道|了解|收到|可以|没问题|不错|详细|具体|展开|一点|一些|解释|告诉|记得|说过|提过|请问"
    "|帮我|推荐|建议|你好|再见|原来如此|有道理|还有|平时|一般|现在|来着|[嗯哈好对行再说讲请太棒]"
)


@dataclass(frozen=True)
class Query:
    text: str
    weights: dict[str, float]
    topic: frozenset[str]  # the terms that say what it is about
    periods: list[tuple[float, float]]
    chinese: bool
    asks_when: bool
    about_past: bool
    about_memory: bool

    @property
    def hashes(self) -> list[int]:
        return sorted(zlib.crc32(term.encode()) for term in self.topic)


def read_query(text: str, now: datetime, context: str = "") -> Query:
    """`context` is what was said just before: it helps to rank, but names no topic."""
    if len(text) > QUERY_CHARS:
        text = f"{text[: QUERY_CHARS // 2]} {text[-QUERY_CHARS // 2 :]}"
    lowered = normal(text)
    dates = list(find_dates(lowered, now))
    undated = lowered
    for words in dates:
        undated = undated[: words.start] + " " * (words.end - words.start) + undated[words.end :]
    topic = frozenset(terms(_CHATTER_ZH.sub(" ", undated)) - _CHATTER)
    weights = dict.fromkeys(terms(context[-QUERY_CHARS // 4 :]) - _CHATTER, 0.25)
    weights |= dict.fromkeys(terms(text), 0.4) | dict.fromkeys(topic, 1.0)
    for term in weights:
        if is_han(term) and len(term) == 1:
            weights[term] *= 0.7
    periods = [(_start(words.period.first), _start(words.period.last) + DAY) for words in dates]
    return Query(
        text=text,
        weights=weights,
        topic=topic,
        periods=periods,
        chinese=is_chinese(text),
        asks_when=bool(_ASKS_WHEN.search(lowered)),
        about_past=bool(_ABOUT_THE_PAST.search(lowered)),
        about_memory=bool(_ABOUT_MEMORY.search(lowered)),
    )


def _start(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()
