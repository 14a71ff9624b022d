"""OpenVINO, kept to one thread and off the network."""

import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from numpy.typing import NDArray


def openvino() -> ModuleType:
    """The only way that passerby imports OpenVINO, which otherwise sends telemetry on import."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    module: ModuleType = openvino
    return module


class Network:
    """A compiled model. Threads may call it at once."""

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled
        self._local = threading.local()

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        return list(self._local.request.infer(inputs, share_inputs=True).to_tuple())


@dataclass(frozen=True)
class Runtime:
    """How plugins get and run their models."""

    models: Path
    """The folder that holds downloads and the graphs built from them."""
    device: str = "CPU"

    def compile(self, model: Any, **settings: object) -> Network:
        """Compile an ONNX or OpenVINO file, or an `openvino.Model`."""
        # More threads finish one call sooner but cost more CPU in all; the cores are shared out among workers instead.
        threads = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False} if self.device == "CPU" else {}
        return Network(openvino().Core().compile_model(model, self.device, threads | settings))
