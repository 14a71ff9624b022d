"""`passerby watch`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from passerby.cli.commands import DONE, Commands
from passerby.cli.search import reading, show_reading, show_results
from passerby.cli.terminal import clock, count, json_list, local, say, table

if TYPE_CHECKING:
    from passerby.core.alerts.models import SavedWatch
    from passerby.core.site import Passerby

RULE = ("schedule", "zones", "dwell_s", "cooldown_s", "sensitivity", "visit_s", "notify")
STATES = ("new", "seen", "false")


def declare(commands: Commands) -> None:
    group = commands.group("watch", "Standing queries, which raise alerts on live cameras.")
    parser = group.add("add", add)
    parser.add_argument("name", metavar="NAME")
    declare_rule(parser)
    parser.add_argument("--notify", action="append", metavar="NAME", help="a [notify.NAME] target; may be repeated")
    parser.add_argument("--visit", dest="visit_s", type=float, metavar="SECONDS", help="one visitor is one alert (60)")
    parser.add_argument("--replace", action="store_true", help="replace a watch of this name")
    group.add("list", show_all).add_argument("--json", action="store_true")
    group.add("remove", remove).add_argument("name", metavar="NAME")
    parser = group.add("pause", pause)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--until", metavar="TIME", help='such as "7am" or "2 hours"')
    group.add("resume", resume).add_argument("name", metavar="NAME")
    parser = group.add("test", test)
    declare_rule(parser)
    parser.add_argument("--json", action="store_true")
    parser = group.add("alerts", alerts)
    parser.add_argument("name", nargs="?", metavar="NAME", help="only those of this watch")
    parser.add_argument("--state", action="append", choices=STATES, default=[], help="may be repeated")
    parser.add_argument("--camera", action="append", metavar="NAME", default=[], help="may be repeated")
    parser.add_argument("--json", action="store_true")
    group.add("notify", notify).add_argument("target", metavar="TARGET", help="the NAME of a [notify.NAME]")
    parser = group.add("mark", mark)
    parser.add_argument("state", choices=STATES)
    parser.add_argument("alerts", nargs="+", metavar="ALERT", help="an id from `passerby watch alerts`")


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
    fields = {name: getattr(arguments, name) for name in RULE if getattr(arguments, name, None) is not None}
    return fields | {"query": {"q": text} | place if place else text}


def add(site: Passerby, arguments: Namespace) -> int:
    """Save a watch. A running `serve` uses it at once."""
    from passerby.core.alerts.models import Watch
    from passerby.core.config import checked
    from passerby.core.sources import watched_folder

    saved = site.watches.save(checked(Watch, rule(arguments) | {"name": arguments.name}), replace=arguments.replace)
    say(f"Watching for: {describe(saved, site)}")
    for note in saved.reading.notes if saved.reading else ():
        say(f"Note: {note}")
    if site.config.mqtt:
        say(f"Alerts go to {saved.topic}")
    elif not saved.notify:
        say("No broker is set, so alerts show only on the page, in the API and in `passerby watch alerts`.")
    if site.config.notify and not saved.notify:
        say(f"It sends no notification. For that, add --replace --notify {min(site.config.notify)}.")
    cameras = site.searcher.cameras(site.viewer)
    asked = saved.reading and saved.reading.cameras
    urls = [x.url.get_secret_value() for name, x in cameras.items() if x.url and (not asked or name in asked)]
    if not urls:
        say("Note: none of its cameras has a URL yet, and imported footage never alerts.")
    elif any(map(watched_folder, urls)):
        say("Note: in a watched folder, only fresh clips alert. Older ones are just indexed.")
    return DONE


def show_all(site: Passerby, arguments: Namespace) -> int:
    """List the watches."""
    watches = site.watches.list()
    if arguments.json:
        json_list(watches)
    elif watches:
        rows = ((x.name, x.search.q, describe(x, site), state(x, site), x.topic or "") for x in watches)
        table(("name", "query", "read as", "state", "topic"), rows)
    else:
        say("There are no watches. Add one with `passerby watch add NAME TEXT`.")
    return DONE


def remove(site: Passerby, arguments: Namespace) -> int:
    """Remove a watch. Its alerts stay."""
    site.watches.remove(arguments.name)
    return DONE


def pause(site: Passerby, arguments: Namespace) -> int:
    """Raise no alert until a time, or until it is resumed."""
    say(f"{arguments.name}: {state(site.watches.pause(arguments.name, arguments.until), site)}")
    return DONE


def resume(site: Passerby, arguments: Namespace) -> int:
    """End a pause."""
    say(f"{arguments.name}: {state(site.watches.resume(arguments.name), site)}")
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
    found = site.watches.alerts(watch=arguments.name, state=arguments.state, camera=arguments.camera)
    zone = site.config.timezone
    if arguments.json:
        json_list(found)
    elif found:
        rows = ((local(x.at, zone), x.watch or "", x.sighting.camera, x.sighting.id, x.state, x.id) for x in found)
        table(("time", "watch", "camera", "sighting", "state", "alert"), rows)
    else:
        say("There are no alerts.")
    return DONE


def mark(site: Passerby, arguments: Namespace) -> int:
    """Mark alerts new, seen or false. A false one teaches its watch, until it gets another state."""
    from passerby.core.alerts.false_alerts import LIMITS

    changed = site.inbox.mark([site.inbox.get(alert).id for alert in arguments.alerts], arguments.state)
    say(f"Marked {count(changed, 'alert')} {arguments.state}.")
    if arguments.state == "false":
        say(LIMITS)
    return DONE


def notify(site: Passerby, arguments: Namespace) -> int:
    """Send a test notification to a target."""
    site.targets.test(arguments.target)
    say(f"{arguments.target} took the test message.")
    return DONE


def state(watch: SavedWatch, site: Passerby) -> str:
    if watch.paused_until:
        return f"paused until {local(watch.paused_until, site.config.timezone)}"
    return f"{watch.state}: {watch.problem}" if watch.problem and watch.reading else watch.state


def describe(watch: SavedWatch, site: Passerby) -> str:
    if watch.reading is None:
        return f"Cannot alert: {watch.problem}"
    parts = [reading(watch.reading, site.config.timezone)]
    parts += [f"for {watch.dwell_s:g} s"] if watch.dwell_s else []
    parts += [f"cooldown {watch.cooldown_s:g} s"] if watch.cooldown_s else []
    parts += [f"{watch.sensitivity} sensitivity"] if watch.sensitivity != "normal" else []
    parts += [f"notifies {', '.join(watch.notify)}"] if watch.notify else []
    return "; ".join(parts)
