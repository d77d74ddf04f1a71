"""Turn text into the terms that search and comparison work on."""

import re
import unicodedata

from py_rust_stemmers import SnowballStemmer

from memgraph.records import digest

HAN = "\u3400-\u9fff"
_HAN_RUN = re.compile(f"[{HAN}]+")
_WORD = re.compile(rf"[^\W_{HAN}]+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could
    d did didn do does doesn doing don each for from had has have having he her here hers him his how i if im
    in into is isn it its ive just ll m me might mine more most much must my myself no nor not now of off on
    once only or other our ours out over own re s shall she should so some such t than that the their theirs
    them then there these they this those to too up us ve very was wasn we were what when where which while
    who whom whose why will with would you your yours""".split()  # noqa: SIM905
)
_HAN_STOPS = re.compile(
    "为什么|什么|怎么样|怎么|哪里|哪儿|哪个|哪些|多少|是不是|有没有|一下|一个|[我你您他她它咱]们?|"
    "[的了吗呢吧啊呀嘛哦是也都很就还把被这那哪谁啥几]"
)
_WEAK_HAN = frozenset("在有不没一个和与对给要会能去来到上下里得着过么说想好")

# The stemmer only strips suffixes.
_IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat bought:buy began:begin broke:break brought:bring built:build came:come caught:catch
    children:child chose:choose drank:drink drew:draw driven:drive drove:drive fell:fall felt:feel flew:fly
    found:find gave:give gone:go goes:go got:get grew:grow heard:hear held:hold kept:keep knew:know lost:lose
    made:make met:meet paid:pay ran:run rode:ride said:say sang:sing saw:see seen:see sent:send slept:sleep
    sold:sell spent:spend spoke:speak swam:swim taken:take taught:teach told:tell took:take went:go won:win
    wore:wear written:write wrote:write favourite:favorite favourites:favorite colour:color allergic:allergy
    kid:child kids:child mum:mother mom:mother dad:father""".split()  # noqa: SIM905
)
_stemmer = SnowballStemmer("english")


def storable(text: str) -> str:
    """Replace what SQL stores refuse: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def normal(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def is_chinese(text: str) -> bool:
    """Whether Chinese carries the text. A character says about as much as four letters."""
    if text.isascii():
        return False
    han = sum(map(len, _HAN_RUN.findall(text)))
    return han > 0 and han * 6 >= sum(map(len, _WORD.findall(text)))


def stem(word: str) -> str:
    return str(_stemmer.stem_word(_IRREGULAR.get(word, word)))


def terms(text: str) -> set[str]:
    """Stemmed words, Chinese characters and Chinese bigrams, without function words."""
    text = normal(text)
    plain = text.isascii()
    words = (_ASCII_WORD if plain else _WORD).findall(text)
    found = set(_stemmer.stem_words([_IRREGULAR.get(w, w) for w in words if w not in STOP_WORDS]))
    if not plain:
        for run in _HAN_RUN.findall(_HAN_STOPS.sub(" ", text)):
            found.update(character for character in run if character not in _WEAK_HAN)
            found.update(run[i : i + 2] for i in range(len(run) - 1))
    return found


def is_han(term: str) -> bool:
    return "\u3400" <= term[0] <= "\u9fff"


def fingerprint(text: str, *context: object) -> str:
    """The same for texts that differ only in case, spacing and sentence punctuation."""
    return digest(" ".join(re.sub(r"[.,!;。、]+(?!\d)|'", " ", normal(text)).split()), *context)
