"""SigLIP 2's two towers, which put pictures and words in one space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from passerby.core.sdk import Checkpoint, Floats, Graph, Image, Network, Node, Runtime

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
CHECKPOINT = Checkpoint(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    {WEIGHTS: 1_500_800_904, TOKENIZER: 34_363_039},
)
WIDTH, HEADS, LAYERS, EPSILON = 768, 12, 12, 1e-6
PATCH_PX, TABLE_SIDE, TEXT_TOKENS = 16, 14, 64
INNER_LAYERS = (3, 6, 9)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def _mlp(graph: Graph, x: Node, name: str) -> Node:
    return graph.linear(graph.ops.gelu(graph.linear(x, f"{name}.fc1"), "tanh"), f"{name}.fc2")


def _layer(graph: Graph, x: Node, name: str) -> Node:
    normal = graph.layer_norm(x, f"{name}.layer_norm1", EPSILON)
    query, key, value = (graph.linear(normal, f"{name}.self_attn.{which}_proj") for which in "qkv")
    x = graph.ops.add(x, graph.linear(graph.attention(query, key, value, HEADS), f"{name}.self_attn.out_proj"))
    return graph.ops.add(x, _mlp(graph, graph.layer_norm(x, f"{name}.layer_norm2", EPSILON), f"{name}.mlp"))


def _pooling(graph: Graph) -> Any:
    """The model's own pooling head, run once for each region."""
    name = "vision_model.head"
    tokens, log_regions = graph.input(1, -1, WIDTH), graph.input(-1, -1)
    weights, biases = (np.split(graph.tensor(f"{name}.attention.in_proj_{kind}"), 3) for kind in ("weight", "bias"))
    query = graph.ops.constant(graph.tensor(f"{name}.probe") @ weights[0].T + biases[0])
    key, value = (graph.affine(tokens, weights[index], biases[index]) for index in (1, 2))
    x = graph.linear(graph.attention(query, key, value, HEADS, log_regions), f"{name}.attention.out_proj")
    return graph.model(graph.ops.add(x, _mlp(graph, graph.layer_norm(x, f"{name}.layernorm", EPSILON), f"{name}.mlp")))


def _load(runtime: Runtime, name: str, build: Callable[[Graph], Any], eight_bit: bool) -> Network:
    def make() -> Any:
        return build(Graph(runtime.fetch(CHECKPOINT, WEIGHTS), eight_bit=eight_bit))

    if not eight_bit:
        return runtime.compile(make(), INFERENCE_PRECISION_HINT="f32")
    # Activations are quantised as they come, 128 at a time. One fixed scale would be spoilt by their outliers.
    graph = runtime.build(CHECKPOINT, name, make)
    return runtime.compile(graph, INFERENCE_PRECISION_HINT="f32", DYNAMIC_QUANTIZATION_GROUP_SIZE=128)


def _vision(graph: Graph) -> Any:
    ops, name = graph.ops, "vision_model.embeddings"
    patches, positions = graph.input(-1, -1, 3 * PATCH_PX**2), graph.input(-1, dtype=np.int64)
    kernel = graph.tensor(f"{name}.patch_embedding.weight").transpose(0, 2, 3, 1).reshape(WIDTH, -1)
    # In floats: all that the model knows of colour passes through this one small layer.
    x = ops.add(ops.matmul(patches, kernel, False, True), graph.tensor(f"{name}.patch_embedding.bias"))
    x = ops.add(x, ops.gather(graph.tensor(f"{name}.position_embedding.weight"), positions, 0))
    inner = []
    for index in range(LAYERS):
        x = _layer(graph, x, f"vision_model.encoder.layers.{index}")
        if index + 1 in INNER_LAYERS:
            inner.append(x)
    return graph.model(*inner, graph.layer_norm(x, "vision_model.post_layernorm", EPSILON))


def _text(graph: Graph) -> Any:
    ops = graph.ops
    x = ops.add(graph.input(-1, TEXT_TOKENS, WIDTH), graph.tensor("text_model.embeddings.position_embedding.weight"))
    for index in range(LAYERS):
        x = _layer(graph, x, f"text_model.encoder.layers.{index}")
    last = graph.layer_norm(ops.gather(x, TEXT_TOKENS - 1, 1), "text_model.final_layer_norm", EPSILON)
    return graph.model(graph.linear(last, "text_model.head"))


@dataclass(frozen=True)
class Grid:
    """The rows and columns of the model's 14 x 14 position table that a picture's patches take. Fewer cost less.

    The usual way, interpolating the table, halves the accuracy of search at these sizes. The model keeps working
    memory at a few positions, in rows 2, 3 and 10 of the outer columns, and does badly when they are blurred or lost.
    """

    rows: tuple[int, ...]
    columns: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def positions(self) -> list[int]:
        return [row * TABLE_SIDE + column for row in self.rows for column in self.columns]


def _patches(image: Image, rows: int, columns: int) -> Floats:
    """Of the picture stretched to the grid."""
    shrinks = image.shape[0] > rows * PATCH_PX and image.shape[1] > columns * PATCH_PX
    size_wh = columns * PATCH_PX, rows * PATCH_PX
    resized = cv2.resize(image, size_wh, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
    pixels: Floats = resized[..., ::-1].astype(np.float32) / 127.5 - 1
    return pixels.reshape(rows, PATCH_PX, columns, PATCH_PX, 3).swapaxes(1, 2).reshape(rows * columns, -1)


class VisionTower:
    def __init__(self, runtime: Runtime, *, eight_bit: bool = True) -> None:
        self._encoder = _load(runtime, "vision-2", _vision, eight_bit)
        self._pooler = _load(runtime, "pooling-1", _pooling, eight_bit)

    def tokens(self, images: Sequence[Image], grid: Grid) -> Floats:
        """Pictures x layers x patches x width. The inner layers come before the last."""
        patches = np.stack([_patches(image, *grid.shape) for image in images])
        return np.stack(self._encoder(patches, np.array(grid.positions, np.int64)), axis=1)

    def pool(self, tokens: Floats, regions: Floats) -> Floats:
        """A unit vector in the text's space for each region, which is a weight for each patch."""
        (vectors,) = self._pooler(tokens[-1:], np.log(regions + 1e-30, dtype=np.float32))
        return unit(vectors[0])


class TextTower:
    def __init__(self, runtime: Runtime, *, eight_bit: bool = True) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(runtime.fetch(CHECKPOINT, TOKENIZER)))
        tokenizer.truncation = Truncation(max_length=TEXT_TOKENS)
        self._tokenizer = tokenizer.compile()
        # A memory map: of the table's 786 MB only the rows of the words in use are read.
        tensors = safe_open(runtime.fetch(CHECKPOINT, WEIGHTS), "np")
        self._table = tensors.get_slice("text_model.embeddings.token_embedding.weight")
        self._network = _load(runtime, "text-1", _text, eight_bit)

    def __call__(self, text: str) -> Floats:
        """The unit vector of the text's first 63 tokens."""
        # The model was trained on lower case. A typed "<eos>" is text like any other.
        ids = self._tokenizer.encode(text.lower(), encode_special_tokens=True).ids
        (vectors,) = self._network(np.concatenate([self._table[id_ : id_ + 1] for id_ in ids])[None])
        return unit(vectors[0])
