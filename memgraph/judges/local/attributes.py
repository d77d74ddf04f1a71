"""Attributes that hold one value at a time, so that a new value replaces the old."""

import re
from typing import NamedTuple

from memgraph.judges.local.lexicon import OTHERS
from memgraph.text.terms import is_chinese


class Attribute(NamedTuple):
    key: str
    value: str
    whole: bool  # "key: value" says all that the sentence does


_PEOPLE = "|".join(sorted(OTHERS, key=len, reverse=True))
_ADVERBS = r"(?:(?:now|just|still|currently|actually|recently|finally|already|have|has|am|is|are) )*"
_WHO = rf"(?:(?:i|we)(?:'?m|'?ve|'re)? |(?:my|our) (?P<owner>{_PEOPLE})(?:'s)? |^){_ADVERBS}"
_END = (
    r"(?P<rest>(?:[,;(]| (?:now|these days|nowadays|instead|please|from|with|since|last|this|for|as|and|but|because"
    r"|on|in|when|yesterday|recently|going forward|after|so|not)\b).*)?"
)
_VALUE = r"(?P<value>[^,;(]{1,60}?)"
_SINGLE = (
    r"name|nickname|surname|number|no\.|id|address|e-?mail|birthday|date of birth|anniversary|size|age|height|weight"
    r"|blood type|time ?zone|postcode|zip code|budget|salary|rent|title|role|employer|extension|username|handle|plan"
    r"|tier|deadline|pronouns|native language|first language|hometown|major|goal weight|rate|limit"
)
_ONE_AT_A_TIME = "phone|laptop|car|bank|manager|boss|dentist|doctor|gp|landlord|accountant|vet|partner|wife|husband"
_ENGLISH = [
    ("form of address", rf"(?:(?:please|just|you can|you may|always|from now on,?) )*(?:call me|address me as|refer to me as|i go by|i prefer to be called|everyone calls me) (?!at\b|on\b|back\b|if\b|when\b|after\b|before\b|between\b|in\b|an?\b|only\b|tomorrow|later|every){_VALUE}{_END}"),  # noqa: E501
    ("home", rf"{_WHO}(?:(?:lives?|living|based|resides?|settled) in|(?P<moved>moved|relocated)(?: back| house| over)?(?: from [\w ]{{1,30}}?)? to) (?!an? |the \w+ (?:team|shift|plan|department)){_VALUE}{_END}"),  # noqa: E501
    ("employer", rf"{_WHO}(?:(?:works?|working) (?:at|for)|employed (?:at|by)|(?P<moved>(?:started|got|took) a (?:new )?job at|started working (?:at|for))) (?!home|night|\d|(?:the )?weekend){_VALUE}{_END}"),  # noqa: E501
    ("occupation", rf"{_WHO}(?:works?|working) as {_VALUE}{_END}"),
    ("birthplace", rf"{_WHO}(?:was )?born in (?!\d){_VALUE}{_END}"),
    ("reply language", rf"(?:(?:please|always|only|from now on,?) )*(?:reply|answer|respond|talk|speak|write)(?: to me| me)?(?: only)? in (?P<value>(?-i:[A-Z])\w+){_END}"),  # noqa: E501
    ("{name}", rf"(?:my|our) (?:new |current )?(?P<name>{_ONE_AT_A_TIME}) is(?: now| called| named)? (?P<value>(?:an? )?(?-i:[A-Z]|i[A-Z])[^,;(]{{0,40}}?){_END}"),  # noqa: E501
    ("age", rf"{_WHO}(?:(?P<moved>turned) )?(?P<value>\d\d?)(?: years old)?(?P<rest> now)?"),
    ("{name}", rf"(?:my|our) (?:new |current )?(?P<name>(?:[\w'-]+ ){{0,3}}(?:{_SINGLE})|(?:favou?rite|preferred|default|primary|main|usual)(?: [\w-]+){{1,3}}?) (?:is|are|(?P<moved>(?:has )?changed to))(?: now| still| actually)? (?!not\b|no\b|too\b|very\b|hard\b){_VALUE}{_END}"),  # noqa: E501
]  # fmt: skip

_WHO_ZH = rf"(?:现在|目前)?(?:我们?的?家?|咱们?)?(?P<owner>{_PEOPLE})?(?:现在|目前|已经|一直|最近|刚刚?|上个?[月周]|[今去]年|就|还)*"
_VALUE_ZH = r"(?P<value>[^，,；;]{1,40}?)"
_END_ZH = r"(?:就行|就好|就可以|好了|即可)?[了啦吧哦]*(?P<rest>[，,；;].*)?"
_SINGLE_ZH = (
    "名字|姓名|小名|昵称|[工学账编型证牌机房位柜]号|号码|电话|地址|邮箱|生日|纪念日|抬头|税号|尺码|鞋码|血型|身高|体重|年龄|时区|邮编"
    "|预算|工资|月薪|房租|职位|职业|专业|老家|母语|开户行|负责人|联系人|等级"
)
_CHINESE = [
    ("称呼", rf"(?:以后|今后|请|你|就|直接|可以|还是|都|大家)*(?:叫我|称呼我为?|喊我)(?!起床|去|的){_VALUE_ZH}{_END_ZH}"),
    ("住处", rf"{_WHO_ZH}(?:家?住在|家住|(?<=家)在|定居在|居住在|住(?![院过了的校宿酒不得])|(?P<moved>搬家?[到去来回]了?)){_VALUE_ZH}(?:住|定居)?{_END_ZH}"),  # noqa: E501
    ("工作单位", rf"{_WHO_ZH}(?:在(?!家)(?=[^，,]+(?:上班|工作|任职))|就职于|(?P<moved>跳槽[到去]了?|入职了?)){_VALUE_ZH}(?:上班|工作|任职)?{_END_ZH}"),  # noqa: E501
    ("名字", rf"{_WHO_ZH}(?:名字)?(?<!^)叫(?![我你了他她]|外卖|车){_VALUE_ZH}{_END_ZH}"),
    ("年龄", rf"{_WHO_ZH}(?P<value>[\d一二两三四五六七八九十]{{1,3}}岁半?){_END_ZH}"),
    ("{name}", rf"(?:我们?的?)?(?:现在的?|新的?)?(?P<name>[^，,是]{{0,10}}?(?:{_SINGLE_ZH})|最(?:喜欢|爱)[^，,是]{{0,2}}的[^，,是]{{1,6}}?)(?:现在|已经|还|就)*(?:是|为|[:：]|(?P<moved>[改换变][成为到]了?)){_VALUE_ZH}{_END_ZH}"),  # noqa: E501
]  # fmt: skip
_RULES = {
    chinese: [(key, re.compile(pattern, re.IGNORECASE)) for key, pattern in rules]
    for chinese, rules in ((False, _ENGLISH), (True, _CHINESE))
}


_NAMES_OF_KEYS = [
    (re.compile(r"(?:where i live|my (?:home|address|city|location))|我?的?(?:住址|住处|住哪.?|家?住在哪.?)"), ("home", "住处")),
    (re.compile(r"(?:where i work|my (?:job|work|employer|company))|我?的?(?:工作|单位|公司)"), ("employer", "occupation", "工作单位")),
    (re.compile(r"(?:what to call me|my (?:name|nickname))|我?的?(?:名字|称呼)"), ("name", "form of address", "名字", "称呼")),
]  # fmt: skip


def keys_meant(topic: str) -> tuple[str, ...]:
    """The keys that a phrase such as "where I live" stands for."""
    return next((keys for name, keys in _NAMES_OF_KEYS if name.fullmatch(topic.lower())), ())


def attribute(sentence: str) -> Attribute | None:
    chinese = is_chinese(sentence)
    sentence = sentence.replace("’", "'").rstrip(" .!。！")
    for key, pattern in _RULES[chinese] if len(sentence) < 200 else ():
        if match := pattern.fullmatch(sentence):
            found = match.groupdict()
            key = key.format(name=found.get("name")).lower()
            if owner := found.get("owner"):
                key = f"{OTHERS[owner.lower()]}的{key}" if chinese else f"{OTHERS[owner.lower()]}'s {key}"
            return Attribute(key, found["value"].strip(), not found["rest"] and not found.get("moved"))
    return None
