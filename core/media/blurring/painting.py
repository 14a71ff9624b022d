"""Blurs a frame by its layout, and draws the outline and the caption."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from passerby.core.analysis.views.outlined import LINES
from passerby.core.geometry import area, covered, padded, shared_area
from passerby.core.media.blurring.layout import FrameLayout, head_of
from passerby.core.media.blurring.trails import grown
from passerby.core.sdk import Box, Image

CELLS = 9
"""A blurred box keeps this many averages along its longer side, so that a head is one or two. That cannot be undone."""
SURROUNDING_CELLS = 16
MARGIN, TIGHT_MARGIN = 0.08, 0.03
"""Shares of a box's height. Detectors often cut off the top of a head."""
HIDDEN_SHARE = 0.7
"""A head that lies this far inside the subject's is hidden by it."""
LEAST_TEXT_PX = 8


def blurred(image: Image, layout: FrameLayout, *, subject_only: bool) -> Image:
    """In layers, from the back: the others with a margin, the subject's box, those behind, the subject, the nearest."""
    wide = [grown(box, MARGIN) for box in (*layout.everyone, *layout.in_front)] + list(layout.moving)
    soft = _averaged(image, SURROUNDING_CELLS) if subject_only else image.copy()
    mask = np.full(image.shape[:2], subject_only, np.uint8)
    for box in sorted(wide, key=area):
        if (part := image[place := _place(box)]).size:
            soft[place], mask[place] = _averaged(part, CELLS), 1
    if own := layout.subject:
        mask[_place(grown(own.box, TIGHT_MARGIN))] = subject_only and not own.is_seen
        for box in layout.everyone:
            mask[_place(grown(box, TIGHT_MARGIN))] = 1
        if own.is_seen:
            _clear_subject(mask, own.box, layout.heads)
        if own.face:
            mask[_place(grown(own.face, 0.1))] = 0
        for box in layout.in_front:
            mask[_place(grown(box, TIGHT_MARGIN))] = 1
        if own.face and not any(shared_area(own.face, head) for head in layout.heads):
            mask[_place(own.face)] = 0
    return cv2.copyTo(soft, mask, image.copy())


def _clear_subject(mask: Image, subject: Box, heads: Sequence[Box]) -> None:
    """Those behind may show over a shoulder. Where two heads meet, each gets its half."""
    left, top, right, chin = head = head_of(subject)
    middle, sway_px = (left + right) / 2, 0.3 * (right - left)
    mask[_place(padded(head, sway_px, 0))] = mask[_place((subject[0], chin, subject[2], subject[3]))] = 0
    for other in heads:
        mask[_place(grown(other, 0.2))] = 1
        if 0 < covered(other, head) < HIDDEN_SHARE:
            between = (middle + (other[0] + other[2]) / 2) / 2
            if between < middle:
                left = max(left, min(between, middle - sway_px / 2))
            else:
                right = min(right, max(between, middle + sway_px / 2))
    shoulders = chin + (chin - top) / 3
    mask[_place((left, top, right, shoulders))] = 0
    mask[_place((head[0] - sway_px, shoulders, head[2] + sway_px, subject[3]))] = 0


def cut_out(image: Image, box: Box | None) -> Image:
    """The whole picture, if the box is not in it."""
    part = image[_place(grown(box, MARGIN))] if box else image
    return part if part.size else image


def mark(image: Image, subject: Box | None, caption: str) -> None:
    """Draws on the image. The caption goes to the top when it would hide the subject."""
    height, width = image.shape[:2]
    if subject:
        zoom = max(height, width) / 1280
        x1, y1, x2, y2 = map(round, padded(grown(subject, TIGHT_MARGIN), 2 + 2 * zoom, 2 + 2 * zoom))
        for colour, width_px in LINES:
            corners = (max(x1, 0), max(y1, 0)), (min(x2, width - 1), min(y2, height - 1))
            cv2.rectangle(image, *corners, colour, max(round(width_px * zoom), width_px - 1))
    label = _label(caption, max(round(max(height, width) / 50), LEAST_TEXT_PX))
    if label.shape[1] > width:
        label = cv2.resize(
            label, (width, max(label.shape[0] * width // label.shape[1], 1)), interpolation=cv2.INTER_AREA
        )
    rows, columns = min(label.shape[0], height), label.shape[1]
    hides = [shared_area(subject, (0, top, columns, top + rows)) if subject else 0 for top in (0, height - rows)]
    top = 0 if hides[0] < hides[1] else height - rows
    image[top : top + rows, :columns] = label[:rows]


def _label(text: str, size_px: int) -> Image:
    """White on black, as wide as its text."""
    line_px, gap_px = round(1.3 * size_px), size_px // 3
    lines = text.split("\n")
    label = np.zeros((line_px * len(lines) + gap_px, 2 * size_px * (max(map(len, lines)) + 1), 3), np.uint8)
    ends = [
        cv2.putText(label, line, (gap_px, line_px * number - gap_px // 2), (255, 255, 255), _font(), size_px)[0][0]
        for number, line in enumerate(lines, 1)
    ]
    return label[:, : max(ends) + gap_px]


@cache
def _font() -> cv2.FontFace:
    return cv2.FontFace("sans")


def _averaged(image: Image, cells: int) -> Image:
    height, width = image.shape[:2]
    size_wh = [max(round(cells * side / max(height, width)), 1) for side in (width, height)]
    return cv2.resize(cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA), (width, height))


def _place(box: Box) -> tuple[slice, slice]:
    x1, y1, x2, y2 = (max(round(side), 0) for side in box)
    return slice(y1, y2), slice(x1, x2)
