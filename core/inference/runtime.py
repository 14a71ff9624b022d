"""Gets, builds and runs models, each on one thread."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from passerby.core.errors import UsageError
from passerby.core.inference.download import Checkpoint, fetch, make_once
from passerby.core.inference.library import openvino


class Network:
    """A compiled model. Threads may call it at once."""

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled
        self._local = threading.local()

    @property
    def input_shapes(self) -> list[list[int]]:
        """A dimension that may have any size is -1."""
        shapes = (port.get_partial_shape() for port in self._compiled.inputs)
        return [[side.get_length() if side.is_static else -1 for side in shape] for shape in shapes]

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

    def compile(self, model: Any, shapes: Sequence[Sequence[int]] = (), **settings: object) -> Network:
        """Compile an ONNX or OpenVINO file, or an `openvino.Model`. `shapes` fixes those of its inputs."""
        # More threads finish one call sooner but cost more CPU in all; the cores are shared out among workers instead.
        threads = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False} if self.device == "CPU" else {}
        core = openvino().Core()
        if shapes:
            model = core.read_model(model) if isinstance(model, Path) else model
            model.reshape(dict(enumerate(map(list, shapes))))
        try:
            return Network(core.compile_model(model, self.device, threads | settings))
        except RuntimeError as error:
            if self.device == "CPU":
                raise
            raise UsageError(
                f"device: OpenVINO cannot run a model on {self.device} ({str(error).strip().splitlines()[-1]}). "
                f"This machine has: {', '.join(core.available_devices)}."
            ) from None

    def fetch(self, checkpoint: Checkpoint, name: str) -> Path:
        """One of the checkpoint's files, downloaded if it is not in the models folder yet."""
        return fetch(checkpoint, name, self.models)

    def build(self, checkpoint: Checkpoint, name: str, make: Callable[[], Any]) -> Path:
        """The file of the `openvino.Model` that `make` gives. It is made once, so a changed graph needs a new name."""
        folder = self.models / checkpoint.folder / name
        make_once(folder, lambda scratch: openvino().save_model(make(), scratch / name / "graph.xml", False))
        return folder / "graph.xml"
