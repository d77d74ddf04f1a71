"""`memgraph demo`: the shipped conversations, through the paths of `write` and `recall`."""

import secrets
from importlib.resources import files

from memgraph.cli import output
from memgraph.cli.chatlog import read_log
from memgraph.cli.jsonfile import JsonFile
from memgraph.cli.logfile import Log
from memgraph.cli.reading import show_recall
from memgraph.cli.settings import Settings, command
from memgraph.cli.writing import require_success, write_log

_SAMPLES = {
    "memgraph-demo-en": ("english.jsonl", "Find a restaurant near where I live, with good coffee"),
    "memgraph-demo-zh": ("chinese.jsonl", "我住的地方附近有喝绿茶的店吗？"),
}
_BUDGET = 300


@command("json", "model", "embeddings")
def demo(settings: Settings) -> None:
    """Watch a conversation become memories and come back as a block. Needs no key.

    Each run starts the users memgraph-demo-en and memgraph-demo-zh afresh, and touches no other.
    """
    # The samples carry no times, so they never expire; a new thread makes them messages not yet heard.
    thread_id, shown = f"demo-{secrets.token_hex(3)}", []
    with settings.opened(create=True) as memory:
        for user, (name, query) in _SAMPLES.items():
            text = files(__package__).joinpath("samples", name).read_text("utf-8")
            memory.erase(user)
            decisions = write_log(memory, user, Log.of(read_log(JsonFile(name, text), thread_id=thread_id))).shown
            require_success(decisions)
            recalled = memory.recall(user, query, budget=_BUDGET)
            shown.append({"user": user, "decisions": decisions, "query": query, "recall": recalled})
            if not settings.json:
                output.say(f"$ memgraph write {name} --user {user}", "bold")
                output.decisions_table(decisions)
                output.say(f'\n$ memgraph recall "{query}" --user {user} --budget {_BUDGET}', "bold")
                show_recall(recalled)
                output.say()
    if settings.json:
        output.print_json(shown)
    else:
        output.say("Next, on the same store: memgraph list, memgraph ui, or memgraph chat --user me")
