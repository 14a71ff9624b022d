"""Cuts a text into the text tower's tokens, without loading the whole vocabulary.

A tokenizer with all 256,000 pieces takes well over a second to make, in every process. Only the pieces that occur in a
text can take part in it, so each text gets a tokenizer of those alone, from tables that stay on disk.
"""

import json
from pathlib import Path

import numpy as np

PIECE = np.dtype([("id", "<i4"), ("first_merge", "<i4"), ("merges", "<i4")])
MERGE = np.dtype([("rank", "<i4"), ("cut", "<i4")])
"""`cut` is the length of the left half of the piece that it makes."""
SPACE = "\N{LOWER ONE EIGHTH BLOCK}"
ALWAYS = ("<pad>", "<eos>", "<bos>", "<unk>", "\t", *(f"<0x{byte:02X}>" for byte in range(256)))
"""The first keep their numbers, to which the settings refer. The bytes spell what has no piece; 9 is a tab."""


def write_tables(tokenizer: Path, folder: Path) -> None:
    settings = json.loads(tokenizer.read_bytes())
    ids, pairs = settings["model"].pop("vocab"), settings["model"].pop("merges")
    pieces = sorted(ids, key=str.encode)
    place_of = {piece: place for place, piece in enumerate(pieces)}
    made = np.array([place_of[left + right] for left, right in pairs])
    counts = np.bincount(made, minlength=len(pieces))
    merges = np.array([(rank, len(left)) for rank, (left, _) in enumerate(pairs)], MERGE)
    folder.mkdir()
    np.save(folder / "spellings.npy", np.array([piece.encode() for piece in pieces]))
    np.save(
        folder / "pieces.npy", np.rec.fromarrays([[ids[x] for x in pieces], counts.cumsum() - counts, counts], PIECE)
    )
    np.save(folder / "merges.npy", merges[made.argsort(kind="stable")])
    (folder / "settings.json").write_text(json.dumps(settings | {"longest": max(map(len, pieces))}))


class Tokenizing:
    def __init__(self, folder: Path, most_tokens: int) -> None:
        self._spellings, self._pieces, self._merges = (
            np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in ("spellings", "pieces", "merges")
        )
        self._settings, self._most_tokens = json.loads((folder / "settings.json").read_bytes()), most_tokens
        self._longest = self._settings.pop("longest")

    def __call__(self, text: str) -> list[int]:
        """A typed "<eos>" is text like any other."""
        from tokenizers import Tokenizer, Truncation

        places = self._occurring(text.replace(" ", SPACE))
        pieces, rows = [piece.decode() for piece in self._spellings[places].tolist()], self._pieces[places].tolist()
        merges = sorted(
            (rank, piece[:cut], piece[cut:])
            for piece, (_, first, count) in zip(pieces, rows, strict=True)
            for rank, cut in self._merges[first : first + count].tolist()
        )
        own = {piece: number for number, piece in enumerate(pieces)}
        added = [x | {"id": own[x["content"]]} for x in self._settings["added_tokens"] if x["content"] in own]
        model = self._settings["model"] | {"vocab": own, "merges": [halves for _, *halves in merges]}
        tokenizer = Tokenizer.from_str(json.dumps(self._settings | {"added_tokens": added, "model": model}))
        tokenizer.truncation = Truncation(max_length=self._most_tokens)
        return [rows[number][0] for number in tokenizer.compile().encode(text, encode_special_tokens=True).ids]

    def _occurring(self, text: str) -> list[int]:
        """The places of the pieces, in the order of their ids."""
        stretches = {text[at : at + size] for at in range(len(text)) for size in range(1, self._longest + 1)}
        wanted = np.array([each.encode() for each in (*stretches, *ALWAYS)], self._spellings.dtype)
        places = self._spellings.searchsorted(wanted).clip(max=len(self._spellings) - 1)
        places = np.unique(places[self._spellings[places] == wanted])
        return list(places[self._pieces[places]["id"].argsort()])
