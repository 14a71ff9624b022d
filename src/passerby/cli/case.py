"""`passerby case`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, FAILED, Commands
from passerby.cli.terminal import count, json_list, local, say, table, warn
from passerby.core.errors import UsageError

if TYPE_CHECKING:
    from passerby.core.site import Passerby


def declare(commands: Commands) -> None:
    cases = commands.group("case", "Collect sightings, and export them as evidence.")
    cases.add("list", show_all).add_argument("--json", action="store_true", help="for programs")
    parser = cases.add("open", open_case)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--note", default="", metavar="TEXT")
    _of_case(cases.add("show", show)).add_argument("--json", action="store_true", help="for programs")
    parser = _of_case(cases.add("add", add))
    parser.add_argument("sightings", nargs="+", metavar="SIGHTING")
    parser.add_argument("--note", default="", metavar="TEXT")
    parser.add_argument("--search", default="", metavar="TEXT", help="the description that found them")
    parser = _of_case(cases.add("note", note))
    parser.add_argument("sighting", metavar="SIGHTING")
    parser.add_argument("note", metavar="TEXT")
    for name, run in (("take-out", take_out), ("put-back", put_back)):
        _of_case(cases.add(name, run)).add_argument("sighting", metavar="SIGHTING")
    parser = _of_case(cases.add("export", export))
    parser.add_argument("file", metavar="FILE", help="the zip to write")
    parser.add_argument(
        "--mode",
        choices=("blurred", "subject_only", "untouched"),
        default="blurred",
        help="blur other people (the default), all but the subject, or nothing",
    )
    _of_case(cases.add("remove", remove))


def show_all(site: Passerby, arguments: Namespace) -> int:
    """List the cases, newest first."""
    if arguments.json:
        json_list(site.cases.all())
    else:
        rows = [(case.id, case.name, str(case.count), case.author) for case in site.cases.all()]
        table(("id", "name", "sightings", "opened by"), rows)
    return DONE


def open_case(site: Passerby, arguments: Namespace) -> int:
    """Open a case, and print its id."""
    say(site.cases.open(arguments.name, arguments.note).id)
    return DONE


def show(site: Passerby, arguments: Namespace) -> int:
    """List a case's sightings."""
    case, zone = site.cases.get(case_id(site, arguments)), site.config.timezone
    if arguments.json:
        print(case.model_dump_json(ensure_ascii=True))
    else:
        seen = [(item.sighting, item.note) for item in case.items]
        rows = [(x.id, x.camera, local(x.start, zone), text) for x, text in seen]
        table(("id", "camera", "time", "note"), rows)
    return DONE


def add(site: Passerby, arguments: Namespace) -> int:
    """Put sightings into a case."""
    from passerby.core.config import checked
    from passerby.core.search.options import Search

    search = checked(Search, {"q": arguments.search})
    site.cases.collect(case_id(site, arguments), arguments.sightings, search, arguments.note)
    return DONE


def note(site: Passerby, arguments: Namespace) -> int:
    """Replace a sighting's note."""
    site.cases.set_note(case_id(site, arguments), arguments.sighting, arguments.note)
    return DONE


def take_out(site: Passerby, arguments: Namespace) -> int:
    """Take a sighting out of a case."""
    site.cases.discard(case_id(site, arguments), arguments.sighting)
    return DONE


def put_back(site: Passerby, arguments: Namespace) -> int:
    """Put back a sighting that was taken out, with its note."""
    site.cases.put_back(case_id(site, arguments), arguments.sighting)
    return DONE


def export(site: Passerby, arguments: Namespace) -> int:
    """Write a zip of clips, stills and a report, with other people blurred."""
    from rich.console import Console
    from rich.progress import Progress

    case, console = case_id(site, arguments), Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Exporting", total=1)
        manifest = site.export_case(
            case, arguments.file, mode=arguments.mode, progress=lambda share: bar.update(task, completed=share)
        )
    say(f"Wrote {count(len(manifest.sightings), 'sighting')} to {arguments.file}.\n{manifest.notice}")
    for problem in manifest.problems:
        warn(problem)
    return FAILED if manifest.problems else DONE


def remove(site: Passerby, arguments: Namespace) -> int:
    """Remove a case and its notes. Its sightings stay."""
    site.cases.remove(case_id(site, arguments))
    return DONE


def _of_case(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument("case", metavar="CASE", help="its name or id")
    return parser


def case_id(site: Passerby, arguments: Namespace) -> str:
    named = [case.id for case in site.cases.all() if arguments.case in (case.id, case.name)]
    if len(named) != 1:
        raise UsageError(
            f"{count(len(named), 'case')} go by {arguments.case!r}. Give an id from `passerby case list`."
            if named
            else f"There is no case {arguments.case!r}. `passerby case list` shows them."
        )
    return named[0]
