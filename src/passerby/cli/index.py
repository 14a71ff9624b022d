"""`passerby index` and `passerby retime`."""

from __future__ import annotations

import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, FAILED, Commands
from passerby.cli.terminal import clock, count, say, warn
from passerby.core.errors import UsageError
from passerby.core.imports.progress import Summary, list_kinds

if TYPE_CHECKING:
    from passerby.core.site import Passerby

LOG_EVERY_S = 10
CAMERAS_NAMED = 5


def declare(commands: Commands) -> None:
    parser = commands.add("index", index, makes_files=True)
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a video, a photo, a folder, a zip, or a CSV or text list"
    )
    parser.add_argument("--manifest", metavar="FILE", help="a CSV with the columns file, camera and start")
    parser.add_argument("--camera", metavar="NAME", help="default: taken from the name of the file or its folder")
    parser.add_argument("--start", metavar="TIME", help="when each file begins, such as '2026-12-26 14:00'")
    parser.add_argument("--detector", metavar="NAME", help="such as whole-person, for ready-made crops")
    parser.add_argument("--again", action="store_true", help="replace the sightings of files that are indexed already")
    parser.add_argument("--cluster", metavar="ADDRESS", help="spread the work over this Dask scheduler's workers")

    parser = commands.add("retime", retime)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("file", nargs="?", metavar="FILE", help="an indexed file, with --start")
    which.add_argument("--camera", metavar="NAME", help="apply this camera's clock_offset_s to its indexed files")
    parser.add_argument("--start", metavar="TIME", help="when the file begins")


def index(site: Passerby, arguments: Namespace) -> int:
    """Find and describe the people in videos and photos."""
    if not arguments.paths and not arguments.manifest:
        raise UsageError("Give a PATH to index, or --manifest FILE.")
    names = "manifest", "camera", "start", "detector", "again", "cluster"
    options = {name: getattr(arguments, name) for name in names}
    return run_index(lambda progress: site.index(arguments.paths, progress=progress, **options))


def run_index(run: Callable[[Callable[[Summary], None]], Summary]) -> int:
    """Show a run's progress, and then report it."""
    began = time.monotonic()
    try:
        with progress_display() as progress:
            summary = run(progress)
    except KeyboardInterrupt:
        warn("Stopped. Run the command again, without --again, to go on from here.")
        raise
    report(summary, time.monotonic() - began)
    return FAILED if summary.failures else DONE


def retime(site: Passerby, arguments: Namespace) -> int:
    """Correct the time of indexed files, without reading them again."""
    if bool(arguments.file) != bool(arguments.start):
        raise UsageError("Give FILE with --start TIME, or --camera NAME alone.")
    if arguments.file:
        site.set_start(arguments.file, arguments.start)
    say(f"Set the time of {count(1 if arguments.file else site.correct_clock(arguments.camera), 'file')}.")
    return DONE


@contextmanager
def progress_display() -> Iterator[Callable[[Summary], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, refresh_per_second=2, speed_estimate_period=120)
    task, logged = bar.add_task("", total=None), time.monotonic()

    def show(summary: Summary) -> None:
        nonlocal logged
        status = f"{summary.indexed + summary.skipped:,} of {count(summary.inputs, 'file')}, "
        status += count(summary.sightings, "sighting")
        bar.update(task, description=status, total=summary.total_bytes, completed=summary.done_bytes)
        if not console.is_terminal:
            if time.monotonic() - logged > LOG_EVERY_S and (left_s := bar.tasks[0].time_remaining):
                logged = time.monotonic()
                warn(f"{bar.tasks[0].percentage:.0f}%: {status}, {clock(left_s)} left")
        elif summary.indexed or summary.footage_s:  # Not sooner, when a model's download may have the terminal.
            bar.start()

    try:
        yield show
    finally:
        if console.is_terminal:
            bar.stop()


def report(summary: Summary, took_s: float) -> None:
    for failure in summary.failures:
        warn(str(failure))
    footage = f" ({clock(summary.footage_s)} of video)" if summary.footage_s else ""
    say(f"Indexed {count(summary.indexed, 'file')}{footage} in {took_s:.1f} s: {count(summary.sightings, 'sighting')}.")
    if names := sorted(summary.cameras):
        more = f" and {len(names) - CAMERAS_NAMED} more" if names[CAMERAS_NAMED:] else ""
        say(f"Camera{'s' if names[1:] else ''}: {', '.join(names[:CAMERAS_NAMED])}{more}.")
    if summary.guessed_times:
        say(f"The time of {count(summary.guessed_times, 'file')} is a guess. Set it: passerby retime FILE --start TIME")
    if summary.retimed:
        say(f"Set the time of {count(summary.retimed, 'file')} indexed before.")
    if summary.skipped:
        skipped = count(summary.skipped, "file")
        say(f"Skipped {skipped} indexed before, under this name or another. To replace those sightings, add --again.")
    if summary.passed_over:
        say(f"Passed over: {list_kinds(summary.passed_over)}.")
    if summary.failures:
        say(f"{count(len(summary.failures), 'input')} failed.")
