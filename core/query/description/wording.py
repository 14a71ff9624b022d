"""Takes words out of a description so that the rest still reads as English, and says what was taken."""

from collections.abc import Iterable, Sequence
from itertools import dropwhile, groupby, takewhile

from passerby.core.query.description.lexer import JOINERS, LEADS, NEGATIONS, Word
from passerby.core.query.description.omissions import Omission
from passerby.core.query.english import Role

_CONTENT = (None, Role.STYLE, Role.PERSON, Role.WHERE)


def cut(text: str, words: Sequence[Word], spans: Sequence[tuple[int, int]]) -> str:
    """Connectives go too where they would dangle, and so does a sentence in which nothing is left."""
    gone = [_overlaps(word, spans) for word in words]
    if not any(gone):
        return text
    ends = [at + 1 for at, word in enumerate(words) if word.ends_sentence]
    for first, last in zip([0, *ends], [*ends, len(words)], strict=True):
        content = [at for at in range(first, last) if words[at].role in _CONTENT and not gone[at]]
        after = content[-1] + 1 if content else first
        if any(gone[after:last]):
            last -= bool(content) and words[last - 1].ends_sentence
            gone[after:last] = [True] * (last - after)
    kept: list[tuple[Word, str]] = []
    for at, word in enumerate(words):
        said = text[words[at - 1].end if at else 0 : word.end]
        if at and gone[at - 1] and not gone[at]:
            dangling = list(takewhile(lambda pair: not _stands(pair[0]), reversed(kept)))
            gone[at] = word.role in (*JOINERS, Role.BUT) and not word.ends_sentence and bool(dangling or not kept)
            if word.role is Role.PRONOUN:
                del kept[len(kept) - len(dangling) :]
                said = f", {word.text}" if kept and not kept[-1][0].ends_sentence else said
            gone[at] |= word.text == "," and bool(kept) and kept[-1][0].ends_sentence
            said = word.text if word.role is Role.COMMA else said if said[0] == "," else f" {said.lstrip(' -')}"
        if not gone[at]:
            kept.append((word, said))
    return ("".join(said for _, said in kept) + ("" if gone[-1] else text[words[-1].end :])).strip(" ,")


def _stands(word: Word) -> bool:
    return word.role in _CONTENT or word.ends_sentence


def cut_refused(text: str, words: Sequence[Word], spans: Sequence[tuple[int, int]]) -> str:
    """The "not" of "not Asian, red coat" goes too, or it would pass to the coat. That of "no hijab or hat" stays."""
    spans = list(spans)
    for at, word in enumerate(words):
        rest = dropwhile(lambda word: word.role in LEADS, words[at + 1 :])
        refused = list(takewhile(lambda word: _overlaps(word, spans), rest)) if word.role in NEGATIONS else []
        if refused and not text[refused[-1].end :].lower().startswith((" or ", " nor ")):
            spans.append((word.start, refused[-1].end))
    for start, end in spans:  # The "color" of "man of color" is a hedge, and so no word.
        text = text[:start] + " " * (end - start) + text[end:]
    return " ".join(cut(text, words, spans).split())


def _overlaps(word: Word, spans: Sequence[tuple[int, int]]) -> bool:
    return any(start < word.end and word.start < end for start, end in spans)


def unread(
    text: str, words: Sequence[Word], omissions: Iterable[Omission], read: Sequence[tuple[int, int]]
) -> list[Omission]:
    """What is left of the omissions without the spans that another reader has understood."""
    left = []
    for omission in omissions:
        own = [word for word in words if _overlaps(word, [omission[:2]])]
        runs = [(is_read, list(run)) for is_read, run in groupby(own, lambda word: _overlaps(word, read))]
        if not any(is_read for is_read, _ in runs):
            left.append(omission)
            continue
        unknown = (run for is_read, run in runs if not is_read and any(word.role in _CONTENT for word in run))
        left += [Omission(run[0].start, run[-1].end, omission.reason) for run in unknown]
    return left


def explain(text: str, omissions: Iterable[Omission]) -> list[str]:
    """One note for each reason."""
    by_reason: dict[str, dict[str, None]] = {}
    for start, end, reason in sorted(omissions, key=lambda omission: omission.start):
        by_reason.setdefault(reason.value, {})[f'"{text[start:end].strip(", ")}"'] = None
    return [
        f"{reason}, so {', '.join(rest)} and {last} were left out." if rest else f"{reason}, so {last} was left out."
        for reason, (*rest, last) in by_reason.items()
    ]
