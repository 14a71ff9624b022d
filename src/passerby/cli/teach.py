"""`passerby teach`."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, FAILED, Commands
from passerby.cli.terminal import count, json_list, local, say, table, warn
from passerby.core.errors import UsageError

if TYPE_CHECKING:
    from passerby.core.site import Passerby
    from passerby.core.teaching.teacher import Outcome


def declare(commands: Commands) -> None:
    parser = commands.add("teach", teach, makes_files=True)
    parser.add_argument("attribute", nargs="?", metavar="ATTRIBUTE", help='a new one ("staff uniform") or a built-in')
    parser.add_argument(
        "examples",
        nargs="?",
        metavar="EXAMPLES",
        help="a folder with a subfolder of pictures for each value, or a CSV file (default: the page's labels alone)",
    )
    parser.add_argument("--method", choices=("probe", "facetracer"), default="probe", help="default: %(default)s")
    parser.add_argument("--detector", metavar="NAME", help="such as whole-person or whole-face (default: by picture)")
    parser.add_argument("--word", action="append", default=[], help="another word for it; may be repeated")
    parser.add_argument("--json", action="store_true", help="report in JSON")
    others = parser.add_mutually_exclusive_group()
    others.add_argument("--list", action="store_true", help="list what has been taught")
    others.add_argument("--labels", action="store_true", help="list the sightings that are labelled for the attribute")
    others.add_argument("--label", nargs=2, metavar=("ID", "VALUE"), help="give or change a sighting's label")
    others.add_argument("--unlabel", metavar="ID", help="take a sighting's label back")
    others.add_argument("--remove", action="store_true", help="remove the attribute's lesson and labels")


def teach(site: Passerby, arguments: Namespace) -> int:
    """Learn an attribute from examples, or adapt a built-in one. It is not for telling who someone is."""
    if arguments.list:
        return _list(site, as_json=arguments.json)
    if arguments.attribute is None:
        raise UsageError("Name the attribute, as in `passerby teach ATTRIBUTE EXAMPLES`, or use --list.")
    if arguments.labels:
        return _list_labels(site, arguments.attribute, as_json=arguments.json)
    if arguments.label or arguments.unlabel:
        site.teacher.label(arguments.attribute, *(arguments.label or (arguments.unlabel, None)))
        return DONE
    if arguments.remove:
        site.teacher.remove(arguments.attribute)
        site.audit("teach.remove", arguments.attribute)
        return DONE
    options = {"method": arguments.method, "detector": arguments.detector, "words": arguments.word}
    outcome = site.teach(arguments.attribute, arguments.examples, progress=_show_progress, **options)
    for failure in outcome.failures:
        warn(failure)
    if arguments.json:
        print(outcome.model_dump_json(ensure_ascii=True))
    else:
        _report(outcome)
    return FAILED if outcome.failures else DONE


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\rRead {done:,} of {count(total, 'picture')}", end="\n" * (done == total), file=sys.stderr)


def _report(outcome: Outcome) -> None:
    lesson = outcome.lesson
    counts = ", ".join(f"{value.examples:,} {value.name}" for value in lesson.values)
    before = "before" if lesson.adapts else "by guessing"
    say(f"{lesson.attribute}: {count(sum(value.examples for value in lesson.values), 'example')} ({counts})")
    say(f"Cross-validated error: {lesson.error:.1%} ({lesson.error_before:.1%} {before})")
    say(f"Calibration error: {lesson.calibration_error:.3f}")
    if lesson.features:
        say(f"Features: {' '.join(lesson.features)}")
    for note in outcome.notes:
        say(note)
    if outcome.used:
        say(f"Applied to {count(outcome.sightings, 'stored sighting')}. Search for: {'; '.join(outcome.phrases)}")


def _list_labels(site: Passerby, attribute: str, *, as_json: bool) -> int:
    labels = site.teacher.labels(attribute, limit=10**9).labels
    if as_json:
        json_list(labels)
    else:
        rows = ((x.sighting, x.value, x.camera, local(x.start, site.config.timezone)) for x in labels)
        table(("id", "value", "camera", "time"), rows)
    return DONE


def _list(site: Passerby, *, as_json: bool) -> int:
    topics = site.teacher.topics()
    if as_json:
        json_list(topics)
        return DONE
    rows = []
    for topic in topics:
        taught = ("not yet", "", "", "")
        if lesson := topic.lesson:
            examples = ", ".join(f"{value.examples} {value.name}" for value in lesson.values)
            day = f"{lesson.taught.astimezone(site.config.timezone):%Y-%m-%d}"
            taught = (day, lesson.method, f"{lesson.error:.1%}", examples)
        rows.append((topic.attribute, str(sum(topic.labels.values())), *taught))
    table(("attribute", "labels", "taught", "method", "error", "examples"), rows)
    return DONE
