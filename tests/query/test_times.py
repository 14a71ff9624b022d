from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from passerby.core.errors import UsageError
from passerby.core.query.request import Weekly
from passerby.core.query.time.clock import weekly_spans
from passerby.core.query.time.ranges import parse_moment

EVERY_DAY = "0123456"


def local(read, moment):
    return moment.astimezone(read.zone).strftime("%m-%d %H:%M") if moment else ""


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("2pm to 4pm last Saturday", "12-26 14:00", "12-26 16:00"),
        ("last Saturday from 2 to 4 P.M.", "12-26 14:00", "12-26 16:00"),
        ("between 11 and 2pm yesterday", "01-01 11:00", "01-01 14:00"),
        ("yesterday 9am\u20135", "01-01 09:00", "01-01 17:00"),
        ("yesterday 10pm-2am", "01-01 22:00", "01-02 02:00"),
        ("1400-1600 hrs yesterday", "01-01 14:00", "01-01 16:00"),
        ("after 2pm and before 4pm yesterday", "01-01 14:00", "01-01 16:00"),
        ("yesterday evening", "01-01 17:00", "01-02 00:00"),
        ("yesterday morning and afternoon", "01-01 06:00", "01-01 18:00"),
        ("last night", "01-01 18:00", "01-02 06:00"),
        ("last night between 11 and 2", "01-01 23:00", "01-02 02:00"),
        ("last night at 2am", "01-02 01:30", "01-02 02:30"),
        ("last night after 11pm", "01-01 23:00", "01-02 06:00"),
        ("Saturday night", "12-26 18:00", "12-27 06:00"),
        ("this morning around 8", "01-02 07:30", "01-02 08:30"),
        ("yesterday at midnight", "01-01 23:30", "01-02 00:30"),
        ("yesterday at 11:50pm", "01-01 23:20", "01-02 00:20"),
        ("yesterday at 00:10", "12-31 23:40", "01-01 00:40"),
        ("before noon today", "01-02 00:00", "01-02 12:00"),
        ("last 2 hours", "01-02 08:30", "01-02 10:30"),
        ("in the past half hour", "01-02 10:00", "01-02 10:30"),
        ("3 days ago", "12-30 00:00", "12-31 00:00"),
        ("since Monday", "12-28 00:00", ""),
        ("since 11am", "01-01 11:00", ""),
        ("since yesterday 3pm", "01-01 15:00", ""),
        ("from 9am until now", "01-02 09:00", "01-02 10:30"),
        ("before yesterday", "", "01-01 00:00"),
        ("until yesterday", "", "01-02 00:00"),
        ("last week", "12-21 00:00", "12-28 00:00"),
        ("last weekend", "12-26 00:00", "12-28 00:00"),
        ("in December", "12-01 00:00", "01-01 00:00"),
        ("26 December", "12-26 00:00", "12-27 00:00"),
        ("on the 26th", "12-26 00:00", "12-27 00:00"),
        ("on Christmas Day", "12-25 00:00", "12-26 00:00"),
        ("Dec 26th, 2026 at 9:46pm", "12-26 21:16", "12-26 22:16"),
        ("26/12/2026", "12-26 00:00", "12-27 00:00"),
        ("12/26/2026", "12-26 00:00", "12-27 00:00"),
        ("24-26 December", "12-24 00:00", "12-27 00:00"),
        ("between 24 and 26 December", "12-24 00:00", "12-27 00:00"),
        ("from 24 December 10:00 to 26 December 12:00", "12-24 10:00", "12-26 12:00"),
        ("between 10 and 20 minutes ago", "01-02 10:10", "01-02 10:20"),
        ("since 2026-12-26 13:00 UTC", "12-26 14:00", ""),
        ("2026-12", "12-01 00:00", "01-01 00:00"),
        ("30 December to 3 January", "12-30 00:00", "01-04 00:00"),
        ("Friday 10pm to Saturday 2am", "01-01 22:00", "01-02 02:00"),
        ("2026-12-24..2026-12-26", "12-24 00:00", "12-27 00:00"),
        ("2026-12-26 14:00 to 16:00", "12-26 14:00", "12-26 16:00"),
        ("from 2026-12-26T14:00 to 2026-12-27T02:00", "12-26 14:00", "12-27 02:00"),
        ("2026-12-26T13:00:00Z/2026-12-26T10:00:00-05:00", "12-26 14:00", "12-26 16:00"),
    ],
)
def test_stretch_of_time(read, text, since, until):
    for query in (f"red jacket {text}", f"{text}, red jacket"):
        request = read(query)
        assert (local(read, request.since), local(read, request.until), request.weekly) == (since, until, None)
        assert request.query.sentence == "red jacket"


@pytest.mark.parametrize(
    ("text", "weekdays", "start", "end", "since"),
    [
        ("weekdays 7-9am", "01234", 7, 9, ""),
        ("mon-fri 9am to 5pm", "01234", 9, 17, ""),
        ("from 2 to 4pm", EVERY_DAY, 14, 16, ""),
        ("after 10pm", EVERY_DAY, 22, 6, ""),
        ("before 7am or after 7pm", EVERY_DAY, 19, 7, ""),
        ("at night", EVERY_DAY, 18, 6, ""),
        ("from 10pm to 6am on weekends", "56", 22, 6, ""),
        ("every Monday and Tuesday", "01", 0, 0, ""),
        ("last week 7-9am", EVERY_DAY, 7, 9, "12-21 00:00"),
        ("1 Dec to 5 Dec after 10pm", EVERY_DAY, 22, 6, "12-01 00:00"),
        ("Monday or Wednesday", "02", 0, 0, "12-28 00:00"),
    ],
)
def test_recurring_hours(read, text, weekdays, start, end, since):
    request = read(f"hat {text}")
    assert request.weekly == Weekly(frozenset(map(int, weekdays)), time(start), time(end))
    assert (local(read, request.since), request.query.sentence) == (since, "hat")


@pytest.mark.parametrize(
    "text",
    [
        "waiting at gate 9",
        "number 10 shirt",
        "sun hat",
        "evening dress",
        "midnight blue coat",
        "sat on a bench",
        "may be wearing a hat",
        "between 18 and 22 years old",
        'shirt saying "Monday"',
    ],
)
def test_words_that_only_look_like_times(read, text):
    request = read(text)
    assert (request.since, request.until, request.weekly) == (None, None, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("01/02/2026", "Write 2026-02-01 or 2026-01-02"),
        ("from 2 to 4", "morning or afternoon"),
        ("2pm EST", "site's zone"),
        ("26/12", "Name the month"),
        ("31 February", "exists"),
        ("at 25:00", "exists"),
        ("yesterday 2-4", '"2am" or "2pm"'),
        ("2026-12-26 to 2026-12-20", "does not end after"),
        ("1 March or 1 June", "one at a time"),
        ("not on weekends", "rules out"),
        ("0001-01-01", "outside the calendar"),
    ],
)
def test_unclear_time_is_an_error(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(f"hat {text}")


@pytest.mark.parametrize(
    ("text", "since_utc", "hours"),
    [
        ("2026-03-29", "2026-03-28 23:00", 23),
        ("2026-10-25", "2026-10-24 22:00", 25),
        ("2026-03-29 1am to 4am", "2026-03-29 00:00", 2),
        ("2026-03-29 2:30am to 4am", "2026-03-29 01:00", 1),
        ("2026-10-25 1am to 2am", "2026-10-24 23:00", 1),
        ("2026-10-25 2am to 3am", "2026-10-25 00:00", 2),
        ("2026-07-01 2pm to 4pm", "2026-07-01 12:00", 2),
    ],
)
def test_changes_of_summer_time(read, text, since_utc, hours):
    request = read(text)
    assert request.since == datetime.fromisoformat(f"{since_utc}Z")
    assert request.until - request.since == timedelta(hours=hours)


def test_last_hours_are_elapsed_hours_when_the_clock_changes(read):
    request = read.parser.parse("last 2 hours", datetime(2026, 3, 29, 3, 30, tzinfo=read.zone), {})
    assert request.since == datetime(2026, 3, 28, 23, 30, tzinfo=UTC)


def test_today_is_the_sites_day_whatever_the_zone_of_now(read):
    request = read.parser.parse("today", datetime(2026, 7, 1, 23, tzinfo=UTC), {})
    assert request.since == datetime(2026, 7, 1, 22, tzinfo=UTC)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])
@pytest.mark.parametrize("weekly", [Weekly(frozenset({5, 6}), time(22), time(4)), Weekly(frozenset({6})), Weekly()])
def test_weekly_spans_hold_exactly_the_moments_whose_clock_fits(zone, weekly):
    zone, since = ZoneInfo(zone), datetime(2026, 3, 22, 1, tzinfo=UTC)
    moments = [since + timedelta(minutes=30 * step) for step in range(48 * 21)]
    spans = weekly_spans(weekly, zone, since, moments[-1] + timedelta(minutes=1))
    for moment in moments:
        wall = moment.astimezone(zone)
        began_today = wall.weekday() in weekly.weekdays and wall.time() >= weekly.start
        began_yesterday = (wall.weekday() - 1) % 7 in weekly.weekdays and wall.time() < weekly.end
        assert sum(start <= moment < end for start, end in spans) == (began_today or began_yesterday)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2026-12-26", "12-26 00:00", "12-27 00:00"),
        ("2026-12-26T14:00", "12-26 14:00", "12-26 14:00"),
        ("2026-12-26 13:00:00z", "12-26 14:00", "12-26 14:00"),
        ("Yesterday", "01-01 00:00", "01-02 00:00"),
        ("yesterday 2pm", "01-01 14:00", "01-01 14:00"),
        ("last night", "01-01 18:00", "01-02 06:00"),
        ("December", "12-01 00:00", "01-01 00:00"),
        ("2 hours ago", "01-02 08:30", "01-02 08:30"),
        ("now", "01-02 10:30", "01-02 10:30"),
    ],
)
def test_one_moment(read, text, start, end):
    found = [local(read, parse_moment(text, read.zone, read.now, end=side)) for side in (False, True)]
    assert found == [start, end]


@pytest.mark.parametrize("text", ["", "soon", "yesterday maybe", "weekdays", "2026-13-01", "2pm to 4pm"])
def test_what_is_not_one_moment_is_an_error(read, text):
    with pytest.raises(UsageError, match="time"):
        parse_moment(text, read.zone, read.now)
