from datetime import UTC, date, datetime
from pathlib import PurePath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from passerby.core.text.filenames import safe_name
from passerby.core.text.names import check_name
from passerby.plugins.sources.files.recorder_names import read_name

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.mark.parametrize(
    ("name", "camera", "start"),
    [
        ("recordings/2026-12-26/13/lobby/04.10.mp4", "lobby", "13:04:10Z"),
        ("lobby_20261226_140410-20261226_141000_ab12cd.mp4", "lobby", "14:04:10"),
        ("lobby/2026-12-26_14-04-10-000123.mp4", "lobby", "14:04:10.000123"),
        ("lobby/2026-12-26T14-04-10.mp4", "lobby", "14:04:10"),
        ("lobby.20261226_140410.mp4", "lobby", "14:04:10"),
        ("lobby.20261226_130410Z.mp4", "lobby", "13:04:10Z"),
        ("NVR_ch1_main_20261226140410_20261226150000.dav", "NVR_ch1", "14:04:10"),
        ("yard/2026-12-26/001/dav/14/14.04.10-14.59.59[M][0@0][0].dav", "yard-001", "14:04:10"),
        ("ch01_20261226140410.mp4", "ch01", "14:04:10"),
        ("porch/Mp4Record/2026-12-26/RecM01_20261226_140410_140530_6D28808_1A468F9.mp4", "porch", "14:04:10"),
        ("porch/RecM02_DST20261226_140410_140530_6D28808_1A468F9.mp4", "porch", "14:04:10"),
        ("Front Door - 12-26-2026, 2.04.10pm.mp4", "Front Door", "14:04:10"),
        ("Front Door - 12-26-2026, 12.04.10am.mp4", "Front Door", "00:04:10"),
        ("G4 Pro 12-26-2026, 14.04.10 GMT+01:00 - 12-26-2026, 14.05.10.mp4", "G4 Pro", "14:04:10+01:00"),
        ("phone/VID_20261226_140410.mp4", "phone", "14:04:10"),
        ("phone/PXL_20261226_130410123.mp4", "phone", "13:04:10.123Z"),
        ("gate/2026/12/26/20261226-140410.mkv", "gate", "14:04:10"),
        ("gate/2026-12-26/14-04-10.mp4", "gate", "14:04:10"),
        ("gate_20261226_140410-1500.mp4", "gate", "14:04:10"),
        ("Tür 2_2026-12-26T14:04:10+0100.mp4", "Tür 2", "14:04:10+01:00"),
        ("gate_2026-12-26T14:04:10-05:00.mp4", "gate", "14:04:10-05:00"),
        ("gate_2026-12-26T14-04-10-123Z.mp4", "gate", "14:04:10.123Z"),
        ("G4 Pro 12-26-2026, 14.04.10 GMT+1 - 12-26-2026, 14.05.10 GMT+1.mp4", "G4 Pro", "14:04:10+01:00"),
        ("gate 12_26_2026 2_04_10 PM (UTC-05_00).mkv", "gate", "14:04:10-05:00"),
        ("gate 26.12.2026 14_04_10.avi", "gate", "14:04:10"),
        ("gate_2026-12-26_02-04-10-PM.mp4", "gate", "14:04:10"),
        ("gate - 2026-12-26 at 2.04.10 PM.mp4", "gate", "14:04:10"),
        ("nvr/20261226140410_ch02.mp4", "ch02", "14:04:10"),
        ("yard/20261226/14/20261226_140410_1A2B/20261226_14/20261226_140410_9F3C.mkv", "yard", "14:04:10"),
    ],
)
def test_name_gives_camera_and_start(name, camera, start):
    named = read_name(PurePath("/mnt", name))
    assert (named.camera, named.start.isoformat()) == (
        camera,
        datetime.fromisoformat(f"2026-12-26T{start}").isoformat(),
    )


def test_zoneminder_gives_only_the_day():
    named = read_name(PurePath("/events/3/2026-12-26/1841/1841-video.mp4"))
    assert (named.camera, named.day, named.start) == ("3", date(2026, 12, 26), None)


@pytest.mark.parametrize(
    "name",
    [
        "hiv00007.mp4",
        "gate 01_02_2026 14_04_10.mkv",
        "cam_19700101_000312.mp4",
        "cam_1715461226_140410.mp4",
        "cam_20260231_140410.mp4",
        "cam_20261226_250410.mp4",
        "00010000123000000.mp4",
        "export 2026-12-26 14-04-10/door.mp4",
    ],
)
def test_what_is_no_real_time_is_not_read_as_one(name):
    assert read_name(PurePath("/mnt", name)) is None


@SEEDED
@given(
    st.datetimes(datetime(1981, 1, 1), datetime(2099, 12, 31)).map(lambda moment: moment.replace(microsecond=0)),  # noqa: DTZ001
    st.from_regex(r"(lobby|Front Door|cam_0|é-)[a-z]?\d{0,2}x?", fullmatch=True).filter(lambda name: name[-1] != "-"),
    st.sampled_from(
        [
            ("{0:%Y-%m-%d/%H}/{1}/{0:%M.%S}.mp4", UTC),
            ("{1}_{0:%Y%m%d_%H%M%S}-20991231_235959_ab12cd.mp4", None),
            ("{1}/{0:%Y-%m-%d_%H-%M-%S-%f}.mp4", None),
            ("{1}/{0:%Y-%m-%dT%H-%M-%S}.mp4", None),
            ("{1}.{0:%Y%m%d_%H%M%S}Z.mp4", UTC),
            ("{1}_main_{0:%Y%m%d%H%M%S}_20991231235959.dav", None),
            ("{1}/RecM01_{0:%Y%m%d_%H%M%S}_235959_6D28808_1A468F9.mp4", None),
            ("{1} - {0:%m-%d-%Y, %I.%M.%S%p}.mp4", None),
        ]
    ),
)
def test_any_camera_and_time_come_back_from_every_recorders_name(moment, camera, form):
    named = read_name(PurePath("/mnt", form[0].format(moment, camera)))
    assert (named.camera, named.start) == (camera, moment.replace(tzinfo=form[1]))


@SEEDED
@given(
    st.lists(
        st.sampled_from(["20261226", "140410", "99", "2026-12-26", "Z", "+9999", "pm", *"/_-. T"]) | st.text(max_size=3)
    )
)
def test_any_name_gives_a_usable_camera_and_a_plausible_day_or_nothing(parts):
    if named := read_name(PurePath("/" + "".join(parts) + "x.mp4")):
        assert 1980 < named.day.year < 2100
        assert named.camera is None or check_name("camera", named.camera)


@pytest.mark.parametrize("name", ["Front Door - 12-26-2026, 2.04.10pm.mp4", "a_2026-12-26T14:04:10+01:00.mp4"])
def test_an_upload_keeps_what_its_name_says(name):
    assert read_name(PurePath(safe_name(name))) == read_name(PurePath(name)) is not None
