"""The settings and the patience that all kinds of camera share."""

import ssl
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from passerby.core.sdk import SourceError

OPEN_TIMEOUT_S, READ_TIMEOUT_S = 30, 5
"""A camera that sleeps, or a relay that must first reach its camera, is slow to begin. A frozen one never does."""

SILENT = "The camera does not answer. Check its power and its network."
CLOSED = "The camera has closed its stream."
NO_PATH = "The camera has no stream at this path. Check the URL against its manual."
REFUSED = "The camera refused the user or password. Check them in its URL."
NO_STREAM = "What is at this address is not a camera's stream or JPEG picture. Check the URL."


class TlsOptions(BaseModel):
    verify_tls: bool = True
    ca_file: Path | None = None

    def for_ffmpeg(self) -> dict[str, str]:
        """FFmpeg checks no certificate unless it is told to."""
        trusted = self.ca_file or ssl.get_default_verify_paths().cafile
        return {"tls_verify": str(int(self.verify_tls))} | ({"ca_file": str(trusted)} if trusted else {})

    def for_python(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise SourceError(f"The ca_file {self.ca_file} cannot be read as PEM ({error.strerror}).") from None
        if not self.verify_tls:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context


class StreamOptions(TlsOptions):
    jpeg_every_s: Annotated[float, Field(ge=0.05, le=2)] = 0.25
    """How often a camera that serves single JPEGs is asked for one."""


def unreadable(cause: str | None, address: str, advice: str = "its address and power") -> SourceError:
    is_tls = address.startswith(("rtsps:", "rtmps:", "https:"))
    hint = ", and that plugins.streams.ca_file holds its certificate" if is_tls else ""
    return SourceError(f"The camera cannot be read: {cause}. Check {advice}{hint}.")
