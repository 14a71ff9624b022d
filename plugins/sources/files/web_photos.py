"""Photos on the web, each by its own URL."""

import asyncio
import io
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from passerby.core.sdk import Feed, Picture, SourceError

from . import photos


class Limits(BaseModel):
    largest_mb: Annotated[float, Field(gt=0)] = 50
    timeout_s: Annotated[float, Field(gt=0, le=100)] = 30
    """For the whole of one download."""


@dataclass(frozen=True)
class Fetched(Feed):
    """It carries the photo, so that the server is asked once."""

    content: bytes = field(default=b"", repr=False)


class WebPhotos:
    def __init__(self, options: Limits, timezone: ZoneInfo) -> None:
        self._limits, self._timezone = options, timezone

    def find(self, location: str) -> Iterator[str]:
        match = re.match(r"https?://[^/]+/[^?#]*(\.\w+)(?:[?#]|$)", location, re.IGNORECASE)
        if match and match[1].lower() in photos.SUFFIXES:
            yield location

    def open(self, location: str) -> Fetched:
        content, modified_s = asyncio.run(self._download(location))
        # A site's folders are dated by when it published.
        name = PurePosixPath(unquote(urlsplit(location).path.rpartition("/")[2]))
        feed = photos.inspect(location, name, io.BytesIO(content), modified_s, self._timezone)
        return Fetched(**vars(feed), content=content)

    def read(self, feed: Feed) -> Iterator[Picture]:
        fetched = feed if isinstance(feed, Fetched) else self.open(feed.location)
        if fetched.fingerprint != feed.fingerprint:
            raise SourceError(f"{feed.location}: the photo has changed since it was indexed. Index it again.")
        yield from photos.decode(feed, io.BytesIO(fetched.content))

    async def _download(self, url: str) -> tuple[bytes, float]:
        """The body, and when it was last changed."""
        import aiohttp

        limits, content, modified_s = self._limits, bytearray(), time.time()
        try:
            async with (
                asyncio.timeout(limits.timeout_s),
                aiohttp.ClientSession(headers={"User-Agent": "passerby"}, raise_for_status=True) as session,
                session.get(url) as response,
            ):
                async for chunk in response.content.iter_chunked(2**16):
                    content += chunk
                    if max(len(content), response.content_length or 0) > limits.largest_mb * 1e6:
                        raise SourceError(
                            f"it is larger than {limits.largest_mb:g} MB. Raise plugins.web-photos.largest_mb."
                        )
                with suppress(ValueError):
                    modified_s = parsedate_to_datetime(response.headers.get("Last-Modified", "")).timestamp()
        except TimeoutError:
            raise SourceError(f"the download took more than {limits.timeout_s:g} s. Try again later.") from None
        except aiohttp.TooManyRedirects:
            raise SourceError("the server redirects without end. Check the URL.") from None
        except aiohttp.ClientResponseError as error:
            raise SourceError(f"the server answered {error.status} {error.message}. Check the URL.") from None
        except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError, ValueError):
            raise SourceError("it is not, or does not lead to, an http or https URL. Check it.") from None
        except aiohttp.ClientError as error:
            raise SourceError(f"the download failed ({error}). Check the URL and the connection.") from None
        return bytes(content), modified_s
