"""LongMemEval behind the default gate: evidence and answers within 1,000 tokens, and the share of text stored."""

import uuid
from datetime import datetime

from common import arguments, fresh, read_json, share


def when(text):
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M")


def opaque(*parts):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))


def threads(question):
    dated = sorted(zip(question["haystack_dates"], question["haystack_sessions"], strict=True), key=lambda d: d[0])
    for number, (date, turns) in enumerate(dated):
        yield opaque(number), when(date), [turn | {"id": opaque(number, i)} for i, turn in enumerate(turns)]


def write(memory, question):
    for thread, at, turns in threads(question):
        messages = [{name: turn[name] for name in ("role", "content", "id")} for turn in turns]
        memory.write(question["question_id"], messages, at=at, thread_id=thread)


def measure(memory, question):
    """The share of evidence packed, whether the answer is in the block, and characters stored and typed."""
    user, at = question["question_id"], when(question["question_date"])
    typed = [turn for _, _, turns in threads(question) for turn in turns if turn["role"] == "user"]
    evidence = [turn for turn in typed if turn.get("has_answer")]
    if question["question_type"] == "knowledge-update":
        evidence = evidence[-1:]
    result = memory.recall(user, question["question"], budget=1000, at=at)
    packed = {source.message_id for record in result.memories for source in record.sources}
    answer = str(question["answer"]).lower()
    verbatim = any(answer in turn["content"].lower() for turn in evidence)
    return (
        sum(turn["id"] in packed for turn in evidence) / len(evidence),
        answer in result.block.lower() if verbatim else None,
        sum(len(record.text) for record in memory.list(user, at=at)),
        sum(len(turn["content"]) for turn in typed),
    )


def report(rows):
    evidence, answers, stored, typed = zip(*rows, strict=True)
    print("evidence:", share(evidence))
    print("answer in block:", share(answer for answer in answers if answer is not None))
    print(f"stored share: {sum(stored) / sum(typed):.3f}")


def main():
    parser = arguments(__doc__, "LongMemEval-S questions, in the official format")
    parser.add_argument("--every", type=int, default=1, help="score only every nth question")
    options = parser.parse_args()
    rows = []
    for question in read_json(options.data)[:: options.every]:
        memory = fresh()
        write(memory, question)
        rows.append(measure(memory, question))
    report(rows)


if __name__ == "__main__":
    main()
