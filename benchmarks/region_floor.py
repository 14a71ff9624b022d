"""The least CPU time that Frigate 0.18's default CPU pipeline could spend on the PETS clip.

python benchmarks/region_floor.py DATA

Frigate decodes every frame, looks five times a second, runs SSDLite-MobileNetV2
once on each square region (300 px or more) that holds tracked people, and embeds
each finished track once with a quantised ViT-B/16 at 224 px. This times those
three costs here and now, on networks of the same shape with random weights. All
else is left out in Frigate's favour: motion detection, regions without people,
the detector's heads, resizing, attention, the tracker and the database.
It is a cost model, not a run of Frigate. The last line is CPU seconds.
"""

import argparse
import sys
import time
from collections import defaultdict
from pathlib import Path

import av
import numpy as np

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
import openvino as ov  # noqa: E402
from openvino import opset13 as op  # noqa: E402

LOOKS_PER_SECOND = 5
REGION = 300
RANDOM = np.random.default_rng(0)


def weights(*shape: int) -> np.ndarray:
    return RANDOM.normal(0, 0.03, shape).astype(np.float32)


def mobilenet_v2() -> ov.Model:
    def conv(x: ov.Node, inputs: int, outputs: int, size: int = 1, stride: int = 1) -> ov.Node:
        pads = [size // 2] * 2
        return op.convolution(x, weights(outputs, inputs, size, size), [stride] * 2, pads, pads, [1, 1])

    image = op.parameter([1, 3, REGION, REGION], np.float32)
    x, width = op.clamp(conv(image, 3, 32, 3, 2), 0, 6), 32
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]
    for expand, outputs, repeats, stride in stages:
        for repeat in range(repeats):
            inner = width * expand
            y = op.clamp(conv(x, width, inner), 0, 6) if expand > 1 else x
            step = [1 if repeat else stride] * 2
            y = op.clamp(op.group_convolution(y, weights(inner, 1, 1, 3, 3), step, [1, 1], [1, 1], [1, 1]), 0, 6)
            y = conv(y, inner, outputs)
            x, width = op.add(x, y) if repeat else y, outputs
    return ov.Model([conv(x, width, 1280)], [image])


def vit_base() -> ov.Model:
    """With static 8-bit activations. OpenVINO's dynamic ones gain nothing on a CPU without VNNI, and Frigate's do."""

    def quantised(x: ov.Node, limit: float, levels: int) -> ov.Node:
        return op.fake_quantize(x, *np.float32([-limit, limit, -limit, limit]), levels)

    def dense(x: ov.Node, inputs: int, outputs: int) -> ov.Node:
        return op.matmul(quantised(x, 4, 256), quantised(op.constant(weights(outputs, inputs)), 0.1, 255), False, True)

    tokens = x = op.parameter([1, 197, 768], np.float32)
    for _ in range(12):
        for _ in range(4):
            x = op.add(x, dense(x, 768, 768))
        x = op.add(x, dense(op.relu(dense(x, 768, 3072)), 3072, 768))
    return ov.Model([x], [tokens])


def seconds_per_call(model: ov.Model, calls: int, **options: object) -> float:
    settings = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False, **options}
    compiled, times = ov.Core().compile_model(model, "CPU", settings), []
    sample = weights(*model.input().shape)
    for _ in range(calls):
        start = time.process_time()
        compiled(sample)
        times.append(time.process_time() - start)
    return float(np.median(times))


def regions(boxes: list[np.ndarray]) -> int:
    """Squares needed when people share one as long as each stays large enough in it to be found."""
    groups: list[list[np.ndarray]] = []
    for box in boxes:
        for group in groups:
            joined = np.array([*group, box])
            side = 1.35 * (joined[:, 2:].max(0) - joined[:, :2].min(0)).max()
            if side <= REGION or (joined[:, 2:] - joined[:, :2]).prod(1).min() >= 0.05 * side**2:
                group.append(box)
                break
        else:
            groups.append([box])
    return len(groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds pets09")
    pets = parser.parse_args().data / "pets09"
    rows, frames = np.loadtxt(pets / "gt.txt", delimiter=","), defaultdict(list)
    for row in rows:
        frames[int(row[0])].append(np.r_[row[2:4], row[2:4] + row[4:6]])
    with av.open(str(pets / "s2l1.avi")) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        start = time.process_time()
        count = sum(1 for _ in container.decode(stream))
        decode, rate = time.process_time() - start, float(stream.average_rate)
    per_look = sum(map(regions, frames.values())) / count
    detect = count / rate * LOOKS_PER_SECOND * per_look * seconds_per_call(mobilenet_v2(), 60)
    embed = len(set(rows[:, 1])) * seconds_per_call(vit_base(), 7, INFERENCE_PRECISION_HINT="f32")
    print(f"decode {decode:.2f} s, detect {detect:.2f} s ({per_look:.2f} regions a look), embed {embed:.2f} s")
    print(f"{decode + detect + embed:.2f}")


if __name__ == "__main__":
    main()
