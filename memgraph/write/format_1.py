"""Opens a write that format 1 left paused in a checkpoint, such as one that waits for review."""

from typing import Any

_KEYS = {"entries", "judged", "replayed", "order"}


def upgraded(work: dict[str, Any]) -> dict[str, Any]:
    if not _KEYS & work.keys():
        return work
    candidates, requests, settled, failed = [], [], [], []
    for place, entry in enumerate(work.get("entries", [])):
        said = entry["candidate"]
        if decision := entry.get("decision"):
            settled.append({"decision": decision, "place": place})
            failed += [said["source"]["message_id"]] if decision["action"] == "failed" else []
        elif said.get("forget"):
            requests.append(_request(entry) | {"place": place})
        else:
            candidates.append(_candidate(entry) | {"place": place})
    progress: dict[str, Any] = {name: work[name] for name in ("replayed", "epoch", "order", "journal") if name in work}
    progress |= {"judged": {message_id: {} for message_id in work.get("judged", [])}, "failed": failed}
    progress["reviewed"] = "journal" in work
    return {"candidates": candidates, "requests": requests, "settled": settled, "progress": progress}


def _request(entry: dict[str, Any]) -> dict[str, Any]:
    return {
        "source": entry["candidate"]["source"],
        "topic": entry["candidate"]["text"],
        "refers_to": [{"message_id": entry["points_at"], "text": ""}] if entry.get("points_at") else [],
        "memories": entry.get("forgets", []),
        "mentions": entry.get("forgets_mentions", []),
        "count": entry.get("forgotten", 0),
    }


def _candidate(entry: dict[str, Any]) -> dict[str, Any]:
    corrects = entry.get("corrects", [])
    relation = {
        "repeats": [name for name in entry.get("joins", []) if name not in corrects],
        "replaces": corrects,
        "compared": entry.get("considered", []),
        "claims": entry.get("repeats", []),
        "memory": entry.get("memory", ""),
        "conflict": entry.get("conflict", False),
    }
    flags = {"held": entry.get("weak", False), "asked": entry.get("insisted", False), "lasting": True}
    return {**entry["candidate"], **flags, "relation": relation}
