"""Write a trained scout as ONNX, in 32-bit floats and in 8 bits: export.py WEIGHTS PHOTO_FOLDER OUT_FOLDER."""

import sys
from pathlib import Path

import cv2
import nncf
import onnx
import torch
from net import PlainBackbone, Scout
from safetensors.torch import load_file
from torch import Tensor, nn
from trim import trim


class WithProbabilities(nn.Module):
    def __init__(self, scout: Scout) -> None:
        super().__init__()
        self.scout = scout

    def forward(self, image: Tensor) -> Tensor:
        rows = self.scout(image)[0]
        return torch.cat([rows[..., :1].sigmoid(), rows[..., 1:5], rows[..., 5:6].sigmoid(), rows[..., 6:]], -1)


def main(weights: Path, photos: Path, out: Path) -> None:
    scout = Scout(PlainBackbone())
    scout.load_state_dict(load_file(weights))
    torch.onnx.export(
        WithProbabilities(scout).eval(),
        torch.zeros(1, 3, 320, 320),
        out / "scout.onnx",
        input_names=["image"],
        output_names=["rows"],
        dynamic_axes={"image": {0: "batch", 2: "height", 3: "width"}, "rows": {0: "batch", 1: "cells"}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load(out / "scout.onnx")
    # Box decoding works in pixels, which 8 bits cannot hold: leave it, and the scaling of the input, in floats.
    outer = [node for node in model.graph.node if node.name.count("/") <= 2]
    pyramid_sums = ("/scout/Add", "/scout/Add_1")
    floats = [n.name for n in outer if n.op_type not in ("Constant", "Resize") and n.name not in pyramid_sums]
    samples = [
        {"image": cv2.dnn.blobFromImage(cv2.imread(str(p)), size=(320, 320))} for p in sorted(photos.iterdir())[:200]
    ]
    small = nncf.quantize(
        model,
        nncf.Dataset(samples),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(samples),
        ignored_scope=nncf.IgnoredScope(names=floats, validate=False),
    )
    onnx.save(trim(small), out / "scout-int8.onnx")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
