"""Puts a stored alert into the form that users get, with its sentence and its link."""

from datetime import datetime
from zoneinfo import ZoneInfo

from passerby.core.alerts.models import Alert
from passerby.core.config import Config
from passerby.core.search.answer import Result
from passerby.core.store.packing import from_us
from passerby.core.store.queries.base import Record

MOST_DETAILS = 6
UNEXPLAINED: dict[str, object] = {"matches": [], "failed": [], "unconfirmed": [], "resemblance": None}


def read_alert(row: Record, watch: str | None, config: Config) -> Alert:
    """`watch` is the name under which the reader knows it. With None, nothing tells what the watch asks for."""
    sighting, at = Result.model_validate(row.result | ({} if watch else UNEXPLAINED)), from_us(row.at_us)
    return Alert(
        id=row.id,
        watch=watch,
        sighting=sighting,
        at=at,
        position=row.position,
        state=row.state,
        sentence=_sentence(watch, sighting, at, config.timezone),
        link=link_to(config, f"alerts?open={row.id}"),
        picture=f"/api/alerts/{row.id}/picture",
        scene=f"/api/alerts/{row.id}/scene",
        repeats=row.repeat,
        silenced=row.silenced,
    )


def link_to(config: Config, view: str) -> str | None:
    return config.public_url and f"{config.public_url.rstrip('/')}/#/{view}"


def spoken(moment: datetime, zone: ZoneInfo) -> str:
    """With its day, since a backlog comes late."""
    local = moment.astimezone(zone)
    return f"{local:%H:%M} on {local.day} {local:%B}"


def _sentence(watch: str | None, sighting: Result, at: datetime, zone: ZoneInfo) -> str:
    """It names only what was seen: of alternatives, the more probable one."""
    best = {
        match.words if match.group is None else match.group: match.words
        for match in sorted(sighting.matches, key=lambda match: match.probability or 0)
        if match.probability and not match.implied and match.words not in sighting.unconfirmed
    }
    details = list(dict.fromkeys(match.words for match in sighting.matches if match.words in best.values()))
    who = f'The watch "{watch}"' if watch else "A watch"
    seen = f"{who} saw someone on {sighting.camera} at {spoken(at, zone)}"
    return f"{seen}: {', '.join(details[:MOST_DETAILS])}." if details else f"{seen}."
