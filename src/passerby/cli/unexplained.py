"""`passerby unexplained`, and the words for what a search could not see."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, Commands, given
from passerby.cli.filters import TIME_AND_PLACE, add_time_and_place
from passerby.cli.terminal import clock, count, local, say, table
from passerby.core.errors import UsageError

if TYPE_CHECKING:
    from passerby.core.search.answer import Coverage
    from passerby.core.search.unexplained import UnexplainedPage
    from passerby.core.site import Passerby

CAMERAS_NAMED = 5


def declare(commands: Commands) -> None:
    parser = commands.add("unexplained", unexplained)
    parser.add_argument("text", nargs="*", metavar="TEXT", help='a time and place, such as "in the yard last night"')
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="save their pictures in this folder")
    parser.add_argument("--json", action="store_true", help="print the list as the HTTP API gives it")
    parser.add_argument("--limit", type=int, metavar="N", help="how many to show (default: 20, at most 2000)")
    parser.add_argument("--cursor", help="the `next` of the page before")
    add_time_and_place(parser)


def unexplained(site: Passerby, arguments: Namespace) -> int:
    """List what moved and was not recognised as a person."""
    options = given(arguments, ("limit", "cursor", *TIME_AND_PLACE))
    page = site.unexplained(" ".join(arguments.text), **options)
    if arguments.pictures:
        save_pictures(site, page, arguments.pictures)
    if arguments.json:
        print(page.model_dump_json(ensure_ascii=True))
    elif not page.unexplained:
        say("No movement stayed unexplained in that time and place.")
    else:
        zone = site.config.timezone
        rows = (
            (x.camera, local(x.start, zone), clock((x.end - x.start).total_seconds()), x.id) for x in page.unexplained
        )
        table(("camera", "time", "length", "id"), rows)
        if page.next:
            say(f"There are more. Go on with --cursor {page.next}")
        say(f"Their pictures are in {arguments.pictures}." if arguments.pictures else "Add --pictures DIR to see them.")
    return DONE


def save_pictures(site: Passerby, page: UnexplainedPage, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for movement in page.unexplained:
            (folder / f"{movement.id}.jpg").write_bytes(site.unexplained_picture(movement.id))
    except OSError as error:
        raise UsageError(f"{folder}: {error.strerror}. Give --pictures another folder.") from None


def show_blind_spots(coverage: Sequence[Coverage]) -> None:
    """Said after the count of matches, which they put in doubt."""
    from passerby.core.health import BLINDNESS

    blind = [camera for camera in coverage if camera.blind_s]
    for camera in blind[:CAMERAS_NAMED]:
        reasons = dict.fromkeys(BLINDNESS[gap.reason] for gap in camera.gaps if gap.reason) or BLINDNESS.values()
        say(f"Nobody could be seen for {clock(camera.blind_s)} on {camera.camera}: it was {' or '.join(reasons)}.")
    if unnamed := blind[CAMERAS_NAMED:]:
        say(f"The same holds for some time on {count(len(unnamed), 'more camera')}, which --json lists.")
    if total := sum(camera.unexplained for camera in coverage):
        times = "once" if total == 1 else count(total, "time")
        say(f"Something of a person's size moved through {times} and was not recognised. It may be whom you look for.")
        say("See the pictures with `passerby unexplained`, for the same time and place.")
