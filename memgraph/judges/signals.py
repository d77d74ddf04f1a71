"""Explicit requests to remember or to forget. They hold whichever judge is in use."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memgraph.judges.opt_out import takes_back
from memgraph.judges.phrasing import DO_NOT, DO_NOT_ZH, LEAD, LEAD_ZH, pattern
from memgraph.text.sentences import clauses, sentences

EVERYTHING = "*"  # the topic of a request to forget that names nothing in particular
_REQUEST_CHARS, _PASTED_CHARS = 300, 1_500


class Request(NamedTuple):
    said: str  # as it stands in the message
    words: str  # what to remember, or the topic to forget
    forget: bool


_POLITE = pattern(r"please|pls|kindly|(?:can|could|would|will) you|you to|能不能|可以|帮我|请|麻烦")

_REMEMBER = pattern(
    rf"{LEAD}(?:(?:always |do )?remember|memori[sz]e|(?:keep|bear) (?:this |it )?in mind"
    r"|(?:don'?t|do not|never) forget"
    r"|(?:make|take) (?:a )?note(?: of)?|note(?= that| this| down|:)(?: down)?|for (?:future reference|the record)"
    r"|(?:save|add|commit) (?:this |that )?to (?:your )?memory)"
    r"(?! (?:when|how|what|where|who|why|if|whether|me|(?:that|the|last) (?:time|day|night))\b)\b"
    r"(?: (?:that|this)\b(?=\W+\w))?(?: for (?:next time|later|the future))?[\s,:;-]*"
    rf"|{LEAD_ZH}(?:[记記]住(?:了(?=[，,：:]))?|牢[记記]|[记記]录?一下|[记記]下来?|[记記]着|[记記]好了?|(?:[别別]|不要)忘[了记記])"
    r"(?!了|没|吗|的)(?:啊|哦|一件事|这一点|这件事|这个(?=\W))?[\s，,：:]*"
)
_REMEMBER_AFTER = pattern(
    r"(?:^|[\s,;.-]+)(?:so |please )*(?:remember (?:that|this|it)|don'?t forget(?: that| this| it)?"
    r"|(?:keep|bear) (?:that|this|it) in mind|make a note of (?:that|this|it))(?: please| for next time)?[.!:\s]*$"
    r"|(?:^|[，,。])\s*(?:这个|这点|请|你|帮我|一定|要)*(?:记住|记一下|记下来?|别忘了)(?:这个|这一点)?[了啊哦吧]?[。！!：:\s]*$"
)
_POINTS_AT_WORDS = pattern(r"(?:that|this|it|那个|这个|那句话?|这句话?|那条|这条)?")
_FOR_GOOD = pattern(r"\b(?:always|never|every|whenever|from now on|in future)\b|以后|每|永远|一直|我[^，,]|是")
_STATES_SOMETHING = pattern(r"\b(?:that|is|are|am|i|i'm|we|has)\b|我")

_SAID = (
    r"(?:what(?:ever)?|(?P<all>everything|anything|all)|the (?:last )?(?:things?|bit|part|stuff|info(?:rmation)?))"
    r"(?: that)? (?:i|you)(?:'ve| have)? (?:just |ever )?"
    r"(?:said|told you|gave you|mentioned|wrote|shared|know|remember|stored|saved)(?: (?:earlier|before|just now))?"
    r"|(?:that )?i (?:ever |just )?(?:said|told you|mentioned)(?: anything)?"
    r"|(?:the|that|your|any|all|all your) memor(?:y|ies)(?= (?:of|about|that|on)\b|\W*$)"
)
_FORGET = pattern(
    rf"(?P<lead>{LEAD})(?:(?P<forget>forget|stop remembering)|delete|erase|remove|wipe|clear|drop|scrub"
    rf"|(?P<refusal>{DO_NOT} (?:remember|memori[sz]e|keep|store|save|retain|record)))\b(?! to\b|-)"
    rf"(?P<said> (?:{_SAID}))?(?P<link> (?:all |everything )?(?:about|regarding|of|on|(?:the fact )?that)\b(?=\s+\w))?"
    r"(?P<topic>.*?)(?P<stored> from (?:(?:your )?memory|your (?:memories|records|notes)|what you know(?: about me)?))?"
    r"(?P<told> (?:that )?i (?:just )?(?:gave you|told you|mentioned)(?: about)?(?: earlier| before)?)?"
    r"(?:,? please|,? thanks)?(?P<more>[,;].*| [-–—] .*| and (?:just|tell|give|show|book|find|let's|start)\b.*)?\W*$"
)
# "Delete the file I mentioned" is a task; "delete the address I gave you" may not be.
_PERSONAL_DETAIL = pattern(r"\b(?:address|number|name|birthday|details|information|preferences?)$")
# These are only ever data, so "delete my birthday" is about memory, where "delete my order" is a task.
_OWN_DETAIL = pattern(
    r"(?:my|our) (?:(?!(?:from|in|on|of|to|with|and|for|by)\b)[\w'-]+ ){0,2}(?:address|number|name|nickname|surname"
    r"|birthday|birth ?date|date of birth|age|post ?code|zip code|blood type|salary|allerg(?:y|ies)|preferences?"
    r"|(?:employee|staff|student) id|(?:contact|personal|health|medical|allergy) (?:details|info|information))"
    r"|我(?:(?![从在把里上中])\w){0,6}?(?:手机号|电话|号码|生日|出生日期|年龄|地址|住址|邮箱|名字|姓名|昵称|邮编|工号|学号|血型"
    r"|工资|联系方式|偏好|过敏史?)"
)
_OWN = pattern(r"(?:my|our|i|i'm|we|(?:where|what|who|when|how) (?:i|my))\b")
_FOR_A_WHILE = pattern(
    r"\bfor (?:now|today|a (?:moment|second|minute|bit|while)|the (?:moment|time being)|this)\b|\bthis (?:time|once)\b"
    r"|\b(?:instructions|prompt|question|request)s?\W*$|暂时|这次|这回"
)

_SAID_ZH = r"我?(?:之前|以前|刚才|刚刚|刚|上次|前面)?(?:[跟和对]你)?(?:说|說|讲|提到?|告诉你)[过過]?的?"
_DELETE_ZH = r"删掉|删除|刪除|删了|清除|清掉|清空|清了|抹掉|去掉|拿掉"
_FORGET_ZH = [
    pattern(
        rf"(?P<lead>{LEAD_ZH}){DO_NOT_ZH}(?:(?P<forget>[记記][住着])|[记記](?:录|下来?)?|保存)"
        rf"(?=我|关于|有关)(?P<refusal>)(?P<said>{_SAID_ZH})?(?P<topic>[^，,]*)"
    ),
    pattern(rf"(?P<lead>{LEAD_ZH})(?:(?P<forget>忘[掉了记記])|{_DELETE_ZH})(?P<said>{_SAID_ZH})?(?P<topic>[^，,]*)"),
    pattern(
        rf"(?P<lead>{LEAD_ZH})(?P<take>[把将])?(?P<said>{_SAID_ZH})?(?P<topic>[^，,]*?)[，,]?"
        r"(?:请|麻烦|你|就|都|给|全部|统统){0,4}"
        rf"(?:(?P<forget>忘掉|忘了吧|(?(take)忘了|(?!)))|{_DELETE_ZH}|(?:别|不要|不用)再?记[着了住])[了吧]*(?:[，,].*|\W*)$"
    ),
]
_TOPIC_FILLER_ZH = re.compile(
    r"^(?:你?记忆[里中]的?|你记[得住]?的|所有的?)?(?:关于|有关)?|从你?的?记忆[里中]"
    r"|(?:的|这件|那件|这个|那个)?(?:所有|全部)?(?:事情?|话|信息|内容|记忆|记录)?[吧啊了]?(?:好吗|可以吗|吗)?\W*$"
)
_STATES_A_FACT_ZH = re.compile(r"我(?:住|有|是|在|对|喜欢|叫|患|得过)[^了]*$|.*[这那][件回个]事[情儿]?吧?\W*$")
# The user is the one who forgot, or is asking whether the assistant did.
_NOT_AN_ORDER_ZH = re.compile(
    r"什么|哪|是不是|有没有|是否|怎么|多少|[没别]有?[忘删]|不[要能会想][忘删]|^\W*[你您]忘[了记]|了吗|差点"
    r"|忘[了记](?:[跟和对]你)?(?:说|讲|提|告诉你)(?![过的])|记忆[卡棒力体]"
    r"|^\W*我?(?:已经|都|早就|也|想|要)(?:忘|把)"
)
_MENTIONS_FORGETTING = pattern(
    r"forget|forgotten|delet|eras|remov|wipe|clear|scratch|scrub|purge|strike|drop|unlearn|unremember|disregard|memor"
    r"|your (?:notes|records)|(?:n't|not|stop|never) (?:\w+ ){0,3}(?:keep|stor|sav|remember|record|hold|retain)"
    r"|olvid|oubli|vergiss|vergess|[忘删刪清抹]|[去拿]掉|移除|重置|没说|[别不].{0,4}[记記存留]"
)
_LOOK_ALIKE = pattern(
    r"(?:\bi|\bwe|n't|\bnot|never|always|often|keep|'ve|have) forg\w*|forget it\b|(?:我|别|不要|不能)忘[了记]?"
)


def own_words(message: str) -> str:
    """A long message is mostly pasted text: only its first and last sentence can give an order."""
    if len(message) <= _PASTED_CHARS:
        return message
    return "\n".join(sentences(message[:_PASTED_CHARS])[:1] + sentences(message[-_PASTED_CHARS:])[1:][-1:])


def requests(message: str) -> Iterator[Request]:
    said = sentences(own_words(message))
    for i, sentence in enumerate(said):
        if _REMEMBER_AFTER.match(sentence.replace("’", "'")):  # "I'm vegan. Remember that."
            meant = said[i - 1 : i] if i else said[1:2]
            yield from (Request(words, words, forget=False) for words in meant if words[-1] not in "?？")
            continue
        for start, _ in clauses(sentence[:_REQUEST_CHARS]):
            rest = sentence[start:]
            # After a comma, "忘了" usually continues a story, and "don't save it" speaks of its own sentence.
            continues = start and (rest.startswith("忘") or takes_back(rest))
            if (topic := to_forget(rest)) is not None and not continues:
                yield Request(rest, topic, forget=True)
                break
            if words := to_remember(rest):
                yield Request(rest, words, forget=False)
                break


def to_remember(sentence: str) -> str | None:
    """The words that the sentence asks to have remembered."""
    plain = sentence.replace("’", "'")
    if match := _REMEMBER.match(plain):
        words = sentence[match.end() :].rstrip("?？吗")
        question = plain.rstrip().endswith(("?", "？", "吗"))
        if question and not (_POLITE.search(match[0]) and _STATES_SOMETHING.search(plain)):
            return None
        if words.lower().startswith("to ") or "忘" in match[0]:  # a reminder, which may be for this once
            if not _FOR_GOOD.search(plain):
                return None
            words = words.removeprefix("to ")
    elif len(plain) > 8 and (match := _REMEMBER_AFTER.search(plain, max(len(plain) - 60, 1))):
        words = sentence[: match.start()] if not match[0][0].isspace() or "-" in match[0] or " so " in match[0] else ""
    else:
        return None
    core = words.strip(" .!。！")
    return words if len(core) > 2 and not _POINTS_AT_WORDS.fullmatch(core) else None


def to_forget(sentence: str) -> str | None:
    """What the sentence asks to have forgotten; empty when it points at what was just said."""
    sentence = sentence.replace("’", "'")
    if len(sentence) > _REQUEST_CHARS or _FOR_A_WHILE.search(sentence):
        return None
    if takes_back(sentence):
        return ""
    topic = _english_topic(sentence) if _FORGET.match(sentence) else _chinese_topic(sentence)
    return "" if topic and _POINTS_AT_WORDS.fullmatch(topic) else topic


def may_ask_to_forget(text: str) -> bool:
    """Whether a model that reads a request to forget into these words could be right."""
    text = _LOOK_ALIKE.sub("", text.replace("’", "'"))
    return bool(_MENTIONS_FORGETTING.search(text)) and not _FOR_A_WHILE.search(text)


def _english_topic(sentence: str) -> str | None:
    match = _FORGET.match(sentence)
    if not match or (sentence.rstrip().endswith("?") and not _POLITE.search(match["lead"])):
        return None
    topic = match["topic"].strip()
    states_a_fact = "that" in (match["link"] or "") and _OWN.match(topic)
    # The user's own "I" may be left out, as in "don't remember what I said".
    if re.match(r"\W*(?:don'?t|do not) remember", sentence, re.IGNORECASE) and (match["said"] or not states_a_fact):
        return None
    sweeping = topic.lower() in ("me", "everything", "all") or (not topic and match["all"])
    # A model's weights or a cache can be removed "from memory" too.
    stored = match["stored"] and (match["stored"].lower() != " from memory" or re.search(r"\b(?:my|that)\b", topic))
    if match["said"] or stored or (match["told"] and (match["forget"] or _PERSONAL_DETAIL.search(topic))):
        whole_memory = not topic and re.search(r"(?:your|all|any) memor", match["said"] or "", re.IGNORECASE)
        return EVERYTHING if sweeping or whole_memory else topic
    if match["refusal"] and (states_a_fact or ("remember" in match["refusal"].lower() and _OWN.match(topic))):
        return topic
    if not match["forget"] and _OWN_DETAIL.fullmatch(topic):
        return topic
    # With no word of saying or of memory, "forget the hotel" and "forget it" only change the subject.
    if not match["forget"] or topic.lower() in ("", "it"):
        return None
    if _POLITE.search(match["lead"]) or "that" in (match["link"] or "") or match["forget"].lower() != "forget":
        return EVERYTHING if sweeping else topic
    if match["more"]:
        return None
    return EVERYTHING if sweeping else topic if _OWN.match(topic) or topic.lower() == "that" else None


def _chinese_topic(sentence: str) -> str | None:
    match = next(filter(None, (form.match(sentence) for form in _FORGET_ZH)), None)
    if not match or _NOT_AN_ORDER_ZH.search(match[0]):
        return None
    raw = match["topic"].strip()
    topic = _TOPIC_FILLER_ZH.sub("", raw)
    # "忘了我的伞" is a confession; "忘掉", "把" or a please makes it an order.
    ordered = match["forget"] in ("忘掉", "忘了吧") or match.groupdict().get("take") or _POLITE.search(match["lead"])
    refused, states_a_fact = "refusal" in match.groupdict(), _STATES_A_FACT_ZH.match(raw)
    if match["forget"]:
        opens = match.start("forget") < match.start("topic")
        own = (
            (ordered or refused or (opens and states_a_fact)) and raw.startswith(("我", "关于", "有关")) and raw != "我"
        )
    else:
        own = _OWN_DETAIL.fullmatch(topic) or (refused and states_a_fact)
    if not (match["said"] or re.search("记忆|你记[得住]?的", raw) or own):
        return None
    if topic in ("我", "一切", "所有", "全部") or (not topic and re.search("记忆|所有|全部", raw)):
        return EVERYTHING
    return topic
