"""A source for cameras that serve only a still picture: snapshot://host/path.jpg."""

import time
from collections.abc import Iterator
from urllib.request import urlopen

import cv2
import numpy as np
from pydantic import BaseModel, Field

from passerby.core.sdk import Feed, Picture, Provider, Source, SourceError, hookimpl


class Options(BaseModel):
    every_s: float = Field(0.2, gt=0, le=2)


class Snapshots:
    def __init__(self, options: Options) -> None:
        self.every_s = options.every_s

    def find(self, location: str) -> list[str]:
        return [location] if location.startswith("snapshot://") else []

    def open(self, location: str) -> Feed:
        return Feed(location, "live")

    def read(self, feed: Feed) -> Iterator[Picture]:
        while True:
            try:
                with urlopen(feed.location.replace("snapshot://", "http://", 1), timeout=5) as reply:
                    image = cv2.imdecode(np.frombuffer(reply.read(), np.uint8), cv2.IMREAD_COLOR)
            except OSError as error:
                raise SourceError(f"The camera cannot be reached: {error}.") from None
            if image is None:
                raise SourceError("The camera's answer is not a picture. Check the URL.")
            yield Picture(time.time_ns() // 1000, image)
            time.sleep(self.every_s)


@hookimpl
def register_sources() -> list[Provider[Source]]:
    return [Provider("snapshots", Snapshots, Options)]
