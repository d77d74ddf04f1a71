"""Words that keep a whole message out of memory, and pleas for secrecy."""

import re
from typing import Literal

from memgraph.judges.phrasing import DO_NOT, DO_NOT_ZH, LEAD, LEAD_ZH, pattern
from memgraph.text.sentences import QUOTED

_THIS = (
    r"(?:(?:any|all) of )?(?:this(?: one| part| bit| message| next (?:part|bit))?|that(?: one| (?:last )?(?:part|bit))?"
    r"|it|the following|what follows|what i(?:'m| am) (?:about|going) to (?:say|tell you))"
)
_THIS_ZH = (
    r"(?:[这這那](?:个|個|些|条|句话?|件事|事儿?|段话?)?|(?:刚才|刚刚|上面|下面|以下|接下来)(?:我?要?说)?的?"
    r"(?:[这那](?:个|条|句话?)|话|内容)?)"
)
_OPT_OUT = pattern(
    rf"(?:{LEAD.removeprefix('^')}(?:{DO_NOT} (?:(?:remember|memori[sz]e|save|store|record|retain|log|keep(?! it)"
    rf"|(?:make|keep) a (?:note|record) of) {_THIS}(?: (?:in|to) (?:your )?memory)?|(?:write|note) {_THIS} down"
    rf"|(?:put|add|keep|commit) {_THIS} (?:in|into|to) (?:your )?(?:memory|notes|records))"
    rf"|keep {_THIS} (?:off the record|out of (?:your )?(?:memory|notes|records))"
    r"|(?:(?:this|that|it)(?: is|'s| was| stays) )?(?:strictly )?"
    r"(?:off[ -]the[ -]record|not for (?:the record|your memory)))"
    r"(?: please| though| anywhere| ok| okay)?(?= *(?:$|[,;.:!)…\n—–-]|but\b|because\b)|(?<=record) (?:i|my|we)\b)"
    rf"|{LEAD_ZH.removeprefix('^')}(?:但是?|不过)?{_THIS_ZH}?(?:你|就|请|可|先|千万){{0,3}}{DO_NOT_ZH}(?:把{_THIS_ZH})?"
    rf"(?:[记記](?:住|着|录|下来?)?|保存|存(?:下来)?|[记写存][进到入]记忆里?){_THIS_ZH}?[了啊哈哦吧]*(?=$|[\s，,。；！!：:）)…]))"
)
_CLAUSE_START = re.compile(
    r"^|(?<=[,;.:!?(\n—–，。；：！？（])|(?<= - )|(?<= )(?=but |so |and |please |[\u3400-\u9fff])"
)
_WORTH_READING = pattern(r"n'?t |not |no need|record|keep|[别別不无]")
_AHEAD = pattern(r"follow|next|about to|going to|^\W*off.the|下面|以下|接下来")
_BACK = pattern(r"\bthat\b|那|刚|上面")
# A rule ("when I send a draft, don't save it"), or something said earlier: those are for the judge.
_ABOUT_SOMETHING_ELSE = pattern(
    r"(?:(?:^|[.!?] )(?:when(?:ever)?|if) (?:i|you) (?:ever )?(?:send|give|paste|share|mention)\b"
    r"|\bwhat i (?:said|told you)"
    r"|如果|每次|(?:说过?|提到|聊)的|那段)[^.!?。！？]*$"
)
# What people add to such a request, which is not itself the matter to keep out.
_ASIDE = pattern(
    r"\b(?:(?:it|that|this)(?:'s| is| was) (?:\w+ ){0,2}(?:private|personal|secret|joke|wrong|true|mistake|sensitive"
    r"|embarrassing|confidential)|(?:i was |i'm )?(?:just |only )?(?:joking|kidding)|i (?:shouldn't have said|made)"
    r" (?:that|it)(?: up)?|oh|oops|hm+|um+|no|wait|sorry|ok|okay|actually|please|thanks|thank you|because)\b"
    r"|我?(?:只?是)?(?:开玩笑|随口说|说错|瞎说)[的了]?|[这那]?是?我?的?(?:隐私|秘密|私事)|谢谢|等等|对了|算了|[哦啊哎呀嗯]|\W"
)
_PLEA = pattern(
    rf"{LEAD}(?:(?:{DO_NOT}|never)(?: ever)? (?:tell|share|reveal|repeat|leak|disclose|give|show|let)"
    r"(?: (?:it|this|that|them|out|to|with|any(?:one|body)|else|others|a soul|know|see))*"
    r"|keep (?:it|this|that|them) (?:a secret|secret|private|safe|confidential|quiet|to yourself|between us)"
    r"|tell no ?(?:one|body)|(?:it|this|that)(?:'s| is) (?:a secret|secret|private|confidential))"
    r"(?:,? please|,? ok)?\W*"
    rf"|{LEAD_ZH}(?:但是?|不过|可|绝对)?(?:(?:{DO_NOT_ZH}|不能)(?:把?(?:它|这个))?(?:告诉|[跟和对给让]|泄[露漏]给?|透露给?"
    r"|外传|说出去)"
    r"(?:别人|任何人|其他人|他人|外人)?(?:说|讲|看|知道|出去)?|(?:注意|记得)?保密)[了啊哈哦呀吧]*\W*"
)


def scope(message: str) -> Literal["this", "previous", "next"] | None:
    """The message that the user wants left out of memory, if this one says so."""
    text = QUOTED.sub("quoted", message.replace("’", "'"))
    if not _WORTH_READING.search(text):
        return None
    for start in _CLAUSE_START.finditer(text):
        if match := _OPT_OUT.match(text, start.start()):
            if _ABOUT_SOMETHING_ELSE.search(text, 0, start.start()):
                return None
            before, after = _ASIDE.sub("", text[: match.start()]), _ASIDE.sub("", text[match.end() :])
            if not (before or after):
                return "next" if _AHEAD.search(match[0]) else "previous"
            # "Don't save that. I live in Ghent." is a request to forget, and then news.
            return "this" if before or not takes_back(text[match.start() :]) else None
    return None


def takes_back(sentence: str) -> bool:
    """Whether the sentence opens by asking that what was just said not be kept."""
    match = _OPT_OUT.match(sentence)
    if not match or _AHEAD.search(match[0]):
        return False
    rest = sentence[match.end() :]
    announces = re.match(r"\W*(?:but\b|但|不过)|\s*[:：]", rest)
    return not _ASIDE.sub("", rest) or bool(_BACK.search(match[0]) and not announces)


def is_plea_for_secrecy(words: str) -> bool:
    return bool(_PLEA.fullmatch(words.replace("’", "'")))
