"""`passerby watch`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from passerby.cli.commands import DONE, Commands
from passerby.cli.search import local, reading, show_reading, show_results
from passerby.cli.terminal import clock, count, json_list, say, table

if TYPE_CHECKING:
    from passerby.core.alerts.models import SavedWatch
    from passerby.core.site import Passerby

RULE = ("schedule", "zones", "dwell_s", "cooldown_s", "sensitivity")


def declare(commands: Commands) -> None:
    group = commands.group("watch", "Standing queries, which raise alerts on live cameras.")
    parser = group.add("add", add)
    parser.add_argument("name", metavar="NAME")
    declare_rule(parser)
    parser.add_argument("--replace", action="store_true", help="replace a watch of this name")
    group.add("list", show_all).add_argument("--json", action="store_true")
    group.add("remove", remove).add_argument("name", metavar="NAME")
    parser = group.add("test", test)
    declare_rule(parser)
    parser.add_argument("--json", action="store_true")
    parser = group.add("alerts", alerts)
    parser.add_argument("name", nargs="?", metavar="NAME", help="only those of this watch")
    parser.add_argument("--json", action="store_true")


def declare_rule(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help='such as "red jacket at the dock after 10pm"')
    parser.add_argument("--camera", action="append", metavar="NAME", help="only this camera; may be repeated")
    parser.add_argument("--area", metavar="NAME", help="only the cameras of this area")
    parser.add_argument("--schedule", metavar="HOURS", help='such as "weekdays 10pm to 6am"')
    parser.add_argument("--zone", dest="zones", action="append", metavar="NAME", help="may be repeated")
    parser.add_argument("--dwell", dest="dwell_s", type=float, metavar="SECONDS", help="how long they must stay")
    parser.add_argument("--cooldown", dest="cooldown_s", type=float, metavar="SECONDS", help="quiet after an alert")
    parser.add_argument("--sensitivity", choices=("low", "normal", "high"))


def rule(arguments: Namespace) -> dict[str, Any]:
    text = " ".join(arguments.text)
    place = {name: getattr(arguments, name) for name in ("camera", "area") if getattr(arguments, name)}
    fields = {name: getattr(arguments, name) for name in RULE if getattr(arguments, name) is not None}
    return fields | {"query": {"q": text} | place if place else text}


def add(site: Passerby, arguments: Namespace) -> int:
    """Save a watch. A running `serve` uses it at once."""
    from passerby.core.alerts.models import Watch
    from passerby.core.config import checked

    saved = site.watches.save(checked(Watch, rule(arguments) | {"name": arguments.name}), replace=arguments.replace)
    say(f"Watching for: {describe(saved, site)}")
    for note in saved.reading.notes if saved.reading else ():
        say(f"Note: {note}")
    if site.config.mqtt:
        say(f"Alerts go to {saved.topic}")
    else:
        say("No broker is set, so alerts show only on the page, in the API and in `passerby watch alerts`.")
    return DONE


def show_all(site: Passerby, arguments: Namespace) -> int:
    """List the watches."""
    watches = site.watches.list()
    if arguments.json:
        json_list(watches)
    elif watches:
        rows = ((watch.name, watch.search.q, describe(watch, site), watch.topic or "") for watch in watches)
        table(("name", "query", "read as", "topic"), rows)
    else:
        say("There are no watches. Add one with `passerby watch add NAME TEXT`.")
    return DONE


def remove(site: Passerby, arguments: Namespace) -> int:
    """Remove a watch. Its alerts stay."""
    site.watches.remove(arguments.name)
    return DONE


def test(site: Passerby, arguments: Namespace) -> int:
    """Say what a watch would have fired for in the stored footage, and how often a day."""
    from passerby.core.alerts.models import Rule
    from passerby.core.config import checked

    trial, zone = site.watches.test(checked(Rule, rule(arguments))), site.config.timezone
    if arguments.json:
        print(trial.model_dump_json(ensure_ascii=True))
        return DONE
    show_reading(trial.reading, zone)
    if trial.per_day is None:
        say(f"It would have fired {count(trial.count, 'time')}. No video lies in its time and place to give a rate.")
    else:
        rate = f"{trial.per_day:,.{0 if trial.per_day >= 10 else 1}f}"
        say(f"It would have fired {count(trial.count, 'time')} in {clock(trial.searched_s)} of video: {rate} a day.")
    show_results(trial.results, zone)
    return DONE


def alerts(site: Passerby, arguments: Namespace) -> int:
    """List the newest alerts."""
    found, zone = site.watches.alerts(watch=arguments.name), site.config.timezone
    if arguments.json:
        json_list(found)
    elif found:
        rows = ((local(alert.at, zone), alert.watch or "", alert.sighting.camera, alert.sighting.id) for alert in found)
        table(("time", "watch", "camera", "sighting"), rows)
    else:
        say("There are no alerts.")
    return DONE


def describe(watch: SavedWatch, site: Passerby) -> str:
    if watch.reading is None:
        return f"Cannot alert: {watch.problem}"
    parts = [reading(watch.reading, site.config.timezone)]
    parts += [f"for {watch.dwell_s:g} s"] if watch.dwell_s else []
    parts += [f"cooldown {watch.cooldown_s:g} s"] if watch.cooldown_s else []
    parts += [f"{watch.sensitivity} sensitivity"] if watch.sensitivity != "normal" else []
    return "; ".join(parts)
