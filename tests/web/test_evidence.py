"""An export can be handed over: it shows the subject, and neither bystanders nor the server."""

import io
import json
import time
from zipfile import ZipFile

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from passerby.cli import main
from passerby.core.media.blurring.finding import Spot
from passerby.core.media.blurring.layout import lay_out
from passerby.core.media.blurring.painting import blurred
from passerby.core.media.blurring.trails import Trail
from passerby.core.store import tables as t

# In the sample video's first frame.
SUBJECT, BYSTANDERS = (633, 241, 676, 323), [(499, 157, 530, 233), (258, 218, 291, 307)]
NOISE = np.random.default_rng(0).integers(0, 256, (240, 400, 3), np.uint8)


def detail(picture, source, box):
    """How much of the source's texture is left there."""
    x1, y1, x2, y2 = box
    a, b = (cv2.Laplacian(each[y1:y2, x1:x2, 1], cv2.CV_32F, ksize=3) for each in (picture, source))
    return (a * b).sum() / (b * b).sum()


def decoded(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


def case_of(client, *sightings):
    case = f"/api/cases/{client.ok('POST', '/api/cases', {'name': 'theft'})['id']}"
    client.ok("POST", f"{case}/sightings", {"sightings": sightings})
    return case


def files_in(response):
    assert response.ok, response.text
    with ZipFile(io.BytesIO(response.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_bystanders_whom_nothing_stored_are_blurred_and_no_path_or_metadata_leaves(world, sample_video):
    (folder := world.folder / "secret folder").mkdir()
    with av.open(str(sample_video)) as container:
        source = cv2.resize(next(container.decode(video=0)).to_ndarray(format="bgr24"), (640, 480))
    subject, *others = ([round(side * 5 / 6) for side in box] for box in (SUBJECT, *BYSTANDERS))
    (exif := Image.Exif())[0x013B] = "secret artist"
    Image.fromarray(source[..., ::-1]).save(folder / "photo.jpg", quality=95, exif=exif)
    with av.open(str(folder / "film.mp4"), "w") as container:
        container.metadata["comment"] = "secret artist"
        stream = container.add_stream("libx264", 2, {"crf": "12", "preset": "ultrafast"}, width=640, height=480)
        for frame in [av.VideoFrame.from_ndarray(source, "bgr24") for _ in range(3)] + [None]:
            container.mux(stream.encode(frame))
    gone = world.video("secret folder/gone.mp4")
    sightings = [
        world.filmed(folder / "photo.jpg", source="photos", box=subject, seconds=0),
        world.filmed(folder / "film.mp4", box=subject, at_s=0.5, seconds=0.5),
        world.filmed(gone, at_s=2),
    ]
    gone.unlink()
    case = case_of(client := world.client("admin"), *sightings)

    files = files_in(response := client.get(f"{case}/export"))
    assert response.headers["X-Incomplete"] == "1"
    assert [name for name, data in files.items() if b"secret" in data or world.folder.name.encode() in data] == []
    assert b"Watch every clip" in files["report.html"]
    assert b"left out. gone.mp4: No such file" in files["report.html"]
    with av.open(io.BytesIO(files["clips/002-lobby.mp4"])) as container:
        frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    for picture in (*frames, *(decoded(files[f"stills/00{number}-lobby-frame.jpg"]) for number in (1, 2))):
        assert max(detail(picture, source, box) for box in others) < 0.1
        assert min(detail(picture, source, box) for box in (subject, (0, 0, 200, 100))) > 0.7
        assert (np.abs(picture.astype(int) - (0, 214, 255)).max(axis=2) < 60).sum() > 150, "no outline"
        assert (np.median(picture[-30:, :60]) < 40, picture[-30:, :60].max() > 200) == (True, True), "no caption"

    only = files_in(client.get(f"{case}/export", params={"mode": "subject_only"}))["stills/001-lobby-frame.jpg"]
    assert detail(decoded(only), source, (0, 0, 200, 100)) < 0.1 < 0.7 < detail(decoded(only), source, subject)
    files = files_in(client.get(f"{case}/export", params={"mode": "untouched"}))
    assert files["originals/001-photo.jpg"] == (folder / "photo.jpg").read_bytes()
    assert min(detail(decoded(files["stills/002-lobby-frame.jpg"]), source, box) for box in others) > 0.7
    assert [row["action"] for row in client.ok("GET", "/api/audit", text="untouched")["entries"]] == ["export"]


def painted(finds_at, subject):
    """Four seconds at 10 frames a second."""
    frames = [(number * 100_000, finds_at(number)) for number in range(40)]
    trail = Trail([at_us for at_us, _ in frames], [subject] * 40, 1)
    return [blurred(NOISE, layout, subject_only=False) for layout in lay_out(frames, trail, [])]


def test_a_blur_is_carried_over_misses_and_to_before_the_first_find():
    def box(number):
        return 10 + 5 * number, 40, 50 + 5 * number, 140

    found = [*range(10, 15), *range(27, 31)]
    pictures = painted(lambda number: [Spot(box(number), 0.8, "person")] * (number in found), (340, 40, 380, 140))
    assert max(detail(picture, NOISE, box(number)) for number, picture in enumerate(pictures)) < 0.05
    assert min(detail(picture, NOISE, (340, 40, 380, 140)) for picture in pictures) == 1


@pytest.mark.parametrize(("other", "trunk_shows"), [((130, 50, 170, 150), True), ((105, 60, 185, 230), False)])
def test_someone_behind_the_subject_is_blurred_around_them_and_someone_in_front_over_them(other, trunk_shows):
    subject = (80, 40, 160, 200)
    picture = painted(lambda _: [Spot(subject, 0.9, "person"), Spot(other, 0.9, "person")], subject)[20]
    assert detail(picture, NOISE, (143, other[1], 157, other[1] + 14)) < 0.05
    assert round(detail(picture, NOISE, (110, 80, 136, 140))) == trunk_shows


def test_a_background_export_shows_progress_and_its_zip_goes_with_an_erasure(world):
    sighting, client = world.filmed(world.video(), seconds=1), world.client()
    case = case_of(client, sighting)
    assert client.ok("POST", f"{case}/export", {})["export"]["state"] == "waiting"
    assert client.get(f"{case}/export/zip").status_code == 404
    shares = []
    while (progress := client.ok("GET", f"{case}/export/progress")["export"])["state"] in ("waiting", "running"):
        shares.append(progress["share"])
        time.sleep(0.02)
    assert (progress["state"], progress["problems"], shares) == ("done", [], sorted(shares))
    assert ("can miss someone" in progress["notice"], progress["count"]) == (True, 1)
    assert json.loads(files_in(client.get(f"{case}/export/zip"))["manifest.json"])["mode"] == "blurred"
    assert world.client().get(f"{case}/export/zip").status_code == 404
    world.store.erasure.erase(t.sightings.c.id == sighting, "asked")
    assert client.get(f"{case}/export/zip").status_code == 404
    client.ok("DELETE", f"{case}/export")
    assert client.ok("GET", f"{case}/export/progress") == {"export": None}


def test_a_case_is_worked_on_the_command_line(world, capsys):
    sighting, path = world.filmed(world.video(), seconds=1), world.folder / "theft.zip"

    def run(*words):
        return main(["--data", str(world.store.folder), "case", *map(str, words)]), "".join(capsys.readouterr())

    run("open", "theft")
    for words in (("add", sighting), ("note", sighting, "at the door"), ("take-out", sighting), ("put-back", sighting)):
        assert run(words[0], "theft", *words[1:]) == (0, "")
    assert "at the door" in run("show", "theft")[1]
    status, said = run("export", "theft", path, "--mode", "untouched")
    assert (status, "Nobody is blurred" in said) == (0, True)
    assert "clips/001-lobby.mp4" in ZipFile(path).namelist()
    for words in (("theft", path), ("theft", path.parent / "absent/a.zip"), ("fraud", path)):
        assert run("export", *words)[0] == 2
