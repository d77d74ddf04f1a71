"""The structure of a statement: who it is about, negation, numbers and words of change."""

import re
from typing import NamedTuple

from memgraph.judges.local.attributes import Attribute, attribute
from memgraph.judges.local.lexicon import OTHERS
from memgraph.text.terms import HAN, is_han, normal, stem, terms

_LEAD_IN = re.compile(
    r"^(?:[\s*•-]|(?:(?:oh|ok|okay|well|yes|yeah|actually|anyway|also|plus|btw|fyi|ps|by the way|and|but|so|since"
    r"|because|honestly|again|just so you know|for the record|for context|as you know|(?:just |quick )?(?:an? )?"
    r"(?:reminder|update|correction|heads up)(?=[:,])|(?:as|like) i (?:said|mentioned|told you)(?: before| earlier)?"
    r"|speaking of [^,]{1,50}(?=,))(?![\w'-])"
    r"|对了|另外|还有|顺便说一[下句]|再说一[遍次]|再强调一[下次遍]|提醒一下|更正一下|其实|因为|而且|不过|但是|(?:之前|我|跟你)*说过了?(?=[，,]))"
    r"[\s,:，：]*)+",
    re.IGNORECASE,
)
_PERSON = re.compile(
    "|".join(rf"\b{word}\b" if word.isascii() else word for word in sorted(OTHERS, key=len, reverse=True))
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|none|nor|cannot|without|(?:do|does|did|ca|wo|is|are|was|have|has|ai|should)n'?t"
    r"|hates?|dislikes?|detest|loathe|despise|avoids?|(?:sick|tired) of|gone off)\b"
    r"|不(?![错少过仅但管])|没|别(?![人的墅])(?<![特分区类级性告个]别)|无法|讨厌|反感|厌恶|禁止|勿"
)
_ENDING = re.compile(
    r"\b(?:sold|quit|stop(?:ped)?|g[ai]ven? (?:\w+ )?(?:up|away)|cancell?ed|dropped|left(?![ -]hand)|died|passed away"
    r"|broke up|split up|divorced|got rid|no longer|any ?more|used to|retired|closed|ended|outgr[eo]wn?)\b"
    r"|卖[了掉]|戒[了掉]|辞[了职]|离职|退[了掉休]|取消|停[了掉用]|分手|离婚|去世|不再|送人|注销|放弃|不[^，,。]{1,12}了"
)
_CHANGE = re.compile(
    r"\b(?:now|nowadays|these days|moved?|moving|switch(?:ed)?|changed?|instead|new|actually|replaced|upgraded"
    r"|promoted|became|from now on|turned|correction|(?:up|down) to|swapped|traded|transferred|raised)\b"
    r"|现在|改|换|搬|变|已经|升|转|涨|降|调|挪|更正|新的|跳槽|如今|最近|起[，,]"
)
_ADDITION = re.compile(r"\b(?:also|too|another|as well|second|other|additional)\b|也|还(?!是)|又|另|第二")
_PAST = re.compile(
    r"\b(?:used to|was|were|ago|as a (?:kid|child)|grew up|once|back in)\b|以前|曾经|小时候|当年|原来|过(?!敏)"
)
_NUMBER_WORDS = {
    word: str(value)
    for value, group in enumerate(
        """two/twice/second/二/两 three/third/三 four/fourth/四 five/fifth/五 six/六 seven/七 eight/八 nine/九 ten/十
        eleven/十一 twelve/十二 thirteen/十三 fourteen/十四 fifteen/十五""".split(),  # noqa: SIM905
        2,
    )
    for word in group.split("/")
} | {"twenty": "20", "thirty": "30", "forty": "40", "fifty": "50", "二十": "20", "三十": "30", "四十": "40"}
_NUMBER = re.compile(
    r"\d+(?:[.,:]\d+)*|[一二两三四五六七八九十百千万零]{2,}|[二两三四五六七八九十]|(?<=周)[一日天]|(?<=星期)[一日天]"
    rf"|\b(?:{'|'.join(word for word in _NUMBER_WORDS if word.isascii())}|(?:mon|tues|wednes|thurs|fri|satur|sun)(?=day))"
    r"(?=days?\b|\b)"
)
# Words that frame a statement without adding to it.
_FRAME = terms(
    """really truly absolutely definitely totally quite pretty always still actually honestly said say mention told
    remember note remind please thanks like love enjoy adore prefer fond fan big huge keen hate dislike stand never
    dont cant doesnt get got want need make sure keep use user thing one anymore longer way btw"""
)
_FRAME_ZH = re.compile(
    "特别|非常|真的|超级|比较|一直|平时|其实|喜欢|讨厌|热爱|现在|已经|以后|记得|记住|用户|[挺超最爱请再]"
)
_NAME = re.compile(r"(?<=[\w,] )(?!I\b)[A-Z][\w-]+")


class Statement(NamedTuple):
    text: str  # lower case, without its lead-in
    about: frozenset[str]  # other people and pets; empty for the user alone
    negated: bool
    ended: bool
    changed: bool
    added: bool
    past: bool
    numbers: frozenset[str]
    names: frozenset[str]
    details: frozenset[str]
    attribute: Attribute | None


def without_lead_in(text: str) -> str:
    return _LEAD_IN.sub("", text) or text


def details(text: str) -> set[str]:
    """The words, or Chinese characters, that carry content."""
    found = terms(_FRAME_ZH.sub(" ", without_lead_in(text))) - _FRAME
    return {term for term in found if len(term) == 1 or not is_han(term)}


def numbers(text: str) -> frozenset[str]:
    found = _NUMBER.findall(normal(text))
    return frozenset(_NUMBER_WORDS.get(n, n).replace(",", "").removesuffix(":00") for n in found)


def names(text: str) -> frozenset[str]:
    return frozenset(stem(name.lower()) for name in _NAME.findall(text))


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(normal(text)))


def parse(original: str) -> Statement:
    core = without_lead_in(original[:600])
    text, whole = normal(core), normal(original[:600])
    return Statement(
        text=text,
        about=frozenset(OTHERS[word] for word in _PERSON.findall(text)),
        negated=is_negated(text),
        ended=bool(_ENDING.search(text)),
        changed=bool(_CHANGE.search(whole)),
        added=bool(_ADDITION.search(whole)),
        past=bool(_PAST.search(text)),
        numbers=numbers(text),
        names=names(core),
        details=frozenset(details(core)),
        attribute=attribute(core),
    )


def tokens(statement: Statement) -> list[str]:
    return re.findall(rf"[{HAN}]|[^\W_{HAN}]+", statement.text.replace("'", ""))
