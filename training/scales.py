"""Finds the scales of the towers' 8-bit activations, and writes them into the package.

python training/scales.py DATA

DATA is as for fit.py. Afterwards give the graphs in towers.py new names, and fit the heads again.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import repaint
from prompts import EVERYDAY, PROMPTS

import examples
from passerby.core.config import default_models
from passerby.core.sdk import Floats, Graph, Node, Runtime
from passerby.plugins.attributes.siglip import towers
from passerby.plugins.attributes.siglip.features import BODY_GRID, FACE_GRID

GELU_LOWEST = -0.17


def fixed_scales(x: Floats, weight: Floats) -> Floats:
    """Steps that cover each channel's range, and beyond that share the rounding error between inputs and weights."""
    low, high, mean = x.min(axis=0), x.max(axis=0), x.mean(axis=0)
    variance, power = x.var(axis=0) + 1e-8, (weight**2).sum(axis=0)
    least, balanced = (high - low) / 255 + 1e-6, (variance / power) ** 0.25
    balanced *= np.median(least / balanced)

    def error(step: Floats) -> float:
        return power @ step**2 + ((np.abs(weight * step).max(axis=1) / 63) ** 2).sum() * (variance / step**2).sum()

    step = min((np.maximum(least, times * balanced) for times in (1, 1.4, 2, 2.8, 4, 6)), key=error)
    # The range to spare goes mostly to the side with the longer tail.
    below, above = (mean - low) ** 2, (high - mean) ** 2
    return np.array([low - (255 * step - (high - low)) * below / (below + above + 1e-12), step, mean])


def token_scales(x: Floats, weight: Floats) -> Floats:
    """SmoothQuant (Xiao et al. 2023), weakened, since each token is also scaled by itself."""
    step = np.percentile(x, 99.9, axis=0).clip(0.5) ** 0.25 / np.linalg.norm(weight, axis=0) ** 0.5
    return np.array([np.full_like(step, GELU_LOWEST), step / np.median(step), np.median(x, axis=0)])


def scales_of(runtime: Runtime, build: Callable[..., Any], inputs: Iterable[tuple[Floats, ...]]) -> dict[str, Floats]:
    layers: dict[str, tuple[Node, Floats]] = {}

    def noted(graph: Graph, x: Node, name: str, weight: Floats, bias: Floats) -> Node:
        layers[name] = x, weight
        return towers.in_floats(graph, x, name, weight, bias)

    build(graph := Graph(runtime.fetch(towers.CHECKPOINT, towers.WEIGHTS), eight_bit=False), noted)
    network = runtime.compile(graph.model(*(x for x, _ in layers.values())), INFERENCE_PRECISION_HINT="f32")
    seen = zip(*(network(*each) for each in inputs), strict=True)
    return {
        name: (token_scales if name.endswith("fc2") else fixed_scales)(np.hstack(x)[0], weight).astype(np.float16)
        for (name, (_, weight)), x in zip(layers.items(), seen, strict=True)
    }


def pictures(data: Path) -> Iterator[tuple[Floats, ...]]:
    random = np.random.default_rng(0)
    for image, _ in islice(examples.read_set(data, "pa100k-2k"), 0, None, 30):
        yield towers.vision_inputs(repaint.other_camera(image, random.uniform(55, 260), random), BODY_GRID)
    for image, _ in islice(examples.read_set(data, "fairface-540"), 0, None, 20):
        yield towers.vision_inputs(image, FACE_GRID)


def texts() -> Iterator[str]:
    """From single words to statements of several sentences."""
    random = np.random.default_rng(0)
    prompts = [prompt for values in PROMPTS.values() for ensemble in values.values() for prompt in ensemble]
    for thing in EVERYDAY:
        yield from (thing, f"a photo of a person with {thing}.")
    for count in random.choice([1, 1, 1, 2, 3, 5, 9], 70):
        yield " and ".join(random.choice(prompts, count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    runtime = Runtime(default_models())
    scales = scales_of(runtime, towers.vision_graph, pictures(parser.parse_args().data))
    text = towers.TextTower(runtime, eight_bit=False)
    scales |= scales_of(runtime, towers.text_graph, ((text.tokens(each),) for each in texts()))
    np.savez_compressed(towers.SCALES, **scales)


if __name__ == "__main__":
    main()
