"""Remove passwords, keys and card numbers before anything else reads a message."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memgraph.language.dates import find_dates, moment

REMOVED = "[secret]"
# What redacting middleware leaves: [REDACTED_EMAIL], <email_hash:1a2b3c4d>, ana@****.org
PLACEHOLDER = re.compile(r"\[secret]|\[REDACTED\w*]|<\w+_hash:\w+>|[@.-]\*{4}|\*{4}[@.-]|\*\.\*\.\*")
Span = tuple[int, int]

_NAME = re.compile(
    r"(?<![a-z])(?:pass[ -]?(?:word|wd|code|phrase)s?|pwd?|pin(?: code| number)?|otp|cvv2?|cvc|ssn"
    r"|(?:api|access|private|secret|licen[cs]e|ssh|recovery|encryption|wi-?fi|wpa2?|product|signing)[ _-]?key"
    r"|(?:client|api|app|jwt|webhook|2fa|totp)[ _-]?secret|token|credentials?|login|social security number"
    r"|(?<=_)(?:key|secret|pass)(?=\W{0,2}[:=])|secret(?=\W?[:=])|(?<=/)pass|(?<=, )pass(?=:| is )"
    r"|(?:security|verification|recovery|backup|2fa|one-time|access|door|gate|alarm|unlock|safe|lock"
    r"|garage|keypad|padlock|lock ?box|key ?box|locker|entry|entrance|intercom|disarm|atm) (?:codes?|combination|combo)"
    r"|(?:seed|recovery|mnemonic) phrase)(?![a-z])"
    # The name of something else, such as a password manager.
    r"(?! (?:managers?|polic(?:y|ies)|resets?|lengths?|limits?|budgets?|counts?|usage|windows?|rules?|fields?|pages?"
    r"|screens?|hash(?:ing|es)?|rotation|expir\w+|requirements?|vault|protected)\b)"
    r"|(?:密[码碼]|口令|[密秘私][钥鑰]|令牌|验证码|驗證碼|安全码|门禁码|[开解]锁码|开门码|门锁码|助记词)(?![学學锁箱本]|管理|策略|长度|规则)",
    re.IGNORECASE,
)
# Also ordinary words: only a value that looks like a secret, and stands right beside them, counts.
_ORDINARY = ("token", "pin", "login", "credential", "credentials", "secret", "pwd")
_AMBIGUOUS = ("pin code", "口令")  # also India's postcode, and a shop's coupon
_CLAUSE_END = re.compile(r"[,;.!?](?:\s|$)|[，。；！？\n]")
# "password is X", "password for the router: X", "密码改成X"
_LINK = re.compile(
    r"(?P<gap>.{0,60}?)(?:(?:\s(?:is|was|are|be|to(?! (?:the|my|our)\b))\b|['’]s\b)"
    r"(?: now| still| just| actually| set to| changed to)*:?\s+"
    r"|\s*[:=：]\s*|(?:就是|是|为|[改设换][置]?[成为])了?[:：]?\s*)",
    re.IGNORECASE,
)
_LINK_ACROSS = re.compile(r"(?P<gap>[^\n,.;:=]{0,40}?)(?:[:：] *\n|\? [Ii]t(?:['’]s| is) )\s*")
_OWN_GAP = re.compile(r"\W*$|\s(?:for|to|on|of|at)\b|(?:现在|已经|还)$", re.IGNORECASE)
_QUOTES = "\"“'‘`「"
_VALUE = re.compile(rf"""[{_QUOTES}][^"”'’`」\n]{{1,200}}["”'’`」]|\d+(?:[ -]\d+)+(?![!-+/-~])|[!-~]+""")
_TOKEN = re.compile(r"[!-~]{4,}|\d{3}")
_PAIRED = re.compile(r" ?/ ?[!-~]+")  # "name / password"
_DESCRIPTION = re.compile(
    r"(?:not|no|too|so|very|really|in|on|at|an?|the|my|kept|stored|saved|expired|expiring|wrong|invalid|incorrect"
    r"|required|weak|strong|long|short|hard|easy|missing|managed|rotated|changed|reset|be|being|working|always|never"
    r"|something|different|unique|generated|written|stolen|leaked|compromised|sent|anyone|anybody|me|you|them)"
    r"(?:\s|[.,!?]|$)|多少|什么|啥|错|对|不|我|随机|用|由|了",
    re.IGNORECASE,
)
_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{0,40}-----|\Z)"
    r"|(?<![\w-])(?:[sprk]k[-_][\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|xox[a-z]-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|glpat-[\w-]{16,}|hf_\w{24,}|(?:lsv2|npm|gsk|whsec)_\w{20,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    r"|(?<=Bearer )[\w.~+/=-]{12,}|(?<=: Basic )[\w+/=]{8,}|(?<=://)[^\s/:@]{0,100}:[^\s/]{1,200}(?=@)"
    r"|(?<![\d-])(?:\d{3}-\d\d-\d{4}|\d{6}(?:19|20)\d{9}[\dXx])(?![\d-])"
    # A long run of both cases and digits, outside a path or an address.
    r"|(?<![\w/.+=-])(?=[\w+]{0,30}\d)(?=[\w+]{0,30}[a-z])(?=[\w+]{0,30}[A-Z])[A-Za-z\d+]{32,}=*",
    re.ASCII,
)
_CARD = re.compile(r"(?<![\d+])(?:\d{13,19}|\d{4}(?:[ -]\d{4}){3}(?:[ -]\d{3}(?!\d))?|\d{4}[ -]\d{6}[ -]\d{5})(?!\d)")
_CARD_WORD = re.compile(r"card|visa|amex|卡", re.IGNORECASE)
_BEFORE_NAME = re.compile(
    r"(?<![!-~])([!-~]{4,100})(?: is| as|,? that's|\s*就?是|\s*作为) ?(?:my|our|the|我的?)?[\w ]{0,20}$", re.IGNORECASE
)
_LOCK = r"(?:door|gate|garage|alarm|safe|(?:pad)?lock|keypad|lock ?box|key ?box|locker)"
# A lock named with no word for its code, or after that word. A year or a price has a unit behind it.
_LOCK_CODE = re.compile(
    rf"(?:\b(?:code|combination|combo) (?:for|to|on|of) (?:[\w'’]+ ){{0,3}}{_LOCK}(?: is|:)(?: now)? "
    rf"|\b{_LOCK} (?:opens|unlocks|disarms) with "
    r"|(?:门锁|門鎖|[码能纹子车]锁|门禁|保险[柜箱]|车库门|[报警][警报]器)的?(?:号码)?"
    r"(?:就?是|为|[改设换][成为]了?|[:：])? ?)"
    r"([#*]?(?:\d{4,12}|\d{1,3}(?:[ -]\d{1,3}){2,5})[#*]?)(?![\d-]|[a-z]| ?[年块元多点个型款])",
    re.IGNORECASE,
)
_LOGS_IN = re.compile(
    r"\b(?:log|sign)(?:s|ged|ed|ging|ing)?[ -]?(?:in|on)(?:to)?\b|\buser ?name\b"
    r"|登[录陆入]|[账帐]号|用户名",
    re.I,
)
_LOGIN_PAIR = re.compile(
    r"(?:\b(?:with|using|as|is) |[:：用是为] ?)([\w.@+-]{2,64}(?: ?[/／] ?| and | ?和 ?)([!-~]{6,100}))",
    re.I | re.ASCII,
)
_ASKS = re.compile(r"[?？]|\b(?:enter|provide|send|give|type|paste|share|tell|confirm)\b|请|告诉", re.IGNORECASE)
_NOT_RANDOM = re.compile(
    r"(?:19|20)\d\d(?:-\d\d-\d\d|s)?|\d+(?:st|nd|rd|th|-\w+)|2fa|1password|lastpass|keepass\w*", re.I
)
_UNBROKEN = re.compile(r"[!-~]{1,200}")
_PATH = re.compile(r"(?:~|\.{1,2}|/[a-z]+|[A-Z]:)[/\\][\w./\\@+-]+|https?://[a-z\d./_-]+")
_VARIABLE = re.compile(
    r"\$\{\w+}|\$?(?:[A-Z][A-Z\d]+_)+(?:KEY|TOKEN|SECRET|PASS(?:WORD)?|PWD|UR[LI]|ID|PATH|FILE|CREDENTIALS)(?:_[A-Z\d]+)*"
    r"|(?:os\.environ|os\.getenv|process\.env)\W.*"
)
_IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}(?:[:/]\d{1,5})?")
_DATE = re.compile(r"(?:19|20)\d\d([-/.])\d\d?(?:\1\d\d?(?:T[\d:.+Z-]+)?)?|\d\d?/(?:\d\d?/)?(?:20)?\d\d")
# It may be a secret too, and then a word such as "token" says so.
_HASH = re.compile(r"sha\d+:[a-f\d]+|[a-f\d]{32,64}|[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}")
_IDENTIFIER_NAME = re.compile(
    r"(?<![a-z])(?:tracking|order|booking|reservation|reference|ref|ticket|invoice|serial|claim|policy|flight|commit|hash"
    r"|microchip|imei|isbn|sku|plate|model|membership)(?![a-z])|单号|订单|编号|序列号|型号|车牌|航班|工号|会员号"
    # These name only what stands right behind them: "an error with 4111…" is about a card.
    r"|(?<![a-z])(?:part|permit|barcode|port|error|handle|gamertag|coupon|promo)(?: number| code| is)* $"
    r"|(?:发票|条码|端口|报错|错误码|优惠[码券])(?:号码?)?[是为]? ?$",
    re.IGNORECASE,
)


class _Value(NamedTuple):
    span: Span
    is_guess: bool


def redact(text: str, *, after: str = "", found: Sequence[Span] | None = None, elsewhere: Iterable[str] = ()) -> str:
    """The text without its secrets. `after` is the message that it answers, which may ask for one or hold one.

    `found` are those that a model saw in it, which then stand in for the `guesses`. `elsewhere` are those of the
    messages around it.
    """
    spans = _spans(text, found)
    # A secret is often said twice, or read back, with nothing beside it to mark it.
    known = {text[start:end] for start, end in spans} | secrets_in(after)
    spans += [said.span() for secret in elsewhere if len(secret) > 3 for said in re.finditer(re.escape(secret), text)]
    known = {bare for secret in known if _looks_random(bare := _bare(secret))}
    question = after[-200:]
    asked = len(text) < 200 and _NAME.search(question) and _ASKS.search(question)
    if known or asked:
        for token in _TOKEN.finditer(text):
            bare = _bare(token[0])
            if bare in known or (asked and _looks_random(bare) and not _is_plain(bare)):
                start = token.start() + token[0].index(bare)
                spans.append((start, start + len(bare)))
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], REMOVED]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def redact_screened(text: str) -> str:
    """For words of a message that a model has screened, where a guess would undo what it cleared."""
    return redact(text, found=[])


def without(text: str, secrets: Iterable[str]) -> str:
    """The text without these secrets, nor any part of one that looks like a secret by itself."""
    secrets = [secret for secret in map(_bare, secrets) if secret and secret not in REMOVED]
    parts = (_bare(token) for secret in secrets for token in _TOKEN.findall(secret) if _looks_random(token))
    for secret in sorted({*secrets, *parts}, key=len, reverse=True):
        before, after = ("[0-9]" if end.isdigit() else "[a-z]" for end in (secret[0], secret[-1]))
        whole = rf"(?:(?<!{before})|(?!{before})){re.escape(secret)}(?:(?!{after})|(?<!{after}))"
        text = re.sub(whole, REMOVED, text, flags=re.IGNORECASE)
    return text


def is_harmless(text: str, span: Span) -> bool:
    """Whether what a model took for a secret has the form, or the name, of something else."""
    word = _word_at(text, span)
    is_hash = _HASH.fullmatch(_bare(word)) and not _NAME.search(text, max(span[0] - 100, 0), span[1] + 100)
    return bool(is_hash) or _is_plain(word) or _is_in_a_date(text, span) or _is_named_identifier(text, span)


def secrets_in(text: str, found: Sequence[Span] | None = None) -> set[str]:
    return {text[start:end] for start, end in _spans(text, found)}


def guesses(text: str) -> list[Span]:
    """Codes that only stand near a word such as "password". Some are its length, its price or its error."""
    return [value.span for value in _named_values(text) if value.is_guess]


def _spans(text: str, found: Sequence[Span] | None) -> list[Span]:
    named = [value.span for value in _named_values(text) if found is None or not value.is_guess]
    return [*_shaped(text), *named, *(found or ())]


def _shaped(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _SHAPES.finditer(text))
    yield from (match.span() for match in _CARD.finditer(text) if _is_card(match))
    yield from (match.span(1) for match in _LOCK_CODE.finditer(text))
    for pair in _LOGIN_PAIR.finditer(text):
        if _is_password(pair[2]) and _LOGS_IN.search(text, max(0, pair.start() - 60), pair.end() + 12):
            yield pair.start(1), pair.start(1) + len(pair[1].rstrip(".,;"))


def _named_values(text: str) -> Iterator[_Value]:
    reached = 0
    for name in _NAME.finditer(text):
        if name.start() >= reached and (value := _named_value(text, name)):
            reached = value.span[1]
            yield value


def _is_in_a_date(text: str, span: Span) -> bool:
    """One of more than a year, since four digits alone can be a PIN."""
    start = max(span[0] - 30, 0)
    dates = find_dates(text[start : span[1] + 30], moment(None))
    return any(date.start <= span[0] - start < date.end and date.end - date.start > 5 for date in dates)


def _is_plain(token: str) -> bool:
    return _points_elsewhere(token) or any(form.fullmatch(_bare(token)) for form in (_DATE, _IP_ADDRESS))


def _points_elsewhere(token: str) -> bool:
    """A path, an address or the name of a variable says where a secret is, and is none."""
    token = token.strip("\"“”'‘’`「」()*,;:!?").rstrip(".")
    return any(form.fullmatch(token) for form in (_PATH, _VARIABLE))


def _is_named_identifier(text: str, span: Span) -> bool:
    """The last name before it counts: "the card's tracking number" is one, and "the booking's PIN" is not."""
    *earlier, nearest = _IDENTIFIER_NAME.split(_lead(text, span))
    return bool(earlier) and not (_NAME.search(nearest) or _CARD_WORD.search(nearest))


def _lead(text: str, span: Span) -> str:
    """The words of its clause that stand before it."""
    return _CLAUSE_END.split(text[max(span[0] - 60, 0) : span[0]])[-1]


def _word_at(text: str, span: Span) -> str:
    """With whatever touches it on either side."""
    before, after = _UNBROKEN.match(text[max(span[0] - 200, 0) : span[0]][::-1]), _UNBROKEN.match(text, span[1])
    return f"{before[0][::-1] if before else ''}{text[slice(*span)]}{after[0] if after else ''}"


def _bare(token: str) -> str:
    return token.strip("\"“”'‘’`「」()*.,;:!?")


def _is_card(match: re.Match[str]) -> bool:
    digits = [int(digit) for digit in reversed(re.sub(r"\D", "", match[0]))]
    luhn = sum(sum(divmod(digit * 2, 10)) if i % 2 else digit for i, digit in enumerate(digits)) % 10 == 0
    issued = luhn and 2 <= digits[-1] <= 6
    if _is_named_identifier(match.string, match.span()):
        return False
    return issued or bool(_CARD_WORD.search(match.string, max(0, match.start() - 30), match.start()))


def _is_password(token: str) -> bool:
    """Stricter than `_looks_random`, as people also sign in with "Google / GitHub" or two addresses."""
    is_address = re.search(r"@[\w-]+\.[a-z]|^/|\.\w+/", token)
    return _looks_random(token) and not _bare(token).isalpha() and not is_address


def _looks_random(token: str) -> bool:
    token = _bare(token)
    if len(token) < 3 or REMOVED[1:] in token or _NOT_RANDOM.fullmatch(token):
        return False
    return bool(re.search(r"\d|[a-z]{2}[A-Z][a-z]|[^\w\s.,!?'\"()/-]|\w[-_][^\W_]{1,30}[-_]\w", token))


def _named_value(text: str, name: re.Match[str]) -> _Value | None:
    """Where the value that goes with a word such as "password" stands."""
    start = name.end()
    if text[start : start + 1] != "=" and "://" in _word_at(text, name.span()):  # part of an address
        return None
    rest = text[start : start + 400]
    clause = _CLAUSE_END.split(rest, maxsplit=1)[0]
    ordinary = name[0].lower() in _ORDINARY and name[0] != "PIN"
    link = _LINK_ACROSS.match(rest) or _LINK.match(clause)
    if link and rest.startswith(REMOVED, link.end()):
        return None
    if link and not _DESCRIPTION.match(rest, link.end()):
        first, own = start + link.end(), _OWN_GAP.match(link["gap"])
        if value := _VALUE.match(text, first):
            last = _PAIRED.match(text, value.end()) or value
            words = text[first : last.end()].rstrip(".,;")
            is_date = text[last.end() : last.end() + 1] == "年" or (_DATE.fullmatch(words) and not own)
            if is_date or _points_elsewhere(words) or (not own and _is_named_identifier(text, (first, first))):
                return None
            if (own or not ordinary) and (words[:1] in _QUOTES or words.isdigit() or _looks_random(words)):
                return _Value((first, first + len(words)), is_guess=not own or name[0].lower() in _AMBIGUOUS)
        if own and not ordinary:  # a passphrase runs to the end of its clause
            phrase = _CLAUSE_END.split(text[first : first + 400], maxsplit=1)[0]
            is_phrase = phrase and not any(map(_points_elsewhere, phrase.split()))
            return _Value((first, first + len(phrase)), is_guess=False) if is_phrase else None
    for token in _TOKEN.finditer(clause, 0, 80):
        whole = _TOKEN.match(text, start + token.start()) or token
        is_other = _is_plain(whole[0]) or _is_named_identifier(clause, token.span())
        if _looks_random(token[0]) and token.start() <= (2 if ordinary else 80) and not is_other:
            return _Value((whole.start(), whole.start() + len(whole[0].rstrip(".,;"))), is_guess=True)
    before = _BEFORE_NAME.search(text, max(0, name.start() - 130), name.start())
    if before and _looks_random(before[1]) and not _is_plain(before[1]):
        return _Value(before.span(1), is_guess=ordinary or bool(clause.strip()))
    return None
