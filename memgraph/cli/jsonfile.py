"""Read JSON or JSON Lines, and find the line that an object came from."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from memgraph import UsageError

STDIN = "-"
_STRING_OR_BRACE = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}]', re.DOTALL)
_VISIBLE = re.compile(r"[^\s\ufeff]")  # joined files have a byte-order mark in the middle


def read_text(path: str) -> str:
    try:
        return (sys.stdin.buffer.read() if path == STDIN else Path(path).expanduser().read_bytes()).decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{_name(path)}, line {line}: this is not UTF-8 text. Save it as UTF-8.") from None


class JsonFile:
    def __init__(self, path: str, text: str | None = None) -> None:
        self.name = _name(path)
        self._text = re.sub(r"\r\n?", "\n", read_text(path) if text is None else text)
        self._objects: list[dict[str, Any]] = []  # in the order that they close
        self._starts: list[int] = []
        self.values: list[Any] = []
        decoder, end = json.JSONDecoder(object_hook=self._keep, strict=False), 0
        while found := _VISIBLE.search(self._text, end):
            try:
                value, end = decoder.raw_decode(self._text, found.start())
            except (ValueError, RecursionError) as error:
                raise self._not_json(error, found.start()) from None
            self.values.append(value)
            self._starts.append(found.start())
        if not self.values:
            raise UsageError(f"{self.name} is empty.")

    def error(self, culprit: object, cause: str) -> UsageError:
        """`culprit` is one of the file's objects or top-level values."""
        return UsageError(f"{self.name}, line {self._line(self._offset(culprit))}: {cause.rstrip('.')}.")

    def _keep(self, parsed: dict[str, Any]) -> dict[str, Any]:
        self._objects.append(parsed)
        return parsed

    def _line(self, offset: int) -> int:
        return self._text.count("\n", 0, offset) + 1

    def _offset(self, culprit: object) -> int:
        opened, closing = [], iter(self._objects)
        for token in _STRING_OR_BRACE.finditer(self._text):
            if token[0] == "{":
                opened.append(token.start())
            elif token[0] == "}":
                start = opened.pop()
                if next(closing) is culprit:
                    return start
        return next((start for start, value in zip(self._starts, self.values, strict=True) if value is culprit), 0)

    def _not_json(self, error: Exception, start: int) -> UsageError:
        first = self._line(start)
        if not isinstance(error, json.JSONDecodeError):
            return UsageError(f"{self.name}, line {first}: the JSON is nested too deeply or holds a huge number.")
        within = f", in the value that starts on line {first}" if first != error.lineno else ""
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return UsageError(
            f"{self.name}, line {error.lineno}, column {error.colno}: not valid JSON or JSON Lines ({cause}{within})."
        )


def _name(path: str) -> str:
    return "standard input" if path == STDIN else path
