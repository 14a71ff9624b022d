"""The CPU that indexing a clip takes in all processes, start-up aside, as a ratio to a baseline.

python benchmarks/cpu.py CLIP                              against decoding the clip on one thread
python benchmarks/cpu.py CLIP --baseline SCRIPT TRUTH      against the last line that `SCRIPT CLIP TRUTH` prints
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import av
import numpy as np

from passerby import Passerby


def cpu_s() -> float:
    """Of this process, and of the workers that it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def index(clip: Path) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as data, Passerby(data) as site:
        before_s = cpu_s()
        summary = site.index([clip])
        if summary.failures:
            sys.exit(str(summary.failures))
        return cpu_s() - before_s, summary.sightings


def write_blank(path: Path) -> Path:
    """Indexing this starts every worker and loads every model, and has nothing else to do."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10)
        stream.width = stream.height = 64
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8), "bgr24")))
        container.mux(stream.encode())
    return path


def decode_s(clip: Path) -> float:
    with av.open(str(clip)) as container:
        container.streams.video[0].codec_context.thread_count = 1
        before_s = time.process_time()
        for _ in container.decode(video=0):
            pass
        return time.process_time() - before_s


def script_s(script: Path, clip: Path, truth: Path) -> float:
    return float(subprocess.check_output([sys.executable, script, clip, truth], text=True).splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--baseline", nargs=2, type=Path, metavar=("SCRIPT", "TRUTH"))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        blank = write_blank(Path(folder, "blank.mp4"))
        index(blank)  # Builds and caches the models, if this is their first use.
        for _ in range(options.rounds):
            (start_up_s, _), (total_s, sightings) = index(blank), index(options.clip)
            if options.baseline:
                baseline_s = script_s(options.baseline[0], options.clip, options.baseline[1])
            else:
                baseline_s = decode_s(options.clip)
            ratios.append((total_s - start_up_s) / baseline_s)
            print(
                f"{sightings} sightings in {total_s - start_up_s:.2f} s, after {start_up_s:.2f} s of start-up; "
                f"baseline {baseline_s:.2f} s; ratio {ratios[-1]:.2f}"
            )
    print(f"median ratio {median(ratios):.2f}")


if __name__ == "__main__":
    main()
