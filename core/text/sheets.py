"""Reads a table of text, as a spreadsheet or an editor saves it, and makes text safe to write into one."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from passerby.core.errors import UsageError

LARGEST_BYTES = 100_000_000
HEADER_WITHIN_LINES = 20
BEFORE_A_FORMULA = re.compile(r'^(?=[\t\r\n])|(?:^|(?<=[;\t\r\n]))(?=(?:[^\S\t\r\n]|")*[-=+@\uff0d\uff1d\uff0b\uff20])')
"""A spreadsheet that splits at semicolons starts cells inside a text. East Asian ones also run full-width signs."""


@dataclass(frozen=True)
class SheetRow:
    line: int
    cells: Mapping[str, str]
    """By column, without spaces around them. A column that the sheet lacks is there, and empty."""
    others: Mapping[str, str] = field(default_factory=dict)
    """The filled cells of the columns that are not listed, by their headings."""


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise UsageError(f"{path}: the file is larger than {LARGEST_BYTES // 10**6} MB. Split it.")
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Check the path and its permissions.") from None
    if text is None or "\0" in text:
        raise UsageError(f'{path}: the file is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8").')
    return text


def read_sheet(path: Path, columns: Mapping[str, Sequence[str]]) -> list[SheetRow]:
    """The rows under the header, less empty ones.

    `columns` gives the other headings that each column goes by. The first column must be there.
    Headings match whatever their case. Commas, semicolons, tabs or bars part the cells.
    """
    text, key = read_text(path), next(iter(columns))
    meanings = {_plain(heading): name for name, others in columns.items() for heading in (name, *others)}
    top = text.split("\n", HEADER_WITHIN_LINES)[:HEADER_WITHIN_LINES]
    headers = [
        (len(set(names) - {None}), -line, delimiter, names)
        for line, content in enumerate(top, 1)
        for delimiter in ",;\t|"
        if key in (names := [meanings.get(_plain(cell)) for cell in content.split(delimiter)])
    ]
    if not headers:
        usual = ", ".join(list(columns)[:3])
        raise UsageError(f"{path}: no column is headed {key!r}. Start with a row of headings, such as: {usual}.")
    _, minus_line, delimiter, _ = max(headers, key=lambda header: (*header[:2], len(header[3])))
    skipped = -minus_line - 1
    reader = csv.reader(
        io.StringIO(text.split("\n", skipped)[-1]), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        headings = [cell.strip() for cell in next(reader)]
        header = [meanings.get(_plain(cell)) for cell in headings]
        if twice := [name for name in columns if header.count(name) > 1]:
            raise UsageError(f"{path}: two columns stand for {twice[0]!r}. Rename or remove one.")
        rows = []
        for cells in ([cell.strip() for cell in raw] for raw in reader):
            line = skipped + reader.line_num
            if any(cells[len(header) :]):
                raise UsageError(f"{path}, line {line}: more cells than headings. Quote cells that hold {delimiter!r}.")
            named = {name: cell for name, cell in zip(header, cells, strict=False) if name}
            if any(named.values()) and [meanings.get(_plain(cell)) for cell in cells] != header:
                others = {
                    text: cell for text, name, cell in zip(headings, header, cells, strict=False) if cell and not name
                }
                rows.append(SheetRow(line, dict.fromkeys(columns, "") | named, others))
    except csv.Error as error:
        raise UsageError(f"{path}, line {skipped + reader.line_num}: {error}. Check the quotation marks.") from None
    return rows


def inert(cell: str) -> str:
    """With an apostrophe before whatever a spreadsheet would run."""
    return BEFORE_A_FORMULA.sub("'", cell)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()
