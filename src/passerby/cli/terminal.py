"""Prints text that may come from users or their files, with nothing in it that a terminal would obey."""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from rich.cells import cell_len

from passerby.core.errors import UsageError

if TYPE_CHECKING:
    from pydantic import BaseModel


def plain(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


def say(text: str = "") -> None:
    sys.stdout.write(plain(text) + "\n")  # In one piece, or a line of the log could land inside it.


def warn(text: str) -> None:
    print(plain(text), file=sys.stderr)


def json_list(models: "Iterable[BaseModel]") -> None:
    """It holds one at a time, and prints nothing if the first cannot be had."""
    opening = "["
    for model in models:
        sys.stdout.write(opening + model.model_dump_json(ensure_ascii=True))
        opening = ","
    print("[]" if opening == "[" else "]")


def confirm(question: str, otherwise: str) -> None:
    print(plain(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UsageError(otherwise)


def local(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clock(seconds: float) -> str:
    if (days := seconds / 86_400) >= 3:
        return count(round(days), "day")
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """One line a row and nothing cut short, so that ids and paths can be copied."""
    lines = [[plain(cell).replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())
