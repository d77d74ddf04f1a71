"""Wordings that share nearly all their words and still say opposite things. Word vectors cannot see these."""

import re
from collections import defaultdict

from memgraph.text.terms import HAN, STOP_WORDS, is_han

# Each group lists values that exclude one another; a comma joins words for the same value.
_STATES = """
    on/off in/out up/down before/after above,over/below,under more/less,fewer most/least max,maximum/min,minimum
    first/last top/bottom start,beginning/end early/late high/medium/low long,detailed,verbose/short,brief,concise
    big,large/medium/small fast/slow good,well,great/bad,badly,poor,poorly,terrible light/dark hot/cold,iced
    public/private open/closed online/offline remote,remotely/onsite,hybrid full/part/half single/double
    optional/mandatory,required free/paid junior/senior beginner/intermediate/advanced,fluent,expert formal/casual
    include/exclude,omit enable,enabled/disable,disabled allow,allowed/forbid,forbidden,banned increase/decrease
    gain/lose rent/own separate/joint,merged indoor,indoors/outdoor,outdoors upstairs/downstairs
    often,frequently/rarely,seldom daily/weekly/fortnightly/monthly/quarterly/yearly,annually metric/imperial
    celsius/fahrenheit ascending/descending manual,manually/automatic,automatically north/south/east/west
    上/下 前/后 内/外 高/中/低 长/短 大/中/小 多/少 快/慢 好/差,坏 冷,冰/热 深/浅 重/轻,淡 增/减
    涨/降,跌 开/关 干/湿 公/母 东/南/西/北 全/兼/半/无 初/中/高 正/副 详细/简洁,简短 正式/随意
    支持/反对 允许/禁止 开启/关闭 经常/很少,偶尔 激进/保守 公开/私有,私密 手动/自动 必须/可选 免费/付费
    升序/降序 每天,每日/每周/每月,每个月/每年 小学/初中/高中/大学"""
# These as often tell two things apart ("my left knee") as replace one another.
_CIRCUMSTANCES = """
    am/pm morning,mornings/afternoon,afternoons/evening,evenings,night,nights weekdays/weekends left/right front/back
    spring/summer/autumn/winter older,elder/younger milliseconds/seconds/minutes/hours/days/weeks/months/years
    早/晚 白/夜 左/右 春/夏/秋/冬 工作日/周末 早上,早晨,上午/中午/下午/晚上"""
_PREFIXES = ("un", "in", "im", "ir", "dis", "non")
_UNIT = re.compile(rf"[{HAN}]|[^\W\d_{HAN}]+|\d+|/")
_SYMMETRIC = frozenset({"is", "are", "am", "and", "or", "是", "和", "跟", "与", "或"})
_TRADED = re.compile(r"(.*)(.+)(.+)(.+)(.*)\n\1\4\3\2\5")
_MOST_UNITS = 24  # the search for a trade takes the fourth power of this

_VALUES: dict[str, list[tuple[str, int, int]]] = defaultdict(list)
for _kind, _groups in (("state", _STATES), ("circumstance", _CIRCUMSTANCES)):
    for _group, _values in enumerate(_groups.split()):
        for _value, _words in enumerate(_values.split("/")):
            for _word in _words.split(","):
                _VALUES[_word].append((_kind, _group, _value))
_LONG_HAN = re.compile("|".join(word for word in _VALUES if is_han(word) and len(word) > 1))


def opposition(old: str, new: str) -> str:
    """Whether they differ in a "state", in a "circumstance", in who does what ("roles"), or in "none" of these."""
    a, b = _UNIT.findall(old), _UNIT.findall(new)
    if a != b and sorted(a) == sorted(b):
        return "roles" if _traded(a, b) else "none"
    found, others = set(), _placed(b, a)
    for word, place in _placed(a, b):
        for other, other_place in others:
            if len(word) > 3 and any(word == prefix + other or other == prefix + word for prefix in _PREFIXES):
                found.add("state")
            # A small word has many uses, so it counts only where its opposite stands in the same place.
            elif place & other_place or not (_is_small(word) or _is_small(other)):
                found |= {
                    x[0] for x in _VALUES.get(word, ()) for y in _VALUES.get(other, ()) if x[:2] == y[:2] and x != y
                }
    return min(found, default="none")


def _is_small(word: str) -> bool:
    return len(word) <= (1 if is_han(word) else 2) or word in STOP_WORDS


def _placed(own: list[str], other: list[str]) -> list[tuple[str, set[tuple[int, str]]]]:
    """The words that `own` has more often than `other`, each with its two neighbours."""
    joined, other_joined, edged = "".join(own), "".join(other), ["", *own, ""]
    found = [
        (unit, {(-1, edged[i]), (1, edged[i + 2])} - {(-1, ""), (1, "")})
        for i, unit in enumerate(own)
        if (unit in _VALUES or not is_han(unit)) and own.count(unit) > other.count(unit)
    ]
    return found + [(word, set()) for word in _LONG_HAN.findall(joined) if word not in other_joined]


def _traded(a: list[str], b: list[str]) -> bool:
    """Whether two parts have changed places around a third, as in "from Ghent to Tartu"."""
    if len(a) > _MOST_UNITS:
        return False
    code = {unit: chr(0x100 + i) for i, unit in enumerate(a)}
    match = _TRADED.fullmatch("\n".join("".join(map(code.__getitem__, units)) for units in (a, b)))
    return match is not None and not (len(match[3]) == 1 and a[match.start(3)] in _SYMMETRIC)
