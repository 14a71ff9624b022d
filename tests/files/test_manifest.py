from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from recordings import write_recording

from passerby.cli import main
from passerby.core.config import load_config
from passerby.core.errors import UsageError
from passerby.core.imports.manifest import Overrides, read_manifest

BERLIN = ZoneInfo("Europe/Berlin")
START_US = round(datetime(2026, 12, 26, 13, 4, tzinfo=UTC).timestamp() * 1e6)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "list.csv").write_bytes(text.encode(encoding))
    return read_manifest(tmp_path / "list.csv", BERLIN)


@pytest.mark.parametrize(
    "text",
    [
        "file,camera,start\nclips/a.mp4,Tür,2026-12-26 14:04\n",
        "\ufeffFile;Camera;START\r\n\r\nclips\\a.mp4;Tür;26.12.2026 14:04\r\n;;\r\n",
        "sep=;\nfile;camera;start\nclips/a.mp4;Tür;2026-12-26T13:04:00Z",
        'Exports, case 7\n\n"Start Time"\t"File Name"\tNotes\t"Camera"\n12/26/2026 2:04 PM\tclips/a.mp4\t"x\ny"\tTür\n',
        "Clip,Channel,Recording start,Recording end\nclips/a.mp4,Tür,12/26/26 14:04,12/26/26 15:00\n",
        "file,camera,Start (UTC)\nclips/a.mp4,Tür,26-Dec-26 13:04\n",
        "file,camera,Date taken,Time,Time zone\nclips/a.mp4,Tür,26.12.26 00:00,8:04 AM,america/new_york\n",
        "file,camera,timestamp\nclips/a.mp4,Tür,1798290240\n",
        "Path, Camera, Date, Time,,\r clips/a.mp4 , Tür, 2026-12-26, 14:04:00,,\r",
    ],
)
def test_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == [(str(tmp_path / "clips/a.mp4"), Overrides("Tür", START_US))]


@pytest.mark.parametrize(
    "text",
    [
        "https://example.org/a,b.jpg https://example.org/p\n",
        "\ufeff# fair\r\n\r\nhttps://example.org/a,b.jpg\thttps://example.org/p\r\n",
        '"https://example.org/a,b.jpg","https://example.org/p"',
        "URL;Page\nhttps://example.org/a,b.jpg;https://example.org/p\n",
    ],
)
def test_list_of_urls_needs_no_headings(tmp_path, text):
    assert read(tmp_path, text) == [("https://example.org/a,b.jpg", Overrides(page="https://example.org/p"))]


@pytest.mark.parametrize(("later", "month"), [("12/26/2026", 1), ("26/12/2026", 2)])
def test_a_later_row_settles_the_order_of_day_and_month(tmp_path, later, month):
    (_, first), (_, second) = read(tmp_path, f"file,start\na.mp4,01/02/2026 14:04\nb.mp4,{later} 14:04\n")
    assert (datetime.fromtimestamp(first.start_us / 1e6, UTC).month, second.start_us) == (month, START_US)


def test_place_may_have_decimal_commas(tmp_path):
    ((_, known),) = read(tmp_path, "file;lat;lon\na.jpg;52,52;-13,4")
    assert (known.latitude, known.longitude) == (52.52, -13.4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.mp4,lobby\n", "no column is headed 'file'"),
        ("file\n", "empty"),
        ("file,path\na,b\n", "two columns"),
        ("file,camera\na,b.mp4,lobby\n", "line 2: more cells"),
        ('file,camera\n"a.mp4,lobby\nb.mp4,lobby\n', "quotation"),
        ("file,camera\n,lobby\n", "line 2: the row names no file"),
        ("file,start\n\na.mp4,14:04\n", "line 3: .* needs a year"),
        ("file,start\na.mp4,46382.5861\n", "needs a year"),
        ("file,start\na.mp4,01/02/2026 14:04\n", "line 2"),
        ("file,start\na.mp4,12/26/26 14:04\nb.mp4,26/12/26 14:04\n", "line 2: .* another order"),
        ("file,Aufnahme\na.mp4,26.12.2026 14:04\n", "'Aufnahme' holds times"),
        ("file,start,tz\na.mp4,2026-12-26 14:04,Mars\n", "no time zone"),
        ("file,start\na.mp4,9999-01-01 14:04\n", "year must lie"),
        ("file,lat\na.mp4,52.5\n", "longitude"),
        ("url\nftp://example.org/a.jpg\n", "only http and https"),
        ("url,page\nhttp://example.org/a.jpg,javascript:void(0)\n", "must start with http"),
    ],
)
def test_list_that_could_be_misread_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encoding_is_named(tmp_path, encoding):
    with pytest.raises(UsageError, match="not UTF-8"):
        read(tmp_path, "file,camera\na.mp4,Tür\n", encoding)


def test_manifest_names_and_times_files_and_a_new_time_needs_no_analysis(site, walkers, tmp_path):
    write_recording(tmp_path / "a_20200101_000000.mp4", walkers[:8])
    manifest = tmp_path / "list.csv"
    manifest.write_text("file,camera,start\na_20200101_000000.mp4,gate,2026-12-26 14:00\ngone.mp4,,\n")
    assert main(["--data", str(tmp_path / "data"), "index", "--manifest", str(manifest)]) == 1
    before = site.search(camera="gate", since="2026-12-26 14:00", until="2026-12-26 14:01").results

    manifest.write_text("file,start\na_20200101_000000.mp4,2026-12-26 15:00\n")
    summary = site.index(manifest)
    assert (summary.indexed, summary.retimed) == (0, 1)
    assert before
    assert [one.id for one in site.search(since="2026-12-26 15:00").results] == [one.id for one in before]


def test_settings_read_the_same_as_notepad_saves_and_people_type_them(tmp_path):
    (tmp_path / "clean.toml").write_text('timezone = "Europe/Berlin"\n[cameras.Gate]\nclock_offset_s = 9\n')
    typed = '\ufeffTimeZone = "europe/berlin"\r\n\r\n[Cameras.Gate]\r\nClock_Offset_S = 9\r\n'
    (tmp_path / "typed.toml").write_bytes(typed.encode())
    assert load_config(tmp_path / "typed.toml") == load_config(tmp_path / "clean.toml")
