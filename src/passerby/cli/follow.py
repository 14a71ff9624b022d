"""`passerby follow`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from passerby.cli.case import case_id
from passerby.cli.commands import DONE, Commands
from passerby.cli.terminal import clock, count, local, say, table
from passerby.core.errors import UsageError

if TYPE_CHECKING:
    from passerby.core.search.answer import Result
    from passerby.core.search.follow.answer import Journey
    from passerby.core.site import Passerby

DECISIONS = {
    "confirm": (True, "say that these sightings are the same person"),
    "reject": (False, "say that these are someone else"),
    "clear": (None, "take back what was said of these"),
}
COLUMNS = ("time", "in view", "camera", "id", "source")


def declare(commands: Commands) -> None:
    parser = commands.add("follow", follow)
    parser.add_argument("sighting", metavar="ID")
    parser.add_argument("--json", action="store_true", help="print the answer as the HTTP API gives it")
    for name, (_, about) in DECISIONS.items():
        parser.add_argument(f"--{name}", nargs="+", action="extend", default=[], metavar="STEP", help=about)
    parser.add_argument("--case", help="add the steps to the case of this name or id")
    parser.add_argument("--company", action="store_true", help="list who else was in view instead")


def follow(site: Passerby, arguments: Namespace) -> int:
    """List the sightings that are probably the same person, by clothing, time and place."""
    if arguments.company and arguments.case:
        raise UsageError("--case adds a journey, and --company lists other people. Give one of them.")
    for name, (right, _) in DECISIONS.items():
        for step in getattr(arguments, name):
            site.follower.confirm(arguments.sighting, step, right)
    zone = site.config.timezone
    if arguments.company:
        company = site.follower.company(arguments.sighting)
        if arguments.json:
            print(company.model_dump_json(ensure_ascii=True))
        elif company.results:
            table(COLUMNS, (row(result, zone) for result in company.results))
        else:
            say("Nobody else was found in view.")
        return DONE
    journey = site.follower.journey(arguments.sighting)
    if arguments.case:
        site.cases.collect(case_id(site, arguments), [step.id for step in journey.results])
    if arguments.json:
        print(journey.model_dump_json(ensure_ascii=True))
    else:
        show(journey, zone)
        if arguments.case:
            say(f"\nAdded {count(len(journey.results), 'step')} to the case.")
    return DONE


def show(journey: Journey, zone: ZoneInfo) -> None:
    cameras = count(len({step.camera for step in journey.results}), "camera")
    say(f"{count(len(journey.results), 'step')} on {cameras}, by clothing, time and place.")
    filmed = count(sum(bool(each.searched_s or each.photos) for each in journey.coverage), "camera")
    say(f"Searched the footage of {filmed} from {local(journey.since, zone)} until {local(journey.until, zone)}.")
    for note in journey.notes:
        say(f"Note: {note}")
    sections = {"": journey.results, "Possibly the same person:": journey.possible, "Rejected:": journey.rejected}
    for title, steps in sections.items():
        if steps:
            say(f"\n{title}".rstrip())
            table(("score", "link", *COLUMNS), ((f"{x.score:.2f}", x.link or "", *row(x, zone)) for x in steps))


def row(result: Result, zone: ZoneInfo) -> tuple[str, ...]:
    start, seconds = (
        "~" * result.start_is_guess + local(result.start, zone),
        (result.end - result.start).total_seconds(),
    )
    return start, clock(seconds), result.camera, result.id, result.source
