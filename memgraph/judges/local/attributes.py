"""Attributes that hold one value at a time, so that a new value replaces the old."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from memgraph.judges.local.lexicon import OTHERS, SEVERAL
from memgraph.text.terms import is_chinese
from memgraph.text.words import table


class Attribute(NamedTuple):
    key: str
    value: str
    whole: bool  # "key: value" says all that the sentence does


def _rules(*rules: tuple[str, str]) -> Callable[[], list[tuple[str, re.Pattern[str]]]]:
    """Compiled on first use, to keep the import quick."""
    return functools.cache(lambda: [(key, re.compile(pattern, re.IGNORECASE)) for key, pattern in rules])


_PEOPLE = "|".join(sorted(OTHERS, key=len, reverse=True))
_ADVERBS = r"(?:(?:now|just|still|currently|actually|recently|finally|already|have|has|am|is|are) )*"
_WHO = rf"(?:(?:i|we)(?:'?m|'?ve|'re)? |(?:my|our) (?P<owner>{_PEOPLE})(?:'s)? |^){_ADVERBS}"
_PLEASE = r"(?:(?:please|just|you can|you may|always|only|from now on,?) )*"
_MY = r"(?:my|our) (?:new |current )?"
_END = (
    r"(?P<rest>(?:[,;(]| (?:now|these days|nowadays|instead|please|from|with|since|last|this|for|as|and|but|because"
    r"|on|in|when|yesterday|recently|going forward|after|so|not)\b).*)?"
)
_VALUE = rf"(?P<value>[^,;(]{{1,60}}?){_END}"
_SINGLE = (
    r"name|nickname|surname|number|no\.|id|address|e-?mail|birthday|date of birth|anniversary|size|age|height|weight"
    r"|blood type|time ?zone|postcode|zip code|budget|salary|rent|title|role|employer|extension|username|handle|plan"
    r"|tier|deadline|pronouns|native language|first language|hometown|major|rate|limit"
)
_ENGLISH = _rules(
    (
        "form of address",
        rf"{_PLEASE}(?:call me|address me as|refer to me as|i go by|i prefer to be called|everyone calls me) "
        rf"(?!(?:at|on|back|if|when|after|before|between|in|an?|only|tomorrow|later|every|crazy)\b){_VALUE}",
    ),
    (
        "home",
        rf"{_WHO}(?:(?:lives?|living|based|resides?|settled) in|(?P<moved>moved|relocated)(?: back| house| over)?"
        rf"(?: from [\w ]{{1,30}}?)? to) (?!an? |(?:the|my|our) (?-i:[a-z])){_VALUE}",
    ),
    (
        "employer",
        rf"{_WHO}(?:(?:works?|working) (?:at|for)|employed (?:at|by)"
        r"|(?P<moved>(?:started|got|took) a (?:new )?job at|started working (?:at|for))) "
        rf"(?!home|night|myself|free|fun|\d|(?:the )?weekend){_VALUE}",
    ),
    ("occupation", rf"{_WHO}(?:works?|working) as {_VALUE}"),
    ("relationship", rf"{_WHO}(?P<moved>got )?(?P<value>single|married|engaged|divorced|separated|widowed){_END}"),
    ("birthplace", rf"{_WHO}(?:was )?born in (?!\d){_VALUE}"),
    (
        "reply language",
        rf"{_PLEASE}(?:reply|answer|respond|talk|speak)(?: to me| me)?(?: only)? in (?P<value>(?-i:[A-Z])\w+){_END}",
    ),
    (
        "{name}",
        rf"{_MY}(?P<name>phone|laptop|car|bank|manager|boss|dentist|doctor|gp|landlord|accountant|vet)"
        rf" is(?: now| called| named)? (?=(?:an? )?(?-i:i?[A-Z])){_VALUE}",
    ),
    ("age", rf"{_WHO}(?:(?P<moved>turned) )?(?P<value>\d\d?)(?: years old)?(?P<rest> now)?"),
    (
        "{name}",
        rf"{_MY}(?P<name>(?:[\w'-]+ ){{0,3}}(?:{_SINGLE})"
        r"|(?:favou?rite|preferred|default|primary|main|usual)(?: [\w-]+){1,3}?)"
        r" (?:is|are|(?P<moved>(?:has )?changed to))(?: now| still| actually)? "
        rf"(?!(?:not|no|too|to|that|very|hard|often|usually|always|being|going|wrong|missing|(?-i:[a-z]{{4,}}ed))\b){_VALUE}",
    ),
)

_WHO_ZH = (
    rf"(?:现在|目前)?(?:我们?的?家?|咱们?)?(?P<owner>{_PEOPLE})?"
    r"(?:现在|目前|已经|一直|最近|刚刚?|上个?[月周]|[今去]年|就|还)*"
)
_VALUE_ZH = r"(?P<value>[^，,；;]{1,40}?)"
_END_ZH = r"(?:就行|就好|就可以|好了|即可)?[了啦吧哦]*(?P<rest>[，,；;].*)?"
_SINGLE_ZH = (
    "名字|姓名|小名|昵称|[工学账编型证牌机房位柜]号|号码|电话|地址|邮箱|生日|纪念日|抬头|税号|尺码|鞋码|血型|身高|体重"
    "|年龄|时区|邮编|预算|工资|月薪|房租|职位|职业|专业|老家|母语|开户行|负责人|联系人|等级"
)
_CHINESE = _rules(
    (
        "称呼",
        rf"(?:以后|今后|请|你|就|直接|可以|还是|都|大家|改)*(?:叫我|称呼我为?|喊我)(?!起床|去|的){_VALUE_ZH}{_END_ZH}",
    ),
    (
        "住处",
        rf"{_WHO_ZH}(?:家?住在|家住|(?<=家)在|定居在|居住在|住(?![院过了的校宿酒不得在])|(?P<moved>搬家?[到去来回]了?))"
        rf"(?![^，,]*(?:[楼层边旁店房]|附近|郊区|乡下|农村|中心|宿舍)了?(?:[，,]|$)){_VALUE_ZH}(?:住|定居)?{_END_ZH}",
    ),
    (
        "工作单位",
        rf"{_WHO_ZH}(?:在(?![家找用做]|准备|努力|远程)(?=[^，,]{{2,}}(?:上班|工作|任职))|就职于|(?P<moved>跳槽[到去]了?|入职了?))"
        rf"{_VALUE_ZH}(?:上班|工作|任职)?{_END_ZH}",
    ),
    (
        "回复语言",
        r"(?:以后|请|你|都|改|跟我|和我|说话|回答|回复|一律)*用(?P<value>[中英日韩法德俄粤][文语])"
        rf"(?:跟我|和我|说话?|回答|回复|交流|我)*{_END_ZH}",
    ),
    ("名字", rf"我(?P<owner>老婆|老公|妻子|丈夫)?叫(?![我你了他她]|外卖|车){_VALUE_ZH}{_END_ZH}"),
    ("感情状况", rf"{_WHO_ZH}是?(?P<value>单身|已婚|(?P<moved>[结订离]婚|有[男女]朋友|有对象)){_END_ZH}"),
    ("年龄", rf"{_WHO_ZH}(?P<value>[\d一二两三四五六七八九十]{{1,3}}岁半?){_END_ZH}"),
    (
        "{name}",
        rf"(?:我们?的?)?(?:现在的?|新的?)?(?P<name>[^，,是]{{0,10}}?(?:{_SINGLE_ZH})"
        r"|最(?:喜欢|爱)[^，,是]{0,2}的[^，,是]{1,6}?)"
        rf"(?:现在|已经|还|就)*(?:是|为|[:：]|(?P<moved>[改换变][成为到]了?)){_VALUE_ZH}{_END_ZH}",
    ),
)

_NAMES_OF_KEYS = {
    ("home", "住处"): "where i live|my (?:home|address|city|location)|我?的?(?:住址|住处|家?住在?哪.?)",
    ("employer", "occupation", "工作单位"): "where i work|my (?:job|work|employer|company)|我?的?(?:工作|单位|公司)",
    ("name", "form of address", "名字", "称呼"): "what to call me|my (?:name|nickname)|我?的?(?:名字|称呼)",
}
_PLACES = "town city paris denver osaka portugal bristol ohio munich glasgow 北京 杭州 成都 厦门 广东 济南"
_NOT_PLACES = (
    "software app platform google microsoft email sales engineering billing 公司 集团 医院 单位 软件 工厂 部门"
)
_CLEAR_LEAD = 0.12


def keys_meant(topic: str) -> tuple[str, ...]:
    """The keys that a phrase such as "where I live" stands for."""
    return next((keys for keys, name in _NAMES_OF_KEYS.items() if re.fullmatch(name, topic.lower())), ())


def attribute(sentence: str) -> Attribute | None:
    chinese = is_chinese(sentence)
    sentence = sentence.replace("’", "'").rstrip(" .!。！")
    for key, pattern in (_CHINESE() if chinese else _ENGLISH()) if len(sentence) < 200 else ():
        if not (match := pattern.fullmatch(sentence)):
            continue
        found, value = match.groupdict(), match["value"].strip()
        owner = OTHERS[found["owner"].lower()] if found.get("owner") else None
        # "We moved to Linux" names no home, and "我在厦门工作" no employer.
        if owner in SEVERAL or (key == "home" and found["moved"] and not _moved_house(sentence, value)):
            return None
        key = "工作地" if key == "工作单位" and _is_place(value) else key.format(name=found.get("name")).lower()
        if owner:
            key = f"{owner}的{key}" if chinese else f"{owner}'s {key}"
        return Attribute(key, value, not found["rest"] and not found.get("moved"))
    return None


def _moved_house(sentence: str, to: str) -> bool:
    """Teams also move, to tools and clouds, so "we" needs a name that reads as a place."""
    known = _is_place(to)
    return (
        not (sentence.lower().startswith("we") or (to.isupper() and len(to) > 2) or to.endswith("ing"))
        if known is None
        else known
    )


def _is_place(name: str) -> bool | None:
    """None where the word table cannot tell."""
    if name.lower() not in table():
        return None
    [word] = table().directions([name.lower()])
    places, others = (table().directions(examples.split()).mean(axis=0) for examples in (_PLACES, _NOT_PLACES))
    lead = float(word @ (places - others))
    return lead > 0 if abs(lead) > _CLEAR_LEAD else None
