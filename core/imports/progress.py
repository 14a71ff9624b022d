"""How a run of indexing is going."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from passerby.core.errors import InputFailure

NAMED_RECORDINGS = 100


@dataclass
class Summary:
    """How a run is going, and in the end how it went."""

    inputs: int = 0
    indexed: int = 0
    skipped: int = 0
    """Files that were in the store already."""
    retimed: int = 0
    """Those of the skipped files that a manifest or a new name gave a new time."""
    sightings: int = 0
    footage_s: float = 0
    guessed_times: int = 0
    """Files that do not say when they were made."""
    fresh: int = 0
    """Files of a watched folder that were recorded lately enough to raise alerts."""
    cameras: set[str] = field(default_factory=set)
    recordings: list[str] = field(default_factory=list)
    """The ids of the first `NAMED_RECORDINGS` that the files are, whether they were read now or before."""
    failures: list[InputFailure] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    """What the folders, zips and lists held besides, by kind: a suffix, or words such as "hidden file"."""
    total_bytes: int = 0
    done_bytes: float = 0

    def note_recording(self, recording: str) -> None:
        if len(self.recordings) < NAMED_RECORDINGS and recording not in self.recordings:
            self.recordings.append(recording)


def list_kinds(kinds: Counter[str]) -> str:
    return ", ".join(f"{kind} ({number:,})" for kind, number in kinds.most_common())


@dataclass
class Tally:
    """One input's share of the run's progress."""

    summary: Summary
    size_bytes: int
    report: Callable[[Summary], None]
    fraction: float = 0

    def reach(self, fraction: float) -> None:
        fraction = min(max(fraction, self.fraction), 1)
        self.summary.done_bytes += (fraction - self.fraction) * self.size_bytes
        self.fraction = fraction
        self.report(self.summary)
