"""`passerby recording`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, Commands, given
from passerby.cli.index import run_index
from passerby.cli.terminal import clock, confirm, count, json_list, local, say, table, warn

if TYPE_CHECKING:
    from passerby.core.imports.recordings import IndexedRecording
    from passerby.core.site import Passerby


def declare(commands: Commands) -> None:
    recordings = commands.group("recording", "List, correct and remove indexed videos and photos.")
    parser = recordings.add("list", show)
    parser.add_argument("--camera", action="append", metavar="NAME", help="may be repeated")
    parser.add_argument("--name", metavar="TEXT", help="a part of the file's name or path")
    parser.add_argument("--kind", choices=("recording", "photo"))
    parser.add_argument("--state", choices=("indexed", "unfinished"))
    parser.add_argument("--since", metavar="TIME", help="such as '2026-12-26 14:00' or 'yesterday'")
    parser.add_argument("--until", metavar="TIME")
    parser.add_argument("--limit", type=int, metavar="N", help="up to 1000 (default: 100, or all with --json)")
    parser.add_argument("--json", action="store_true")

    parser = recordings.add("change", change)
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--camera", metavar="NAME")
    time = parser.add_mutually_exclusive_group()
    time.add_argument("--start", metavar="TIME", help="when it begins, such as '2026-12-26 14:00'")
    time.add_argument("--undo-start", action="store_true", help="go back to the time it had before any correction")

    parser = recordings.add("remove", remove, makes_files=True)
    parser.add_argument("ids", nargs="+", metavar="ID")
    parser.add_argument("--yes", action="store_true", help="do not ask")

    parser = recordings.add("index", index, makes_files=True)
    parser.add_argument("id", metavar="ID")
    parser.add_argument("--detector", metavar="NAME", help="default: the one that it had")


def show(site: Passerby, arguments: Namespace) -> int:
    """List them, the latest first."""
    filters = given(arguments, ("camera", "name", "kind", "state", "since", "until", "limit"))
    if arguments.json:
        json_list(site.recordings.page(**filters).recordings if "limit" in filters else site.recordings.all(**filters))
        return DONE
    page = site.recordings.page(**filters)
    print_table(site, page.recordings)
    if page.next:
        warn(f"These are {len(page.recordings):,} of {page.total:,}. Narrow the list, or get all of it with --json.")
    return DONE


def change(site: Passerby, arguments: Namespace) -> int:
    """Change one's camera or start, without reading it again."""
    changes = {name: getattr(arguments, name) for name in ("camera", "start", "undo_start")}
    print_table(site, [site.recordings.change(arguments.id, **changes)])
    return DONE


def remove(site: Passerby, arguments: Namespace) -> int:
    """Remove some with their sightings. Your own files are never deleted."""
    due = site.recordings.remove(*arguments.ids, preview=True)
    which = site.recordings.get(arguments.ids[0]).name if due.recordings == 1 else count(due.recordings, "recording")
    uses = ((due.in_cases, "in a case"), (due.labelled, "labelled for teaching"), (due.alerted, "with an alert"))
    what = f"{which} and {count(due.sightings, 'sighting')}" + "".join(f", {n:,} {use}" for n, use in uses if n)
    if not arguments.yes:
        confirm(f"Remove {what}?", "Nothing was removed. To remove without being asked, add --yes.")
    done = site.recordings.remove(*arguments.ids)
    say(f"Removed {what}.")
    for name in done.uploads_removed:
        say(f"Deleted the upload {name}.")
    for name in done.uploads_kept:
        say(f"The upload {name} stays until its other recordings are removed.")
    if done.originals_kept:
        say("Your own files are not changed. `passerby index` would add them again, and a watched folder will not.")
    return DONE


def index(site: Passerby, arguments: Namespace) -> int:
    """Read one again, or finish one that was interrupted."""
    return run_index(lambda progress: site.index_again(arguments.id, detector=arguments.detector, progress=progress))


def print_table(site: Passerby, recordings: Iterable[IndexedRecording]) -> None:
    rows = (
        (
            each.id,
            each.camera,
            "~" * each.start_is_guess + local(each.start, site.config.timezone),
            "photo" if each.length_s is None else clock(each.length_s),
            f"{each.sightings:,}",
            each.state + ", file gone" * each.file_is_gone,
            each.name if each.uploaded else each.source,
        )
        for each in recordings
    )
    table(("id", "camera", "start", "length", "sightings", "state", "file"), rows)
