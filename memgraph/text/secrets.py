"""Remove passwords, keys and card numbers before anything else reads a message."""

import re

REMOVED = "[secret]"

_NAMED = (
    r"(?<![a-z])(?:pass(?:word|wd|code|phrase)s?|pwd?|pin(?: code| number)?|otp|cvv|cvc|ssn|secret[ _-]?key"
    r"|(?:api|access|private|secret|license|licence|ssh|recovery|encryption)[ _-]?(?:access[ _-]?)?key"
    r"|(?:client|api|app|jwt|webhook)[ _-]?secret|token|credentials?|social security number"
    r"|(?:security|verification|recovery|backup|2fa|one-time) code|(?:seed|recovery) phrase)(?![a-z])"
    r"|密码|密碼|口令|密钥|秘钥|私钥|令牌|验证码|安全码|助记词"
)
_NAME = re.compile(_NAMED, re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;.!?](?:\s|$)|[，。；！？\n]|$")
# "password is X", "password for the router: X", "密码改成X"
_LINK = re.compile(
    r"(?P<gap>.{0,60}?)(?:(?:\s(?:is|was|are|to)\b|['’]s\b)(?: now| still| just| actually| set to)?:?\s+"
    r"|\s*[:=：]\s*|(?:就是|是|为|改成|设成|换成)了?[:：]?\s*)",
    re.IGNORECASE,
)
_VALUE = re.compile(r"""["“'‘`「][^"”'’`」\n]{1,200}["”'’`」]|\d+(?:[ -]\d+)+(?![!-~])|[!-~]+""")
_TOKEN = re.compile(r"[!-~]{4,}")
_DESCRIPTION = re.compile(
    r"(?:not|too|in|on|at|a|an|the|my|kept|stored|saved|expired|expiring|wrong|invalid|incorrect|required"
    r"|weak|strong|missing|managed|rotated|changed|reset|be|being|working|always|never)(?:\s|[.,!?]?$)"
    r"|多少|什么|啥|错|对",
    re.IGNORECASE,
)
_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,30}KEY-----|\Z)"
    r"|(?<![\w-])(?:[sprk]k[-_][\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|xox[a-z]-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|glpat-[\w-]{16,}|hf_\w{24,}|lsv2_\w{20,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    r"|(?<=Bearer )[\w.~+/=-]{12,}|(?<=://)[^\s/:@]{1,100}:[^\s/]{1,200}(?=@)"
    r"|(?<![\d-])(?:\d{3}-\d\d-\d{4}|\d{6}(?:19|20)\d{9}[\dXx])(?![\d-])",
    re.ASCII,
)
_CARD = re.compile(r"(?<![\d+])(?:\d{13,19}|\d{4}(?:[ -]\d{4}){3}(?:[ -]\d{3}(?!\d))?|\d{4}[ -]\d{6}[ -]\d{5})(?!\d)")
_CARD_WORD = re.compile(r"card|visa|amex|卡", re.IGNORECASE)
_BEFORE_NAME = re.compile(r"([!-~]{4,100})(?: is| as|\s*是) ?(?:my|our|the|我的?).{0,20}$", re.IGNORECASE)


def redact(text: str) -> str:
    text = _SHAPES.sub(REMOVED, text)
    text = _CARD.sub(lambda match: REMOVED if _is_card(match) else match[0], text)
    pieces, position = [], 0
    for name in _NAME.finditer(text):
        span = _named_value(text, name)
        if span and span[0] >= position:
            pieces += [text[position : span[0]], REMOVED]
            position = span[1]
    return "".join(pieces) + text[position:]


def _is_card(match: re.Match[str]) -> bool:
    digits = [int(digit) for digit in reversed(re.sub(r"\D", "", match[0]))]
    luhn = sum(sum(divmod(digit * 2, 10)) if i % 2 else digit for i, digit in enumerate(digits)) % 10 == 0
    return luhn or bool(_CARD_WORD.search(match.string, max(0, match.start() - 30), match.start()))


def _looks_random(token: str) -> bool:
    return bool(re.search(r"\d|[a-z][A-Z]|[^\w\s.,!?'\"()-]|\w[-_]\w+[-_]\w", token))


def _named_value(text: str, name: re.Match[str]) -> tuple[int, int] | None:
    """Where the value that goes with a word such as "password" stands."""
    start = name.end()
    rest = text[start : start + 400]
    clause = _CLAUSE_END.split(rest, maxsplit=1)[0]
    loose = name[0].lower() in ("token", "pin")  # also ordinary words
    link = _LINK.match(clause) or re.match(r"(?P<gap>.{0,40}?)[:：]\s+", rest)
    if link and not _DESCRIPTION.match(rest, link.end()):
        value = _VALUE.match(rest, link.end())
        direct = not loose and re.match(r"\W*$|\s(?:for|to|on|of|at)\b", link["gap"])
        if value and (value[0][0] in "\"“'‘`「" or (len(value[0]) > 2 and _looks_random(value[0]))):
            return start + link.end(), start + link.end() + len(value[0].rstrip(".,;"))
        if direct and len(clause) > link.end():  # a passphrase runs to the end of its clause
            return start + link.end(), start + len(clause)
    for token in _TOKEN.finditer(clause, 0, 12 if loose else 80):
        if _looks_random(token[0]):
            return start + token.start(), start + _TOKEN.match(rest, token.start()).end()  # type: ignore[union-attr]
    before = _BEFORE_NAME.search(text, max(0, name.start() - 130), name.start())
    return before.span(1) if before and _looks_random(before[1]) else None
