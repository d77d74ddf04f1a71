"""What the model's outputs mean, in order. Training imports this, so the two cannot drift apart."""

# For each piece of a sentence: a reason to drop it, its kind, or what it asks of memory.
VETOES = ("request", "smalltalk", "fetchable", "passing", "process", "oneoff", "hypothetical", "quoted")
KEPT = ("fact", "preference", "event", "instruction", "redline", "agreement", "promise")
OPT_OUTS = ("forget", "offrecord", "private", "exclude")
LABELS = (*VETOES, *KEPT, *OPT_OUTS, "save")
KEYS = ("none", "name", "callme", "home", "employer", "occupation", "email", "phone", "birthday", "language")
FLAGS = ("other", "core", "safety", "days", "weeks", "months", "change", "asked", "minor", "slip", "several", "leans")
# For each token. `begin` is read only where a piece begins, and says that a clause does.
MARKS = ("begin", "secret", "subject", "value")
# For a pair.
RELATIONS = ("distinct", "same", "update", "ended", "partly")
TARGETS = ("spared", "target")
# A turn's role. A pair is two turns, which see each other.
ROLES = ("user", "assistant", "older", "newer", "request")
TURNS_BEFORE = 3
