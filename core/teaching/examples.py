"""Finds the labelled pictures in a folder or a CSV file."""

from dataclasses import dataclass
from pathlib import Path

from passerby.core.errors import InputFailure, SourceError, UsageError
from passerby.core.passwords import shown
from passerby.core.sdk import Source
from passerby.core.text.sheets import read_sheet

MOST_EXAMPLES = 20_000


@dataclass(frozen=True)
class Example:
    location: str
    label: str
    person: str = ""
    """Pictures of one person are kept on one side of each split in cross-validation."""


def find_examples(path: Path, attribute: str, photos: Source) -> tuple[list[Example], list[InputFailure]]:
    if not path.exists():
        raise UsageError(f"{path}: there is no such file or folder.")
    examples, failures = _in_folder(path, photos) if path.is_dir() else (_in_sheet(path, attribute), [])
    if len(examples) > MOST_EXAMPLES:
        raise UsageError(f"{path}: there are {len(examples):,} examples and the limit is {MOST_EXAMPLES:,}. Use fewer.")
    return examples, failures


def _in_folder(path: Path, photos: Source) -> tuple[list[Example], list[InputFailure]]:
    examples, failures, root = [], [], path.resolve()
    try:
        for location in photos.find(str(root)):
            label, *inside = Path(location).relative_to(root).parts
            if inside and (root / label).is_dir():
                examples.append(Example(location, shown(label)))
            else:
                failures.append(InputFailure(shown(location), "it lies in no value's subfolder"))
    except SourceError as error:
        failures.append(InputFailure(shown(str(root)), shown(str(error))))
    if not examples:
        raise UsageError(f"{path}: no subfolder holds pictures. Make one for each value, such as yes and no.")
    return examples, failures


def _in_sheet(path: Path, attribute: str) -> list[Example]:
    files = ("path", "filename", "image", "picture", "photo")
    # The attribute comes last, so that its heading stands for it even if it is one of the others.
    columns = {
        "file": files,
        "person": (),
        "value": ("label",),
        "own": (attribute, attribute.replace("color", "colour")),
    }
    rows = [row.cells for row in read_sheet(path, columns) if row.cells["file"]]
    column = "own" if any(row["own"] for row in rows) else "value"
    folder = path.absolute().parent
    examples = [
        Example(str(folder / Path(row["file"].replace("\\", "/"))), row[column], row["person"])
        for row in rows
        if row[column]
    ]
    if not examples:
        raise UsageError(f"{path}: no row has a label. Put them in a column headed {attribute!r} or 'value'.")
    return examples
