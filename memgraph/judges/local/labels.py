"""What the model's outputs mean, in order. Training imports this, so the two cannot drift apart."""

VETOES = ("request", "smalltalk", "fetchable", "passing", "process", "oneoff", "hypothetical", "quoted")
KEPT = ("fact", "preference", "event", "instruction", "redline", "agreement", "promise")
LABELS = (*VETOES, *KEPT, "forget", "offrecord")
KEYS = ("none", "name", "callme", "home", "employer", "occupation", "email", "phone", "birthday", "language")
# Yes or no for each token: where it stands in its span, and what holds for the span as a whole.
MARKS = ("begin", "secret", "subject", "value")
FLAGS = ("other", "core", "safety", "days", "weeks", "months", "change", "asked", "minor")
RELATIONS = ("distinct", "same", "update", "ended")
TARGETS = ("spared", "target")
# A turn's role. A pair is two turns, which see each other.
ROLES = ("user", "assistant", "older", "newer", "request")
TURNS_BEFORE = 3
