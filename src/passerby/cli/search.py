"""`passerby search` and `passerby mark`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from passerby.cli.commands import DONE, Commands, given
from passerby.cli.filters import FILTERS, add_filters
from passerby.cli.terminal import clock, count, local, say, table
from passerby.cli.unexplained import show_blind_spots
from passerby.core.errors import UsageError

if TYPE_CHECKING:
    from passerby.core.search.answer import Answer, Match, ReadQuery, Result
    from passerby.core.site import Passerby

OPTIONS = ("limit", "cursor", "order", "fold", *FILTERS)
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MARKS = {"right": True, "wrong": False, "clear": None}
CAMERAS_LISTED = 10


def declare(commands: Commands) -> None:
    parser = commands.add("search", search)
    add_filters(parser)
    parser.add_argument("--json", action="store_true", help="print the answer as the HTTP API gives it")
    parser.add_argument("--limit", type=int, metavar="N", help="results to show (default: 20, at most 2000)")
    parser.add_argument("--cursor", help="the `next` of the page before")
    parser.add_argument("--order", choices=("score", "time"), help="by time, only likely matches, the newest first")
    parser.add_argument("--fold", action="store_true", help="put one person's sightings under the first of them")
    about = "find the clothing in this box, in pixels of the frame of --like"
    parser.add_argument("--box", nargs=4, type=float, metavar=("X1", "Y1", "X2", "Y2"), help=about)
    parser.add_argument("--at", metavar="TIME", help="the time of that frame (default: that of its best view)")

    parser = commands.add("mark", mark)
    parser.add_argument("text", metavar="TEXT", help="the description that was searched for")
    parser.add_argument("verdict", choices=MARKS)
    parser.add_argument("sightings", nargs="+", metavar="ID")


def search(site: Passerby, arguments: Namespace) -> int:
    """Find people by description, time and place."""
    options = given(arguments, OPTIONS)
    if arguments.box and arguments.like:
        options["like"] = site.draw_box(arguments.like, tuple(arguments.box), arguments.at)
    elif arguments.box or arguments.at:
        raise UsageError("A box lies on a sighting's footage. Give both --like ID and --box X1 Y1 X2 Y2.")
    answer = site.search(" ".join(arguments.text), **options)
    if arguments.json:
        print(answer.model_dump_json(ensure_ascii=True))
    else:
        show(answer, site.config.timezone)
    return DONE


def mark(site: Passerby, arguments: Namespace) -> int:
    """Mark results right or wrong, so that the same search re-ranks."""
    for sighting in arguments.sightings:
        site.mark(arguments.text, sighting, MARKS[arguments.verdict])
    return DONE


def show(answer: Answer, zone: ZoneInfo) -> None:
    show_reading(answer.query, zone)
    if not answer.coverage and not answer.total:
        say("No footage was searched. Add some with `passerby index PATH`.")
        return
    for camera in answer.coverage[:CAMERAS_LISTED]:
        searched = [f"{clock(camera.searched_s)} of video"] * bool(camera.searched_s)
        searched += [count(camera.photos, "photo")] * bool(camera.photos)
        gaps = f", with {count(camera.gap_count, 'gap')} of {clock(camera.gap_s)} in all" if camera.gap_count else ""
        nothing = "nothing could be seen" if camera.blind_s else "nothing lies in that time"
        say(f"Searched {camera.camera}: {' and '.join(searched) + gaps if searched else nothing}")
    if unlisted := answer.coverage[CAMERAS_LISTED:]:
        say(f"and {count(len(unlisted), 'more camera')}, which --json lists")
    say(f"{answer.likely:,} likely of {count(answer.total, 'sighting')}")
    if obstacle := answer.obstacle:
        how = "could not be seen in" if obstacle.unseen else "ruled out"
        say(f'"{obstacle.words}" {how} {obstacle.share:.0%} of them, more than any other term.')
    show_blind_spots(answer.coverage)
    show_results(answer.results, zone)


def show_reading(query: ReadQuery, zone: ZoneInfo) -> None:
    say(f"Read as: {reading(query, zone)}")
    for note in query.notes:
        say(f"Note: {note}")


def show_results(results: list[Result], zone: ZoneInfo) -> None:
    if results:
        say()
        header = ("score", "likely", "camera", "time", "id", "source", "verdict", "evidence")
        table(header, (row(x, zone, is_folded=x is not first) for first in results for x in (first, *first.folded)))
    if any(result.folded for result in results):
        say("\n+ marks a sighting that is probably the same person as the one above.")
    if any(result.start_is_guess for result in results):
        say("\n~ marks a time that is a guess.")


def reading(query: ReadQuery, zone: ZoneInfo) -> str:
    members = [(term.group, term.words) for term in query.terms]
    members += [(phrase.group, f'{"not " * phrase.negated}"{phrase.text}" (free text)') for phrase in query.phrases]
    clauses: dict[tuple[int | None, str], list[str]] = {}
    for group, words in members:
        clauses.setdefault((group, words if group is None else ""), []).append(words)
    clauses |= {(group, ""): [words] for group, words in query.groups.items()}
    parts = [" + ".join(" or ".join(clause) for clause in clauses.values()) or "anyone"]
    parts += [each.words + " (only mentioned)" * each.implied for each in query.movement]
    parts += [f"from {local(query.since, zone)}"] if query.since else []
    parts += [f"until {local(query.until, zone)}"] if query.until else []
    if weekly := query.weekly:
        days = "daily" if len(weekly.weekdays) == len(DAYS) else " ".join(DAYS[day] for day in weekly.weekdays)
        parts.append(f"{days} {weekly.start:%H:%M} to {weekly.end:%H:%M}")
    if query.since or query.until or weekly:
        parts[-1] += f" ({query.timezone})"
    parts += [f"on {', '.join(query.cameras) or 'no camera'}"] if query.cameras is not None else []
    parts += [f"in zone {' or '.join(query.zones)}"] if query.zones else []
    return "; ".join(parts)


def row(result: Result, zone: ZoneInfo, *, is_folded: bool = False) -> tuple[str, ...]:
    return (
        "  + " * is_folded + f"{result.score:.2f}",
        "yes" if result.likely else "",
        result.camera,
        "~" * result.start_is_guess + local(result.start, zone),
        result.id,
        result.source
        + (f" at {clock(result.offset)}" if result.end > result.start else "")
        + (" ({:.5f}, {:.5f})".format(*result.location) if result.location else "")
        + (f" from {result.page}" if result.page else ""),
        verdict(result),
        ", ".join(evidence(match, zone) for match in result.matches),
    )


def verdict(result: Result) -> str:
    match result.verdict:
        case "fits":
            return "fits" * bool(result.matches or result.resemblance)
        case "fits_as_seen":
            return f"fits as far as could be seen (not confirmed: {', '.join(result.unconfirmed)})"
        case "fails":
            return f"fails on {', '.join(result.failed)}" if result.failed else "marked wrong"
        case "unseen":
            return f"cannot tell (not seen: {', '.join(result.unconfirmed)})"
        case None:
            return ""


def evidence(match: Match, zone: ZoneInfo) -> str:
    if match.attribute == "movement" and match.probability is not None:
        return f"{match.words}: {f'yes, at {match.at.astimezone(zone):%H:%M:%S}' if match.at else 'no'}"
    return f"{match.words} {'not seen' if match.probability is None else format(match.probability, '.0%')}"
