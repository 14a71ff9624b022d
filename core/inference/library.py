"""OpenVINO, kept off the network."""

import sys
from types import ModuleType


def openvino() -> ModuleType:
    """The only way that passerby imports OpenVINO, which otherwise sends telemetry on import."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    module: ModuleType = openvino
    return module
