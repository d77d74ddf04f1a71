"""The structure of a statement: who it is about, negation, numbers and words of change."""

import re
from typing import NamedTuple

from memgraph.judges.local.attributes import Attribute, attribute
from memgraph.judges.local.lexicon import OTHERS
from memgraph.text.terms import HAN, is_han, normal, stem, terms

_LEAD_IN = re.compile(
    r"^(?:[\s*•-]|(?:(?:oh|ok|okay|well|yes|yeah|actually|anyway|also|plus|btw|fyi|ps|by the way|and|but|so|since"
    r"|because|honestly|again|just so you know|for the record|for context|as you know|(?:just |quick )?(?:an? )?"
    r"(?:reminder|update|correction|heads up)(?=[:,])|in case you forgot"
    r"|(?:as|like) i (?:said|mentioned|told you)(?: before| earlier)?|speaking of [^,]{1,50}(?=,))(?![\w'-])"
    r"|对了|另外|还有|顺便说一?[下句]|补充一[下句]哈?|再说一[遍次]|再强调一[下次遍]|提醒一下|更正一下|其实|因为|而且|不过|但是"
    r"|(?:之前|我|跟你)*说过[了的]?(?=[，,]))"
    r"[\s,:，：]*)+",
    re.IGNORECASE,
)
_BY_LENGTH = sorted(OTHERS, key=len, reverse=True)
_PERSON = re.compile(
    rf"\b(?:{'|'.join(word for word in _BY_LENGTH if not is_han(word))})\b"
    rf"|(?=[{HAN}])(?:{'|'.join(filter(is_han, _BY_LENGTH))})"
)
_OPENING = re.compile(rf"(?:(?:my|our|the) (?:[\w-]+ )?|我们?家?的?[大小二老]?)?(?:{_PERSON.pattern})")
_FIRST_PERSON = re.compile(r"\b(?:i|im|my)\b|我")
_TASTE = re.compile(
    r"\b(?:like|love|enjoy|adore|prefer|fond|fan|keen|hate|dislike|stand|favou?rite)s?\b|喜欢|爱(?!人)|讨厌"
)
_COMPOUND = re.compile(r"\b(?:and|but|or)\b|[,;、]|(?<!^我)[和与跟及]|但|而且|还有")
_DEFINES = re.compile(r"^(?:my|our|the) [^,]{1,30} (?:is called|is on|is at)\b|我们?的[^，]{1,8}[是叫]|最喜欢|最爱")
_SOLE = re.compile(
    r"\b(?:only|always|prefer|default|main|favou?rite|called|named)\b|只(?<![一两三]只)|首选|默认|最|叫|姓"
)
_HAPPENED = re.compile(r"\b(?:\w{3,}ed|went|got|bought|took|made|met|won|ran|saw|had|spent|paid|did|ate|read)\b|了")
_NEGATION = re.compile(
    r"\b(?:not|no|never|none|nor|cannot|without|(?:do|does|did|ca|wo|is|are|was|have|has|ai|should)n'?t"
    r"|hates?|dislikes?|detest|loathe|despise|avoids?|(?:sick|tired) of|gone off)\b"
    r"|不(?![错少仅但管]|过(?![敏年节生]))|没|别(?![人的墅])(?<![特分区类级性告个]别)|无法|讨厌|反感|厌恶|禁止|勿"
)
_ENDING = re.compile(
    r"\b(?:sold|quit|stop(?:ped)?|g[ai]ven? (?:\w+ )?(?:up|away)|cancell?ed|dropped|left(?![ -]hand)|died|passed away"
    r"|broke up|split up|stepped down|called off|shut down|scrapped|divorced|got rid"
    r"|no longer|no more(?! than)|any ?more|used to|retired|closed|ended|outgr[eo]wn?|abandoned|ditched"
    r"|deleted|removed|revoked|lapsed?|expired|resigned|(?:paid|came|come|took me|taken me) off|moved out)\b"
    r"|卖[了掉]|戒(?!指)|辞[了职]|离职|退[了掉休]|取消|停[了掉用]|分手|离婚|去世|过世|关门|死了"
    r"|不再|送人|注销|放弃|退出|退租|辞掉|还清|还完|[到过]期了|卸载|删了|没[^，,。]{1,6}了|不[^，,。]{1,12}了"
)
_CHANGE = re.compile(
    r"\b(?:now|nowadays|these days|moved?|moving|switch(?:ed)?|changed?|instead|^actually|^sorry|a new"
    r"|replaced|upgraded|migrated"
    r"|promoted|became|from now on|turned|correction|(?:up|down) to|swapped|traded|transferred|raised)\b"
    r"|现在|改|换|搬|变|已经|升|转|涨|降|调|挪|更正|新的|跳槽|如今|最近|起[，,]|又开始|重新"
)
_CUE_WORDS = re.compile(
    r"\b(?:sold|quit|stop(?:ped)?|g[ai]ven?|cancell?ed|died|passed away|broke|rid|switch(?:ed)?|changed?|instead"
    r"|abandoned|ditched|deleted|removed|lapsed?|expired|finally|turns out"
    r"|nowadays|these days|yesterday|recently|(?:last|this) (?:week|month|year))\b"
    r"|上个?[周月]|昨天|最近|分手|去世|死了|[卖戒退停][了掉]|戒(?!指)|取消|不再|放弃|退出|注销|终于|[改换][成为了]|已经"
)
_ADDITION = re.compile(r"\b(?:also|too|another|as well|second|other|additional)\b|也|还(?!是)|又|另|第二")
_PAST = re.compile(
    r"\b(?:used to|was|were|ago|as a (?:kid|child)|grew up|once|back in)\b|以前|曾经|小时候|当年|原来|过(?!敏)"
)
_NUMBER_WORDS = {
    word: str(value)
    for value, group in enumerate(
        """two/twice three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
        seventeen eighteen nineteen twenty""".split(),  # noqa: SIM905
        2,
    )
    for word in group.split("/")
} | {"thirty": "30", "forty": "40", "fifty": "50", "sixty": "60"}
_MAGNITUDE = re.compile(r"(?<![\d.])(\d+)(k\b|万)")
_HALF_PAST = re.compile(r"(\d{1,2}|[一二两三四五六七八九十]{1,3})点半")
_HAN_UNITS = {"十": 10, "百": 100, "千": 1_000, "万": 10_000}
_NUMBER = re.compile(
    r"\d+(?:[.,:]\d+)*|[一二两三四五六七八九十百千万零]{2,}|[二两三四五六七八九十]|(?<![我咱们你他])俩|(?<=周)[一日天]|(?<=星期)[一日天]"
    rf"|\b(?:{'|'.join(_NUMBER_WORDS)}|(?:mon|tues|wednes|thurs|fri|satur|sun)(?=day)"
    r"|january|february|march|april|june|july|august|september|october|november|december)"
    r"(?=days?\b|\b)"
)
# Words that frame a statement without adding to it.
_FRAME = terms(
    """really truly absolutely definitely totally quite pretty always still actually honestly said say mention told
    remember note remind please thanks like love enjoy adore prefer fond fan big huge keen hate dislike stand never
    without dont cant doesnt get got sure keep user thing one anymore longer way btw own"""
)
_FRAME_ZH = re.compile(
    "特别|非常|真的|超级|比较|一直|平时|其实|喜欢|讨厌|热爱|现在|已经|以后|记得|记住|用户|[挺超最爱请再]"
)
_NAME = re.compile(r"(?<=[\w,] )(?!I\b)[A-Z][\w-]+")


class Statement(NamedTuple):
    text: str  # lower case, without its lead-in, and with one word for each kind of person
    about: frozenset[str]  # other people and pets; empty for the user alone
    subject: frozenset[str]  # those of them that it opens with
    first_person: bool
    pronoun: bool  # it opens with he, she or they
    taste: bool  # of liking or disliking, rather than having or doing
    has: bool
    defines: bool  # "my X is Y", which leaves room for one Y
    sole: bool  # "only", "default", "prefer": there is room for one
    naming: bool  # it says what someone is called
    compound: bool  # it may say several things
    happened: bool
    weekly: bool  # a weekday is often one of several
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
    text = without_lead_in(text)
    if text.isascii():
        return terms(text) - _FRAME
    found = terms(_FRAME_ZH.sub(" ", text)) - _FRAME
    return {term for term in found if len(term) == 1 or not is_han(term)}


def numbers(text: str) -> frozenset[str]:
    spelled_out = _MAGNITUDE.sub(lambda match: match[1] + ("000" if match[2] == "k" else "0000"), normal(text))
    spelled_out = _HALF_PAST.sub(lambda match: f" {_digits(match[1])}:30 ", spelled_out)
    return frozenset(map(_digits, _NUMBER.findall(spelled_out)))


def _digits(number: str) -> str:
    if not is_han(number) or number in "日天":
        return _NUMBER_WORDS.get(number, number).replace(",", "").removesuffix(":00")
    total = digit = unit = 0
    for character in number.replace("两", "二").replace("俩", "二"):
        if character in _HAN_UNITS:
            unit = _HAN_UNITS[character]
            total, digit = (total + digit) * unit if unit > total > 0 else total + (digit or 1) * unit, 0
        else:
            digit = 10 * digit + "零一二三四五六七八九".index(character)
    elided = unit > 10 and number[-2] in _HAN_UNITS  # 两千五 is 2,500
    return str(total + digit * (unit // 10 if elided and digit else 1))


def names(text: str) -> frozenset[str]:
    return frozenset(stem(name.lower()) for name in _NAME.findall(text))


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(normal(text)))


def parse(original: str) -> Statement:
    core = without_lead_in(original[:600])
    text, whole = _PERSON.sub(lambda word: OTHERS[word[0]], normal(core)), normal(original[:600])
    return Statement(
        text=text,
        about=frozenset(_PERSON.findall(text)),
        subject=frozenset(_PERSON.findall(opening[0])[:1] if (opening := _OPENING.match(text)) else ()),
        pronoun=bool(re.match(r"(?:he|she|they|his|her|their)\b|[他她]", text)),
        first_person=bool(_FIRST_PERSON.search(text)),
        taste=bool(_TASTE.search(text)),
        has=bool(re.search(r"\b(?:have|has|own|got|keep)\b|有|养", text)),
        compound=bool(_COMPOUND.search(text)),
        sole=bool(_SOLE.search(text)),
        naming=bool(re.search(r"\b(?:called|(?:re)?named?)\b|[叫姓名]", text)),
        defines=bool(_DEFINES.search(text)),
        happened=bool(_HAPPENED.search(text)),
        weekly=bool(re.search(r"days?\b|周|星期|礼拜", text)),
        negated=is_negated(text),
        ended=bool(_ENDING.search(text)),
        changed=bool(_CHANGE.search(whole)),
        added=bool(_ADDITION.search(whole)),
        past=bool(_PAST.search(text)),
        numbers=numbers(text),
        names=names(core),
        details=frozenset(details(_CUE_WORDS.sub(" ", text)) or details(text)),
        attribute=attribute(core),
    )
