"""DETR with a ResNet-50 backbone, as an OpenVINO graph of its checkpoint's tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from passerby.core.sdk import Floats, Graph, Image, Node, Runtime

BACKBONE = "model.backbone.conv_encoder.model"
BLOCKS = (3, 4, 6, 3)
WIDTH, HEADS, LAYERS, EPSILON = 256, 8, 6, 1e-5
STRIDE_PX = 32
PERSON = 1
MEAN_RGB, DEVIATION_RGB = np.array([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], np.float32)


def inputs(image: Image) -> tuple[Floats, Floats]:
    """The pixels, and a code for the place of each cell. Both sides must be multiples of `STRIDE_PX`."""
    pixels = np.ascontiguousarray(image[..., ::-1].transpose(2, 0, 1), np.float32)
    pixels -= MEAN_RGB[:, None, None]
    pixels /= DEVIATION_RGB[:, None, None]
    rows, columns = (_waves(side // STRIDE_PX) for side in image.shape[:2])
    places = np.concatenate(np.broadcast_arrays(rows[:, None], columns[None]), axis=-1)
    return pixels[None], places.reshape(1, -1, WIDTH)


def _waves(count: int) -> Floats:
    angles = np.linspace(0, 2 * np.pi, count + 1)[1:, None] / 10_000 ** np.linspace(0, 1, WIDTH // 4, endpoint=False)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(count, -1).astype(np.float32)


def build(new_graph: Callable[[], Graph], runtime: Runtime) -> Any:
    """Gives, for each of 100 queries, the probability of a person and a box: centre and size, as fractions."""
    graph = new_graph()
    features = Backbone(graph, _measure_peaks(new_graph(), runtime))(graph.input(1, 3, -1, -1))
    return graph.model(*_transformer(graph, features, graph.input(1, -1, WIDTH)))


class Backbone:
    """In 8 bits when it is given the peak of each activation. Otherwise in floats, and it collects those peaks."""

    def __init__(self, graph: Graph, peaks: dict[str, float] | None = None) -> None:
        self.measured: dict[str, Node] = {}
        self._graph, self._ops, self._peaks = graph, graph.ops, peaks

    def __call__(self, pixels: Node) -> Node:
        ops = self._ops
        x = self._activate(self._convolve(pixels, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", 2, exact=True), "stem")
        x = ops.max_pool(x, [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)
        for layer, count in enumerate(BLOCKS, 1):
            for index in range(count):
                name, stride = f"{BACKBONE}.layer{layer}.{index}", 2 if index == 0 and layer > 1 else 1
                y = self._activate(self._convolve(x, f"{name}.conv1", f"{name}.bn1"), f"{name}.1")
                y = self._activate(self._convolve(y, f"{name}.conv2", f"{name}.bn2", stride), f"{name}.2")
                if index == 0:
                    x = self._convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
                x = self._activate(ops.add(self._convolve(y, f"{name}.conv3", f"{name}.bn3"), x), name)
        return x

    def _convolve(self, x: Node, name: str, norm: str, stride: int = 1, *, exact: bool = False) -> Node:
        """With its batch normalisation folded in."""
        ops, tensor = self._ops, self._graph.tensor
        gain = tensor(f"{norm}.weight") / np.sqrt(tensor(f"{norm}.running_var") + EPSILON)
        bias = tensor(f"{norm}.bias") - tensor(f"{norm}.running_mean") * gain
        weight = tensor(f"{name}.weight") * gain[:, None, None, None]
        if exact or self._peaks is None:
            kernel = ops.constant(weight)
        else:
            step = np.abs(weight).max(axis=(1, 2, 3), keepdims=True).clip(1e-12) / 127
            kernel = ops.multiply(ops.convert(ops.constant(np.round(weight / step).astype(np.int8)), np.float32), step)
        padding = [weight.shape[2] // 2] * 2
        return ops.add(ops.convolution(x, kernel, [stride] * 2, padding, padding, [1, 1]), bias[None, :, None, None])

    def _activate(self, x: Node, name: str) -> Node:
        x = self._ops.relu(x)
        if self._peaks is None:
            self.measured[name] = self._ops.reduce_max(x, [0, 1, 2, 3])
            return x
        limits = [self._ops.constant(np.float32(limit)) for limit in (0, self._peaks[name])]
        return self._ops.fake_quantize(x, *limits, *limits, 256)


def _measure_peaks(graph: Graph, runtime: Runtime) -> dict[str, float]:
    backbone = Backbone(graph)
    backbone(graph.input(1, 3, -1, -1))
    network = runtime.compile(graph.model(*backbone.measured.values()), INFERENCE_PRECISION_HINT="f32")
    return dict(zip(backbone.measured, map(float, network(inputs(_fallen_leaves())[0])), strict=True))


def _fallen_leaves() -> Image:
    """Overlapping discs of all sizes have the edges and contrasts of a photo, so no photo is needed to set ranges."""
    import cv2

    random = np.random.default_rng(0)
    image = np.zeros((640, 640, 3), np.uint8)
    for radius in 4 / np.sqrt(random.uniform(1e-3, 1, 12_000)):
        centre, colour = random.integers(0, 640, 2).tolist(), random.uniform(0, 255, 3).tolist()
        cv2.circle(image, centre, round(radius), colour, cv2.FILLED, cv2.LINE_AA)
    return image


def _transformer(graph: Graph, features: Node, places: Node) -> tuple[Node, Node]:
    ops = graph.ops

    def attend(x: Node, query: Node, key: Node, value: Node, name: str) -> Node:
        parts = (graph.linear(part, f"{name}.{role}_proj") for role, part in (("q", query), ("k", key), ("v", value)))
        mixed = graph.linear(graph.attention(next(parts), next(parts), next(parts), HEADS), f"{name}.out_proj")
        return graph.layer_norm(ops.add(x, mixed), f"{name}_layer_norm", EPSILON)

    def feed_forward(x: Node, name: str) -> Node:
        y = graph.linear(ops.relu(graph.linear(x, f"{name}.fc1")), f"{name}.fc2")
        return graph.layer_norm(ops.add(x, y), f"{name}.final_layer_norm", EPSILON)

    projection, bias = (graph.tensor(f"model.input_projection.{kind}") for kind in ("weight", "bias"))
    x = ops.transpose(ops.reshape(features, [1, projection.shape[1], -1], False), [0, 2, 1])
    x = graph.affine(x, projection[:, :, 0, 0], bias)
    for index in range(LAYERS):
        name, placed = f"model.encoder.layers.{index}", ops.add(x, places)
        x = feed_forward(attend(x, placed, placed, x, f"{name}.self_attn"), name)
    slots = graph.tensor("model.query_position_embeddings.weight")[None]
    y, cells = ops.constant(np.zeros_like(slots)), ops.add(x, places)
    for index in range(LAYERS):
        name, placed = f"model.decoder.layers.{index}", ops.add(y, slots)
        y = attend(y, placed, placed, y, f"{name}.self_attn")
        y = feed_forward(attend(y, ops.add(y, slots), cells, x, f"{name}.encoder_attn"), name)
    y = graph.layer_norm(y, "model.decoder.layernorm", EPSILON)
    box = graph.linear(y, "bbox_predictor.layers.0")
    for index in (1, 2):
        box = graph.linear(ops.relu(box), f"bbox_predictor.layers.{index}")
    return ops.gather(ops.softmax(graph.linear(y, "class_labels_classifier"), 2), PERSON, 2), ops.sigmoid(box)
