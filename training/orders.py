"""Sets orders behind real task prompts, where they hold for that task alone, and lasting rules beside them."""

from training import sources
from training.markup import Turn
from training.variation import is_chinese, is_plain, joined

_PROMPT_BYTES = 400


def behind_prompts(conversations, chance, count):
    """Three in four end with orders. The rest end with a rule, so that its place alone decides nothing."""
    openings = [turns[0] for turns in conversations if turns[0].role == "user"]
    prompts = [turn for turn in openings if not turn.marks and 60 < len(turn.text.encode()) < _PROMPT_BYTES]
    rules = [turn for turn in openings if is_plain([turn]) and _is_a_rule(turn)]
    orders = [Turn("user", order) for [order] in sources.table("orders.txt")]
    found = []
    for prompt in chance.choices(prompts, k=count):
        endings, most = (rules, 1) if chance.random() < 0.25 else (orders, chance.choice([1, 1, 2, 3]))
        own = [turn for turn in chance.sample(endings, 40) if is_chinese(turn.text) == is_chinese(prompt.text)]
        joint = chance.choice([" ", "\n"]) if prompt.text[-1] in ".?!。？！" else "\n"
        for ending in own[:most]:
            prompt = joined(prompt, ending, joint)
        found.append([prompt])
    return found


def _is_a_rule(turn):
    return len(turn.text.encode()) < 160 and [mark.labels[0] for mark in turn.marks] in (["instruction"], ["redline"])
