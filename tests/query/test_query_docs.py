import re
from pathlib import Path

import pytest

from passerby.core.config import load_config
from passerby.core.errors import RefusedError
from passerby.plugins.attributes.siglip.schema import ATTRIBUTES

DOCS = Path(__file__).parents[2] / "docs"
QUERIES = (DOCS / "queries.md").read_text("utf-8")


def tables(text, first_heading):
    """The rows, as lists of cells, of every table whose first column has this heading."""
    bodies = re.findall(rf"^\| {first_heading} \|.*\n\|-.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    return [[cell.strip() for cell in row.split("|")[1:-1]] for body in bodies for row in body.splitlines()]


def examples(cell):
    return re.findall("`([^`]+)`", cell)


def test_attribute_table_equals_the_schema():
    assert tables(QUERIES, "Attribute") == [
        [f"`{one.name}`", ", ".join(value.name for value in one.values), ", ".join(one.shades)] for one in ATTRIBUTES
    ]


@pytest.mark.parametrize("text", [text for row in tables(QUERIES, "You type") for text in examples(row[0])])
def test_every_example_is_understood(read, text):
    request = read(text)
    assert request.query.terms or not request.query.sentence
    assert request.query.terms or request.since or request.until or request.weekly or request.cameras or request.zones


@pytest.mark.parametrize("cell", [row[1] for row in tables(QUERIES, "Left out")])
def test_what_is_left_out_is_as_documented(read, cell):
    for text in examples(cell):
        assert "left out" in read(text).notes[-1]
        assert not read(text).query.phrases


def test_the_statement_is_read_as_documented(read):
    (text,) = re.findall(r"## Statements\n\n```\n(.*?)```", QUERIES, re.DOTALL)
    assert read.looks(text) == "!hat=yes; 'top with a white collar'; gender=man; upper_color=black"


def test_example_files_work(reader_with, tmp_path):
    settings, words = re.findall(r"```toml\n(.*?)```", QUERIES, re.DOTALL)
    (tmp_path / "passerby.toml").write_text(f'dictionary = "words.toml"\n{settings}', "utf-8")
    (tmp_path / "words.toml").write_text(words, "utf-8")
    read = reader_with(dictionary=load_config(tmp_path / "passerby.toml").dictionary)
    assert read.looks("chaqueta roja sin gafas, ayer en el vestíbulo") == read.looks("red jacket, no glasses")


def test_refusals_are_as_documented(read):
    rows = tables((DOCS / "responsible-use.md").read_text("utf-8"), "Refused")
    assert rows
    for _, refused, allowed in rows:
        assert all(read(text).query.clauses for text in examples(allowed))
        for text in examples(refused):
            with pytest.raises(RefusedError):
                read(text)
