"""Explicit requests to remember or to forget. They hold whichever judge is in use."""

import re

_LEAD = (
    r"^\W*(?:(?:oh|ok|okay|and|also|but|so|now|hey|actually|btw|by the way|please|pls|just|kindly|one more thing"
    r"|(?:can|could|would|will) you|i(?: want| need|'d like) you to|you (?:can|should|must))\b\W*)*"
)
_LEAD_ZH = r"^\W*(?:(?:对了|另外|还有|算了|请|麻烦|你|您|帮我|给我|替我|一定|务必|千万|要|先|能不能|可以)\W*)*"

_REMEMBER = re.compile(
    rf"{_LEAD}(?:(?:always )?remember|memori[sz]e|(?:keep|bear) in mind|(?:don'?t|do not|never) forget"
    r"|(?:make|take) a note(?: of)?|note(?= that| this| down|:)(?: down)?|for (?:future reference|the record))"
    r"(?! (?:when|how|what|where|who|why|if|whether|me)\b)\b(?: (?:that|this)\b(?=\W+\w))?[\s,:;-]*"
    rf"|{_LEAD_ZH}(?:[记記]住|牢[记記]|[记記]一下|[记記]下来?|[记記]着|[记記]好|[别別]忘[了记]|不要忘[了记])(?!了|没|吗)"
    r"(?:啊|哦|一件事|这个|这件事)?[\s，,：:]*",
    re.IGNORECASE,
)
_REMEMBER_AFTER = re.compile(
    r"[\s,;.-]+(?:so |please )*(?:remember|don'?t forget) (?:that|this|it)(?: please)?\W*$"
    r"|[，,。]\s*(?:请|你|帮我|要)*(?:记住|记一下|记下来?|别忘了)[了啊哦吧]?\W*$",
    re.IGNORECASE,
)
_POLITE = re.compile(r"(?:can|could|would|will) you|能不能|可以|帮我", re.IGNORECASE)

_SAID = r"(?:what(?:ever)?|everything|anything|all|the (?:thing|bit|part|stuff))(?: that)? (?:i|you)(?:'ve| have)? (?:just )?(?:said|told you|mentioned|wrote|shared|know|remember|stored|saved)(?: (?:earlier|before|just now))?"  # noqa: E501
_FROM_MEMORY = r" from (?:your |my )?(?:memory|memories|records|notes)"
_FORGET = re.compile(
    rf"{_LEAD}(?:(?:forget|stop remembering|(?:don'?t|do not) remember(?= that| what| my))\b(?! to\b)"
    rf"|(?:delete|erase|remove|wipe|clear|drop)(?= {_SAID}| (?:the|that|your) memor(?:y|ies) (?:of|about|that)|.*{_FROM_MEMORY}))"  # noqa: E501
    rf"(?P<said> {_SAID}| (?:that )?i (?:ever |just )?(?:said|told you|mentioned)| (?:the|that|your) memor(?:y|ies))?"  # noqa: E501
    rf"(?: (?:all )?(?:about|regarding|of|on|that)\b(?=\s+\w))?(?P<topic>.*?)(?:{_FROM_MEMORY})?(?:[,;].*| please)?\W*$",  # noqa: E501
    re.IGNORECASE,
)
_SAID_ZH = r"我?(?:之前|以前|刚才|刚刚|刚|上次|前面)?(?:[跟和对]你)?(?:说|說|讲|提到?|告诉你)过?的?"
_DELETE_ZH = r"(?:删掉|删除|删了|清除|清掉|抹掉)"
_FORGET_ZH = [
    re.compile(
        rf"{_LEAD_ZH}(?:忘掉|忘[了记記](?={_SAID_ZH}|关于|我)|{_DELETE_ZH}(?={_SAID_ZH}|.*记忆))"
        rf"(?P<said>{_SAID_ZH})?(?P<topic>[^，,]*)"
    ),
    re.compile(
        rf"{_LEAD_ZH}(?=把|关于|.*(?:忘掉|忘了吧|记忆))把?(?P<said>{_SAID_ZH})?(?P<topic>[^，,]*?)[，,]?(?:请|你|就|都|给|全部)*"
        rf"(?:忘掉|忘了吧|(?(said)(?:忘了|{_DELETE_ZH})|(?:(?<=记忆)|(?<=记忆里)|(?<=记忆中)){_DELETE_ZH}))[了吧]*\W*$"
    ),
]
_TOPIC_FILLER_ZH = re.compile(
    r"^(?:关于|有关)|从记忆[里中]|(?:的|这件|那件|这个|那个)?(?:事情?|话|信息|内容|记忆|记录)?[吧啊了]?\W*$"
)
_JUST_SAID = re.compile(r"(?:that|this|it|那个|这个|那句|这句|那条|这条)?", re.IGNORECASE)
_MENTIONS_FORGETTING = re.compile(
    r"forg[eo]t|delet|eras|remov|wipe|clear|scratch|disregard|remember|memor|忘|删|刪|清|抹|记|記|没说",
    re.IGNORECASE,
)


def to_remember(sentence: str) -> str | None:
    """The words that the sentence asks to have remembered."""
    sentence = sentence.replace("’", "'")
    if match := _REMEMBER.match(sentence):
        if sentence.rstrip().endswith(("?", "？")) and not _POLITE.search(match[0]):
            return None
        words = sentence[match.end() :].rstrip("?？")
        words = sentence if words.lower().startswith("to ") else words
    elif match := _REMEMBER_AFTER.search(sentence[-60:]):
        words = sentence[: -len(match[0])] if "?" not in match[0] else ""
    else:
        return None
    return words if len(words.strip(" .!。！")) > 2 and not _JUST_SAID.fullmatch(words.strip(" .!")) else None


def to_forget(sentence: str) -> str | None:
    """What the sentence asks to have forgotten; empty when it points at what was just said."""
    if len(sentence) > 300:
        return None
    sentence = sentence.replace("’", "'")
    match = _FORGET.match(sentence) or _FORGET_ZH[0].match(sentence) or _FORGET_ZH[1].match(sentence)
    if not match:
        return None
    topic = match["topic"].strip()
    if match.re is not _FORGET:
        topic = _TOPIC_FILLER_ZH.sub("", topic)
        if re.search(r"什么|哪|是不是|吗", sentence):  # "忘了我说的是什么": the user forgot
            return None
    if not match["said"] and topic.lower() in ("it", "about it", ""):  # "forget it" means never mind
        return None
    return "" if _JUST_SAID.fullmatch(topic) else topic


def may_ask_to_forget(text: str) -> bool:
    return bool(_MENTIONS_FORGETTING.search(text))
