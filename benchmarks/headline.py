"""Prints the README's figures: python benchmarks/headline.py DATA [--only PART...]

Each part calls the benchmark of its subject. docs/benchmarks.md says how to obtain DATA. Run it on an idle machine,
since some parts measure CPU time.
"""

import argparse
import tempfile
from pathlib import Path

import cpu
import retrieval
import tracking
import witness

from passerby import Passerby


def witnesses(data: Path) -> None:
    """Search by descriptions that people wrote"""
    with tempfile.TemporaryDirectory() as folder, Passerby(folder) as site:
        witness.report_ranking(witness.index(site, data / "witness-dev.zip", Path(folder, "crops")))


def templates(data: Path) -> None:
    """Search by templated descriptions, on Market-1501"""
    with tempfile.TemporaryDirectory() as folder, Passerby(folder) as site:
        gallery = retrieval.index(site, data / "market1501-dev.zip", Path(folder, "crops"))
        print()
        retrieval.report_rankers(gallery, ("sentence", site.registry.ranker))


def field(data: Path) -> None:
    """People found on the real cameras that were set aside"""
    print("\n" + cpu.run_script("field.py", data, "--set", "aside"), end="")


def pets(data: Path) -> None:
    """Tracking on PETS 2009"""
    print(f"\n{tracking.score_as_it_is(data, tracking.default_detector())}")


def frigate(data: Path) -> None:
    """CPU to index PETS 2009, against a cost model of Frigate's CPU pipeline"""
    print(f"\n{cpu.against_frigate(data, rounds=5)}")


def main() -> None:
    parts = {part.__name__: part for part in (witnesses, templates, field, pets, frigate)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is no folder. docs/benchmarks.md says what it must hold.")
    for name in options.only:
        print(f"\n## {parts[name].__doc__}", flush=True)
        parts[name](options.data)


if __name__ == "__main__":
    main()
