import cv2
import pytest
from staging import Stage

from passerby.core.pipeline.analysis import AnalysisOptions, analyse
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
