from datetime import UTC, datetime
from pathlib import Path, PurePath
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.core.text.filenames import safe_name
from passerby.plugins.sources.files.clocks import settle
from passerby.plugins.sources.files.path_cameras import camera_of
from passerby.plugins.sources.files.path_times import read_path

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
BERLIN = ZoneInfo("Europe/Berlin")
MOMENT = datetime(2026, 12, 26, 14, 4, 10, tzinfo=BERLIN)
COPIED = datetime(2027, 1, 1, 9, tzinfo=BERLIN)
KINDS = {
    "sure": (MOMENT, False),
    "guess": (MOMENT, True),
    "minute": (MOMENT.replace(second=0), False),
    "rough": (MOMENT.replace(second=0), True),
    "day": (MOMENT.replace(hour=12, minute=0, second=0), True),
    "none": (COPIED, True),
}
SCHEMES = [
    line.split("\t") for line in Path(__file__).with_name("names.tsv").read_text().splitlines() if line[0] != "#"
]


def read(name, alone=False):
    """The camera, the start to the second, and whether that is a guess."""
    named = read_path(path := PurePath("/", name))
    start_us, is_guess = settle((named.claim, named.hint), COPIED.timestamp(), 0, BERLIN)
    return camera_of(path, alone).name, datetime.fromtimestamp(start_us // 10**6, BERLIN), is_guess


@pytest.mark.parametrize(("name", "camera", "kind"), [row[1:] for row in SCHEMES], ids=[row[0] for row in SCHEMES])
def test_real_scheme_is_read_rightly_or_marked_as_a_guess(name, camera, kind):
    assert read(name) == (camera, *KINDS[kind])


@pytest.mark.parametrize(
    ("name", "camera", "kind"),
    [
        ("G4 Pro 12-26-2026, 14.04.10 GMT+01:00 - 12-26-2026, 14.05.10.mp4", "G4 Pro", "sure"),
        ("G4 Pro 12-26-2026, 14.04.10 GMT+1 - 12-26-2026, 14.05.10 GMT+1.mp4", "G4 Pro", "sure"),
        ("porch/RecM02_DST20261226_140410_140530_6D28808_1A468F9.mp4", "porch", "sure"),
        ("gate/2026/12/26/20261226-140410.mkv", "gate", "sure"),
        ("gate_20261226_140410-1000.mp4", "gate", "sure"),
        ("Tür 2_2026-12-26T14:04:10+0100.mp4", "Tür 2", "sure"),
        ("gate_2026-12-26T13-04-10-123Z.mp4", "gate", "sure"),
        ("gate 12_26_2026 8_04_10 AM (UTC-05_00).mkv", "gate", "sure"),
        ("gate 26.12.2026 14_04_10.avi", "gate", "sure"),
        ("gate_2026-12-26_02-04-10-PM.mp4", "gate", "sure"),
        ("gate 2026-12-26 a las 2.04.10 p. m..mp4", "gate", "sure"),
        ("gate 26 Dec 2026 14h04m10s.mp4", "gate", "sure"),
        ("gate December 26, 2026 at 2.04.10 PM.mp4", "gate", "sure"),
        ("大门2026年12月26日14时04分10秒.mp4", "大门", "sure"),
        ("gate_26122026_140410.mp4", "gate", "sure"),
        ("gate_2026-12-26_14-04-10 EST.mp4", "gate", "guess"),
        ("gate_2026-12-26_14-04.mp4", "gate", "rough"),
        ("gate-1798290250.mp4", "gate", "guess"),
        ("nvr/20261226140410_ch02.mp4", "ch02", "sure"),
        ("gate/2026-12-26/140410.mp4", "gate", "sure"),
        ("gate/2026-12-26/140410_140530.mp4", "gate", "sure"),
        ("gate/2026/Dec/26/14/04-10.mp4", "gate", "sure"),
        ("gate/202612/26/14/20261226_140410", "gate", "sure"),
        ("gate/2026-12-26/14-04-10/clip.mp4", "gate", "guess"),
        ("2026-12-26/gate/14-04-10.mp4", "gate", "sure"),
        ("gate/26/20261226_140410.mp4", "gate", "sure"),
        ("gate/1841/20261226_140410.mp4", "gate", "sure"),
        ("gate/event_1841/a.mp4", "gate", "none"),
        ("gate_event_1841_20261226_140410.mp4", "gate", "sure"),
        ("gate/14/04.mp4", "gate", "none"),
        ("nvr/2/20261226_140410.mp4", "nvr-2", "sure"),
        ("2026-12-26 fair/a.jpg", "fair", "day"),
        ("backup 2027-01-02/a.jpg", "backup", "none"),
        ("gate/2026-12-26/a.jpg", "gate", "day"),
        ("gate/cam_19700101_000312.mp4", "gate", "none"),
        ("gate/cam_20260231_140410.mp4", "gate", "none"),
        ("gate/cam_20261226_250410.mp4", "gate", "day"),
        ("gate/00010000123000000.mp4", "gate", "none"),
        ("gate/0002_c1s1_000451_03.jpg", "gate", "none"),
    ],
)
def test_other_names_of_those_kinds(name, camera, kind):
    assert read(name) == (camera, *KINDS[kind])


@pytest.mark.parametrize(
    "name",
    [
        "gate 01_02_2026 14_04_10.mkv",
        "gate/2026-12-26/000123.jpg",
        "gate/2026-12-26/01/02.mp4",
        "gate_2026-12-26_2-04-10.mp4",
        "gate_20000101_000312.mp4",
        "gate_20621226_140410.mp4",
        "2026-12-01/gate_20261226_140410.mp4",
    ],
)
def test_what_could_mean_another_time_is_a_guess(name):
    assert read(name)[2]


@pytest.mark.parametrize(
    ("name", "camera"),
    [("a/clip one.mp4", "clip one"), ("a/clip.mp4", "clip"), ("a/04.mp4", "a"), ("a/IMG_0100.JPG", "a")],
)
def test_a_file_that_is_given_alone_names_its_camera_unless_it_is_only_numbered(name, camera):
    assert read(name, alone=True)[0] == camera


@SEEDED
@given(
    st.datetimes(datetime(1981, 1, 1), datetime(2027, 12, 31)).map(lambda moment: moment.replace(microsecond=0)),  # noqa: DTZ001
    st.from_regex(r"(lobby|Front Door|cam_0|é-)[a-z]?\d{0,2}x?", fullmatch=True).filter(lambda name: name[-1] != "-"),
    st.sampled_from(
        [
            ("{0:%Y-%m-%d/%H}/{1}/{0:%M.%S}.mp4", UTC),
            ("{1}_{0:%Y%m%d_%H%M%S}-20991231_235959_ab12cd.mp4", None),
            ("{1}/{0:%Y-%m-%d_%H-%M-%S-%f}.mp4", None),
            ("{1}/{0:%Y-%m-%dT%H-%M-%S}.mp4", None),
            ("{1}/{0:%Y/%m/%d/%H/%M/%S}.jpg", None),
            ("{1}.{0:%Y%m%d_%H%M%S}Z.mp4", UTC),
            ("{1}_main_{0:%Y%m%d%H%M%S}_20991231235959.dav", None),
            ("{1}/RecM01_{0:%Y%m%d_%H%M%S}_235959_6D28808_1A468F9.mp4", None),
            ("{1} - {0:%m-%d-%Y, %I.%M.%S%p}.mp4", None),
        ]
    ),
)
def test_any_camera_and_time_come_back_from_every_recorders_name(moment, camera, form):
    path = PurePath("/mnt", form[0].format(moment, camera))
    assert (camera_of(path, False).name, read_path(path).claim.readings) == (camera, (moment.replace(tzinfo=form[1]),))


@SEEDED
@given(
    st.lists(
        st.sampled_from(["20261226", "140410", "99", "14", "2026-12-26", "Z", "+9999", "pm", "Dec", *"//_-. T"])
        | st.text(max_size=3)
    )
)
def test_any_name_gives_a_plausible_time_and_no_date_for_a_camera(parts):
    camera, start, _ = read("".join(parts) + ".mp4")
    assert 1980 < start.year < 2100
    assert camera not in ("", "20261226", "2026-12-26", "140410")


@pytest.mark.parametrize("name", ["Front Door - 12-26-2026, 2.04.10pm.mp4", "a_2026-12-26T14:04:10+01:00.mp4"])
def test_an_upload_keeps_what_its_name_says(name):
    assert read(safe_name(name)) == read(name)
    assert read(name)[1:] == KINDS["sure"]
