"""Commands that look after the store."""

from __future__ import annotations

import asyncio
import json
from argparse import Namespace
from datetime import datetime
from typing import TYPE_CHECKING

from passerby.cli.commands import DONE, FAILED, Commands
from passerby.cli.terminal import confirm, count, say, table, warn

if TYPE_CHECKING:
    from passerby.core.site import Passerby
    from passerby.core.upkeep.retention import Due


def declare(commands: Commands) -> None:
    parser = commands.add("erase", erase, makes_files=True)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--sighting", metavar="ID")
    which.add_argument("--camera", metavar="NAME")
    parser.add_argument("--since", metavar="TIME", help="such as '2026-12-26 14:00' or 'yesterday'")
    parser.add_argument("--until", metavar="TIME")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    parser = commands.add("expire", expire)
    parser.add_argument("--trust-clock", action="store_true", help="believe a clock that has moved by more than a day")
    parser = commands.add("backup", backup)
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help="new or empty (default: a new one here)")
    parser = commands.add("restore", restore)
    parser.add_argument("folder", metavar="FOLDER", help="what `backup` made")
    parser.add_argument("--previous", metavar="FOLDER", help="the data folder that it was made of, if that has moved")
    commands.add("rebuild", rebuild)
    parser = commands.add("describe", describe)
    parser.add_argument("--background", action="store_true", help="leave the work to `serve`")
    commands.add("doctor", doctor).add_argument("--json", action="store_true")
    parser = commands.add("models", models)
    parser.add_argument("--download", action="store_true", help="get all that are missing, as for an offline site")


def exactly(site: Passerby, moment: datetime) -> str:
    return moment.astimezone(site.config.timezone).isoformat(" ", "seconds")


def erase(site: Passerby, arguments: Namespace) -> int:
    """Erase sightings for good, with all that is stored about them."""
    which = {name: getattr(arguments, name) for name in ("sighting", "camera", "since", "until")}
    found = site.erase(**which, preview=True)
    which |= {"since": found.since, "until": found.until}  # "An hour ago" must not move while the question waits.
    since = exactly(site, found.since) if found.since else "the beginning"
    until = exactly(site, found.until) if found.until else "the end"
    cameras = "every camera" if arguments.camera is None else arguments.camera
    stretch = f" from {since} until {until}" if arguments.sighting is None or found.since or found.until else ""
    held = f", {found.in_cases:,} of them in a case" if found.in_cases else ""
    what = (
        count(found.sightings, "sighting") + (f" of {cameras}" if arguments.sighting is None else "") + stretch + held
    )
    what += f", and {count(found.unexplained, 'picture')} of unexplained movement" if found.unexplained else ""
    if arguments.yes:
        warn(f"Erasing {what}.")
    else:
        confirm(f"Erase {what}, for good?", "Nothing was erased. To erase without being asked, add --yes.")
    done = site.erase(**which)
    say(f"Erased {count(done.sightings, 'sighting')}" + (f", {done.in_cases:,} from a case." if done.in_cases else "."))
    for path in done.uploads_removed:
        say(f"Deleted the upload {path}.")
    for path in done.uploads_kept:
        warn(f"The upload {path} still shows them. It goes when its other sightings are erased.")
    say("Your own source files, and earlier backups and exports, are not changed.")
    if site.store.database.is_shared:
        say("The database server's files keep the bytes until they are reused. See Erasure in docs/scaling.md.")
    return DONE


def expire(site: Passerby, arguments: Namespace) -> int:
    """Apply the terms of retention now, as `serve` does by itself."""
    from passerby.core.upkeep.clock import doubt

    def announce(due: Due) -> None:
        warn(f"{due.camera}: erasing {count(due.count, due.what)} from before {exactly(site, due.until)}.")

    expired = site.expire(trust_clock=arguments.trust_clock, announce=announce)
    say(f"Erased {count(expired.sightings, 'sighting')} and {count(expired.clips, 'clip')}.")
    if problem := doubt(site.store):
        warn(problem)
    return DONE


def backup(site: Passerby, arguments: Namespace) -> int:
    """Copy the store, its settings, clips and uploads, also while it is being served."""
    folder = arguments.folder or f"passerby-backup-{datetime.now(site.config.timezone):%Y%m%d-%H%M%S}"
    site.backup(folder)
    say(f"Backed up to {folder}. It holds the cameras' passwords, and `erase` does not reach it.")
    return DONE


def restore(site: Passerby, arguments: Namespace) -> int:
    """Put a backup into a data folder that holds no store yet."""
    done = site.restore(arguments.folder, previous=arguments.previous)
    say(f"Restored into {site.store.folder}, without {count(done.erased, 'sighting')} erased since the backup.")
    if not done.is_complete:
        warn(
            "The data folder that the backup was made of was not found, so not all that was erased or revoked since "
            "is known. Every token and browser is locked out. If you have that folder, restore anew with --previous "
            "FOLDER. If not, erase again what was erased, and only then make new tokens."
        )
    if done.revoked:
        say(f"Revoked tokens: {', '.join(done.revoked)}.")
    return DONE


def rebuild(site: Passerby, arguments: Namespace) -> int:
    """Make the query tables again from the event log."""
    say(f"Rebuilt the tables from {count(site.rebuild(), 'event')}.")
    return DONE


def describe(site: Passerby, arguments: Namespace) -> int:
    """Describe stored sightings with the models and plugins that have not seen them yet."""
    from rich.console import Console
    from rich.progress import Progress

    from passerby.core.upkeep.redescribing import Redescribing

    work = Redescribing(site.writer)
    if arguments.background:
        work.ask()
        say(f"`passerby serve` will describe {count(work.count(), 'sighting')}. `passerby doctor` shows what is left.")
        return DONE
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Describing", total=work.count())
        done = site.describe(progress=lambda: bar.advance(task))
    say(f"Described {count(done, 'sighting')}.")
    return DONE


def doctor(site: Passerby, arguments: Namespace) -> int:
    """Check the store, disk, clock, models, cameras and broker."""
    from passerby.core.upkeep.doctor import Check, examine

    async def collect() -> list[Check]:
        return [check async for check in examine(site)]

    checks = asyncio.run(collect())
    if arguments.json:
        print(json.dumps([vars(check) for check in checks]))
    else:
        table(("check", "result", "detail"), ((check.subject, check.verdict, check.detail) for check in checks))
    return FAILED if any(check.verdict == "failed" for check in checks) else DONE


def models(site: Passerby, arguments: Namespace) -> int:
    """List the models that plugins download, or get them all now."""
    from passerby.core.upkeep.models import list_models

    found = list_models(site.registry)
    for model in found if arguments.download else ():
        model.download()
    rows = [
        (
            each.plugin,
            each.checkpoint.repository,
            f"{sum(each.checkpoint.size_bytes.values()) / 1e6:,.0f}",
            each.state(),
        )
        for each in found
    ]
    table(("plugin", "model", "MB", "state"), rows)
    say(f"They are kept in {site.config.models}.")
    if any(model.missing() for model in found):
        say("Each is downloaded on first use. To get them all now, add --download.")
    return DONE
