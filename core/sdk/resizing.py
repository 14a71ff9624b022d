"""Shrinks pictures quickly."""

from passerby.core.sdk.arrays import Image


def resized(image: Image, size_wh: tuple[int, int]) -> Image:
    """As smooth as OpenCV's area averaging, which is slow unless it halves."""
    import cv2

    while image.shape[1] >= 2 * size_wh[0] and image.shape[0] >= 2 * size_wh[1]:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size_wh)
