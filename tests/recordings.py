"""Reads and writes small recordings."""

from fractions import Fraction
from itertools import islice

import av


def read_pictures(path, first, after):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="bgr24") for frame in islice(container.decode(video=0), first, after)]


def write_recording(path, pictures, *, at_ms=None, gop=5, tags=None, container_format=None, options=None):
    """At 5 frames a second, or with each frame at the given time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format=container_format, options=options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream("libx264", 5, {"preset": "ultrafast", "g": str(gop)})
        stream.height, stream.width = pictures[0].shape[:2]
        if at_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="bgr24")
            if at_ms:
                frame.pts, frame.time_base = at_ms[index], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
