"""How the parser reads the descriptions that people wrote, in witness-dev.zip's more-descriptions.txt.

python benchmarks/statements.py DATA [--show]

The parser was developed on the first half of the file. The sample is drawn from the second, and statements.csv holds
its model-labelled terms. A term is wrong when the description does not say it of the person, a hint included.
`--show` prints the sample's readings that hold a wrong term or one that has no label yet.
"""

import argparse
import csv
import random
import time
import zipfile
from collections import Counter
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import numpy as np

from passerby.core.config import Camera, Config
from passerby.core.errors import RefusedError, UsageError
from passerby.core.query.description.lexer import lex
from passerby.core.query.description.vocabulary import Lexicon
from passerby.core.query.english import HANDLING
from passerby.core.query.parser import MAX_CHARACTERS, Parser
from passerby.core.query.request import Request
from passerby.core.sdk import Phrase, Term
from passerby.core.text.words import words_of
from passerby.plugins.attributes.siglip.schema import ATTRIBUTES

SAMPLE = 200
SPENT = 200
"""An earlier sample, whose faults were mended, and so is passed over."""
LABELS = Path(__file__).with_suffix(".csv")
SCHEMA = {attribute.name: attribute for attribute in ATTRIBUTES}
PARSER, LEXICON = Parser(SCHEMA, Config()), Lexicon(SCHEMA)


def read(text: str) -> tuple[Request | UsageError, float]:
    """Also gives the CPU time in milliseconds."""
    start = time.process_time()
    try:
        outcome: Request | UsageError = PARSER.parse(text, datetime.now(UTC), {"cam-1": Camera()})
    except UsageError as error:
        outcome = error
    return outcome, 1000 * (time.process_time() - start)


def vanished(request: Request) -> list[str]:
    """Words that have no meaning to the parser, and yet stand in no phrase and no note."""
    shown = set(words_of(" ".join([*request.notes, *(phrase.text for phrase in request.query.phrases)])))
    words = lex(request.words.description, LEXICON)
    nouns = [word.text for word in words if word.entry.thing]

    def is_known(text: str) -> bool:
        """As the "messenger" of "messenger black bag" is."""
        return text in HANDLING or any(LEXICON.get(*words_of(f"{text} {noun}")) for noun in nouns)

    unknown = (word.text for word in words if word.entry.free and not shown.issuperset(words_of(word.text)))
    return [text for text in unknown if not is_known(text)]


def terms_of(request: Request) -> set[str]:
    def spell(member: Term | Phrase) -> str:
        what = "text" if isinstance(member, Phrase) else f"{member.attribute}={member.value}:{member.shade or ''}"
        return "!" * member.negated + what.rstrip(":")

    return {"|".join(sorted(set(map(spell, clause)))) for clause in request.query.clauses} - {"text"}


def report_half(name: str, texts: list[str]) -> None:
    outcomes, times_ms = zip(*map(read, texts), strict=True)
    requests = [outcome for outcome in outcomes if isinstance(outcome, Request)]
    refusals = [outcome for outcome in outcomes if isinstance(outcome, RefusedError)]
    errors = [str(outcome) for outcome in outcomes if not isinstance(outcome, Request | RefusedError)]
    lost = [word for request in requests for word in vanished(request)]
    phrases = [len(request.query.phrases) for request in requests]
    print(f"{name}: {len(texts)} descriptions, {len(errors)} errors, {len(lost)} words vanished", *errors, *lost)
    print(
        f"  {len(refusals)} refused, of which {sum(bool(each.without) for each in refusals)} can be searched without:"
    )
    print(
        "   ",
        ", ".join(f"{words} {count}" for words, count in Counter(x.words.lower() for x in refusals).most_common()),
    )
    print(f"  phrases: mean {np.mean(phrases):.1f}, most {max(phrases)}; median {np.median(times_ms):.1f} ms")


def report_longest(texts: list[str]) -> None:
    """Descriptions run together up to the limit."""
    allowed = [text for text in texts[:600] if isinstance(read(text)[0], Request)]
    longest = [" ".join(allowed[at : at + 20])[:MAX_CHARACTERS] for at in range(0, len(allowed) - 20, 10)]
    outcomes, times_ms = zip(*map(read, longest), strict=True)
    errors = sum(not isinstance(outcome, Request) for outcome in outcomes)
    print(f"{MAX_CHARACTERS} characters: median {np.median(times_ms):.0f} ms, slowest {max(times_ms):.0f} ms, ", end="")
    print(f"{errors} errors in {len(longest)}")


def report_sample(texts: list[str], *, show: bool) -> None:
    with LABELS.open(newline="") as file:
        labels = {int(row["line"]): row for row in csv.DictReader(file)}
    lines = list(range(len(texts) // 2 + 1, len(texts) + 1))
    random.Random(0).shuffle(lines)
    readings = ((line, read(texts[line - 1])[0]) for line in lines)
    sample = ((line, outcome) for line, outcome in readings if not isinstance(outcome, RefusedError))
    verdicts = Counter[str]()
    for line, request in islice(sample, SPENT, SPENT + SAMPLE):
        terms = terms_of(request) if isinstance(request, Request) else {"error"}
        right, wrong = (set(labels.get(line, {}).get(column, "").split()) for column in ("right", "wrong"))
        verdict = "wrong" if terms & wrong else "unlabelled" if terms - right else "right"
        verdicts[verdict] += 1
        if show and verdict != "right":
            print(line, verdict, texts[line - 1], "->", *sorted(terms - right))
    print(f"Sample of {SAMPLE}: {verdicts['right'] / SAMPLE:.1%} have no wrong term; ", end="")
    print(f"{verdicts['wrong']} have one, and {verdicts['unlabelled']} have a term with no label")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds witness-dev.zip")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    with zipfile.ZipFile(arguments.data / "witness-dev.zip") as archive:
        descriptions = archive.read("more-descriptions.txt").decode().splitlines()
    half = len(descriptions) // 2
    report_half("First half", descriptions[:half])
    report_half("Second half", descriptions[half:])
    report_longest(descriptions)
    report_sample(descriptions, show=arguments.show)
