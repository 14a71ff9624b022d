"""Turns one photo into sightings."""

from collections.abc import Iterator

import numpy as np

from passerby.core.analysis.photo.pyramid import detect_at_each_size
from passerby.core.analysis.photo.tiles import add_small_finds
from passerby.core.analysis.steps import TrackStep
from passerby.core.analysis.views.crop import make_view
from passerby.core.analysis.views.faces import match_faces
from passerby.core.geometry import Look
from passerby.core.sdk import Detections, Detector, Picture, View

FAIR_SCORE = 0.4
# With no body to back it up, a face must be surer.
LONE_FACE_SCORE = 0.6


def describe_still(picture: Picture, detector: Detector) -> Iterator[TrackStep]:
    """One ended step for each person, and for each face that has no body."""
    height, width = picture.image.shape[:2]
    found = detect_at_each_size(picture.image, detector) if detector.packs else detector.detect([picture.image])[0]
    found = add_small_finds(picture.image, detector, found)
    for track, view in enumerate(_views(picture, _fair(found))):
        look = Look(picture.at_us, 0, view.box_xyxy)
        yield TrackStep(track, (width, height), looks=(look,), views=(view,), ended=True)


def _fair(found: Detections) -> Detections:
    people, faces = found.person_score >= FAIR_SCORE, found.face_score >= FAIR_SCORE
    return Detections(
        found.person_xyxy[people],
        found.person_score[people],
        found.face_xyxy[faces],
        found.face_score[faces],
        found.face_landmarks_xy[faces],
    )


def _views(picture: Picture, found: Detections) -> Iterator[View]:
    matches = match_faces(found)
    for person, face in enumerate(matches):
        yield make_view(
            picture.image,
            picture.at_us,
            found.person_xyxy[person],
            None if face is None else found.face_xyxy[face],
            None if face is None else found.face_landmarks_xy[face],
            quality=float(found.person_score[person]),
            others_xyxy=np.delete(found.person_xyxy, person, axis=0),
        )
    for face, score in enumerate(found.face_score.tolist()):
        if score >= LONE_FACE_SCORE and face not in matches:
            box, landmarks = found.face_xyxy[face], found.face_landmarks_xy[face]
            yield make_view(picture.image, picture.at_us, None, box, landmarks, quality=score)
