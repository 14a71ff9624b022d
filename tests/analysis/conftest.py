import cv2
import pytest
from staging import Stage

from passerby.core.analysis.decode import Decoder
from passerby.core.analysis.options import AnalysisOptions
from passerby.core.analysis.video import analyse
from passerby.plugins.detectors.scout import Scout

cv2.setNumThreads(1)


@pytest.fixture(scope="session")
def stage(sample_video):
    return Stage(sample_video)


@pytest.fixture(scope="session")
def scout(runtime):
    return Scout(runtime)


@pytest.fixture
def steps(scout):
    return lambda items, detector=scout, **options: analyse(items, detector, AnalysisOptions(**options))


@pytest.fixture
def decoded(monkeypatch):
    """The times of the packets that reach a decoder."""
    times_us, decode = [], Decoder.decode
    monkeypatch.setattr(
        Decoder, "decode", lambda self, packet, number: times_us.append(packet.at_us) or decode(self, packet, number)
    )
    return times_us
