"""The words that may open an order, shared by the readers of explicit requests."""

import re


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


LEAD = (
    r"^\W{0,8}(?:(?:oh|ok|okay|and|also|but|so|now|hey|hi|actually|btw|by the way|please|pls|just|kindly|sorry|wait"
    r"|one more thing|important|on second thoughts?|go ahead and|(?:can|could|would|will) you"
    r"|i(?: want| need|'d like| would like) you to|you (?:can|should|must|need to))\b\W{0,4}){0,6}"
)
LEAD_ZH = (
    r"^\W{0,8}(?:(?:对了|另外|还有|算了|请|請|麻烦|你|您"
    r"|帮我|幫我|给我|替我|一定|务必|千万|要|先|能不能|可以|我希望)\W{0,4}){0,6}"
)
# What stands before a verb to forbid it.
DO_NOT = (
    r"(?:don'?t|do not|(?:you )?(?:don'?t|do not) (?:need|have) to"
    r"|you (?:shouldn't|should not|mustn't|must not|needn't)"
    r"|(?:there's )?no need to|i (?:don'?t|do not) want you to|i(?:'d| would) (?:rather|prefer) you (?:didn'?t|not)"
    r"|(?<=you )not|(?<=please )not)"
)
DO_NOT_ZH = r"(?:[别別]|不要|不用|不必|不许|不准|无需|不需要|我不(?:想|希望)[让要]?你)再?"
