"""Brightens nearly black pictures as they are shown. What is stored, described and exported stays as it was."""

import cv2
import numpy as np

DARK_LEVEL, SHOWN_LEVEL = 40, 90
"""The median grey level below which a picture is brightened, and that to which it is brought at most."""
LEAST_GAMMA = 0.4
"""A stronger curve would show little but noise."""
JPEG_QUALITY = 90


def brightened(jpeg: bytes) -> bytes:
    """By a curve, so that a lamp or a pale shirt in it does not burn out."""
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    if image is None or (level := np.median(cv2.cvtColor(image[::4, ::4], cv2.COLOR_BGR2GRAY))) >= DARK_LEVEL:
        return jpeg
    gamma = max(np.log(SHOWN_LEVEL / 255) / np.log(max(level, 1) / 255), LEAST_GAMMA)
    curve = (255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8)
    return cv2.imencode(".jpg", cv2.LUT(image, curve), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
