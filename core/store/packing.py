"""The compact forms in which probabilities, vectors, looks and times are stored."""

import time
from datetime import UTC, datetime, timedelta

import numpy as np

from passerby.core.sdk import Floats

UNKNOWN = 255
# Even steps in log-odds, because a product of probabilities needs to tell 0.001 from 0.003.
LOG_ODDS = np.linspace(-8, 8, UNKNOWN)
PROBABILITY = np.append(1 / (1 + np.exp(-LOG_ODDS)), np.nan).astype(np.float32)
"""What each byte stands for."""

LOOK = np.dtype([("offset_us", "<i8"), ("frame", "<i8"), ("box_xyxy", "<f4", 4)])

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY_US = 86_400_000_000
ALWAYS_US = 2**61
"""Later than any time, with room to add or take away another."""


def pack_probabilities(probabilities: Floats) -> bytes:
    """One byte each. NaN, which sorts after every number, becomes `UNKNOWN`."""
    edges = 1 / (1 + np.exp(-(LOG_ODDS[1:] + LOG_ODDS[:-1]) / 2))
    return np.searchsorted(np.append(edges, np.inf), probabilities).astype(np.uint8).tobytes()


def pack_vector(vector: Floats) -> bytes:
    """Signed bytes, as sqlite-vec's `vec_int8` reads them. Only the direction is kept."""
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def to_us(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def from_us(us: int) -> datetime:
    return EPOCH + timedelta(microseconds=us)


def span_us(since: datetime | None, until: datetime | None) -> tuple[int, int]:
    return to_us(since) if since else -ALWAYS_US, to_us(until) if until else ALWAYS_US


def unpack_vectors(packed: bytes, width: int) -> Floats:
    vectors = np.frombuffer(packed, np.int8).reshape(-1, width).astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def now_us() -> int:
    return time.time_ns() // 1000
