"""Opens a chat log. A large export is read one conversation at a time, and put in date order on disk."""

import codecs
import pickle
import re
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import ijson

from memgraph import UsageError
from memgraph.cli.chatlog import Conversation, Reader, read_log, require_speech
from memgraph.cli.jsonfile import STDIN, JsonFile
from memgraph.cli.times import DateOrder
from memgraph.language.dates import moment

_STREAMED_BYTES = 8 * 2**20
_MEMBER = re.compile(r"(?:^|/)conversations(?:-\d+)?\.json$")
_HOLDS_CONVERSATIONS = re.compile(rb'"(?:mapping|chat_messages|conversations|messages)"\s*:')


@dataclass(frozen=True)
class Log:
    conversations: Callable[[], Iterator[Conversation]]  # oldest first, so that a request to forget finds its fact
    spoken: int
    skipped: int

    @staticmethod
    def of(conversations: Sequence[Conversation]) -> "Log":
        ordered = sorted(conversations, key=_start) if all(map(_start, conversations)) else conversations
        return Log(lambda: iter(ordered), sum(map(_spoken, ordered)), sum(each.skipped for each in ordered))


def open_log(path: str, thread_id: str | None, order: DateOrder | None, ignore_ids: bool) -> Log:
    """Checked whole, before anything is written."""
    file, reader = Path(path).expanduser(), Reader(thread_id, order, ignore_ids)
    if path != STDIN and file.is_file() and zipfile.is_zipfile(file):
        return _spooled(path, _members(file), reader)
    if path != STDIN and file.is_file() and file.stat().st_size > _STREAMED_BYTES:
        with file.open("rb") as opened:
            start = opened.read(2**16).removeprefix(codecs.BOM_UTF8).lstrip()
            if start.startswith(b"[") and _HOLDS_CONVERSATIONS.search(start):
                opened.seek(0)
                return _spooled(path, iter([opened]), reader)
    return Log.of(read_log(JsonFile(path), thread_id=thread_id, order=order, ignore_ids=ignore_ids))


def _members(path: Path) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive:
        names = sorted(name for name in archive.namelist() if _MEMBER.search(name))
        if not names:
            raise UsageError(f"{path} holds no conversations.json: name the zip that ChatGPT or Claude exported.")
        for name in names:
            with archive.open(name) as member:
                yield member


def _values(name: str, files: Iterator[IO[bytes]]) -> Iterator[Any]:
    try:
        for file in files:
            file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
            yield from ijson.items(file, "item", use_float=True)
    except (ijson.JSONError, UnicodeError, zipfile.BadZipFile) as error:
        raise UsageError(f"{name} is damaged or cut short ({type(error).__name__}): export it again.") from None


def _spooled(name: str, files: Iterator[IO[bytes]], reader: Reader) -> Log:
    spool, places, spoken, skipped = tempfile.TemporaryFile(), [], 0, 0  # noqa: SIM115
    for number, value in enumerate(_values(name, files), 1):

        def error_at(place: object, cause: str, number: int = number) -> UsageError:
            return UsageError(f"{name}, conversation {number:,}: {cause.rstrip('.')}.")

        for conversation in reader.conversations([value], error_at):
            places.append((_start(conversation), spool.tell()))
            pickle.dump(conversation, spool)
            spoken, skipped = spoken + _spoken(conversation), skipped + conversation.skipped

    def conversations() -> Iterator[Conversation]:
        for _, offset in sorted(places):
            spool.seek(offset)
            yield pickle.load(spool)  # our own file, which has no name

    weakref.finalize(conversations, spool.close)
    if not spoken:
        require_speech(name, ())
    return Log(conversations, spoken, skipped)


def _start(conversation: Conversation) -> float:
    """0 for one with no date."""
    at = conversation.messages[0].additional_kwargs.get("at") if conversation.messages else None
    return moment(at).timestamp() if at else 0.0 if conversation.messages else 1.0


def _spoken(conversation: Conversation) -> int:
    return sum(message.type == "human" for message in conversation.messages)
