"""Read a query: its terms, the dates and people it names, and whether it calls for a new search."""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import pairwise

from memgraph.judges.local import gate
from memgraph.judges.local.statement import names
from memgraph.storage.index import DAY
from memgraph.text.dates import find_dates
from memgraph.text.terms import is_chinese, is_han, normal, terms
from memgraph.text.words import table

QUERY_CHARS, _PLEASANTRY_CHARS = 2_000, 80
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
_ABOUT_SELF = re.compile(
    r"\b(?:what|where|who|when|which|how old)(?: \w+)?(?:'s| is| are| was| do| does| am) (?:my|i|our|we)\b"
    r"|我[^，。]{0,12}(?:什么|哪|谁|多少|多大|几)"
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
# Words that carry a conversation on without changing its subject.
_FOLLOW_UP = terms(
    """long take cost option step first second third last another other different better best worse easy
    hard simple simpler faster quick big small put use add list show write rewrite summarize summarise summary repeat
    clarify point part version answer reply question bullet table still actually really instead happen reason
    difference compare one two three few less enough done finish start sounds fair true wrong correct interesting
    简单 简短 短 长 更 换 种 举例 例子 第二 第三 步骤 方法 总结 意思 区别 其他 别的 写 改 列出"""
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
    names: frozenset[str]  # terms so particular that one alone is a match
    periods: list[tuple[float, float]]
    chinese: bool
    asks_when: bool
    about_past: bool
    about_memory: bool
    about_self: bool

    @property
    def hashes(self) -> list[int]:
        """The topic, for graph state."""
        return sorted(zlib.crc32(term.encode()) for term in self.topic - _FOLLOW_UP)


def read_query(text: str, now: datetime, context: str = "") -> Query:
    """`context` is what was said just before: it helps to rank, but names no topic."""
    if len(text) > QUERY_CHARS:
        text = f"{text[: QUERY_CHARS // 2]} {text[-QUERY_CHARS // 2 :]}"
    lowered = normal(text)
    dates = list(find_dates(lowered, now))
    undated = lowered
    for words in dates:
        undated = undated[: words.start] + " " * (words.end - words.start) + undated[words.end :]
    said = _CHATTER_ZH.sub(" ", undated)
    topic = frozenset(_whole_words(said) - _CHATTER)
    weights = dict.fromkeys(terms(context[-QUERY_CHARS // 4 :]) - _CHATTER, 0.25)
    weights |= dict.fromkeys(terms(text), 0.4) | dict.fromkeys(terms(said) - _CHATTER, 1.0)
    for term in filter(is_han, weights):
        # A whole word counts for more than a piece of one, and a word that keeps coming up for more again.
        whole = term in topic
        weights[term] *= (1.0 if whole else 0.75) if len(term) > 1 else (0.7 if whole else 0.25)
        weights[term] *= 1 + 0.35 * math.log(lowered.count(term) or 1)
    periods = [(_start(words.period.first), _start(words.period.last) + DAY) for words in dates]
    return Query(
        text=text,
        weights=weights,
        topic=topic,
        names=frozenset(_names(text, said) & weights.keys()),
        periods=periods,
        chinese=is_chinese(text),
        asks_when=bool(_ASKS_WHEN.search(lowered)),
        about_past=bool(_ABOUT_THE_PAST.search(lowered)),
        about_memory=bool(_ABOUT_MEMORY.search(lowered)),
        about_self=bool(_ABOUT_SELF.search(lowered)),
    )


def calls_for_search(query: Query, searched: Sequence[Sequence[int]]) -> bool:
    """Whether the user asks what they said before, or brings up something that no recent search covered."""
    if query.about_memory or query.about_past or query.periods or (query.about_self and query.hashes):
        return True
    if set().union(*searched).issuperset(query.hashes):
        return False
    return len(query.text) > _PLEASANTRY_CHARS or gate.read(query.text).odds["smalltalk"] < 0.95


def _names(text: str, said: str) -> set[str]:
    """Capitalised words, and words that the word table lacks. In Chinese those are left as lone characters."""
    words = table().split(said)
    lone = [word if len(word) == 1 and is_han(word) and terms(word) else "" for word in words]
    unknown = [word for word in words if word.isascii() and word.isalpha() and not table().knows(word)]
    return {*names(text), *terms(" ".join(unknown)), *(a + b for a, b in pairwise(lone) if a and b)}


def _whole_words(text: str) -> set[str]:
    """Its terms, without the Chinese characters and bigrams that are only part of a word or span two."""
    found = terms(text)
    if text.isascii():
        return found
    words = {word[i : i + 2] for word in table().split(text) for i in range(0, max(len(word) - 1, 1), 2)}
    return {term for term in found if not is_han(term) or term in words}


def _start(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()
