"""Label photos with two teachers: DETR-ResNet-50 for people, YuNet for faces."""

import math
import os
from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_iou, nms

BACKBONE = "model.backbone.conv_encoder.model."


class Detr:
    """facebook/detr-resnet-50 as plain functions of its checkpoint's tensors."""

    def __init__(self, weights: dict[str, Tensor], device: str) -> None:
        self.w = {name: value.to(device).float() for name, value in weights.items()}
        self.mean = torch.tensor([123.675, 116.28, 103.53], device=device)[:, None, None]
        self.std = torch.tensor([58.395, 57.12, 57.375], device=device)[:, None, None]
        for name in [name for name in self.w if name.endswith(".running_var")]:
            norm = name.removesuffix(".running_var")
            conv = norm.replace("bn", "conv").replace("downsample.1", "downsample.0")
            gain = self.w[norm + ".weight"] / (self.w[name] + 1e-5).sqrt()
            folded = self.w[conv + ".weight"] * gain[:, None, None, None]
            self.w[conv + ".weight"] = folded.contiguous(memory_format=torch.channels_last)
            self.w[conv + ".bias"] = self.w[norm + ".bias"] - self.w[norm + ".running_mean"] * gain

    def conv(self, x: Tensor, name: str, stride: int = 1) -> Tensor:
        weight = self.w[name + ".weight"]
        return F.conv2d(x, weight, self.w[name + ".bias"], stride, weight.shape[2] // 2)

    def maps(self, bgr: Tensor) -> list[Tensor]:
        x = F.max_pool2d(self.conv((bgr.flip(1) - self.mean) / self.std, BACKBONE + "conv1", 2).relu(), 3, 2, 1)
        levels = []
        for layer, depth in enumerate((3, 4, 6, 3), 1):
            for index in range(depth):
                block, stride = f"{BACKBONE}layer{layer}.{index}.", 2 if index == 0 and layer > 1 else 1
                y = self.conv(self.conv(x, block + "conv1").relu(), block + "conv2", stride).relu()
                skip = self.conv(x, block + "downsample.0", stride) if index == 0 else x
                x = (self.conv(y, block + "conv3") + skip).relu()
            levels.append(x)
        return levels[2:]

    def linear(self, x: Tensor, name: str) -> Tensor:
        return F.linear(x, self.w[name + ".weight"], self.w[name + ".bias"])

    def norm(self, x: Tensor, name: str) -> Tensor:
        return F.layer_norm(x, (256,), self.w[name + ".weight"], self.w[name + ".bias"])

    def attend(self, x: Tensor, query: Tensor, key: Tensor, value: Tensor, name: str) -> Tensor:
        heads = (
            self.linear(source, f"{name}.{role}_proj").unflatten(-1, (8, 32)).transpose(1, 2)
            for role, source in zip("qkv", (query, key, value), strict=False)
        )
        mixed = F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        return self.norm(x + self.linear(mixed, name + ".out_proj"), name + "_layer_norm")

    def feed(self, x: Tensor, layer: str) -> Tensor:
        return self.norm(
            x + self.linear(self.linear(x, layer + "fc1").relu(), layer + "fc2"), layer + "final_layer_norm"
        )

    def people(self, bgr: Tensor) -> tuple[Tensor, Tensor]:
        """Scores and boxes (x1 y1 x2 y2, as fractions of the image) of the 100 queries."""
        grid = self.conv(self.maps(bgr)[1], "model.input_projection")
        rows, columns = grid.shape[2:]

        def waves(count: int) -> Tensor:
            turn = torch.arange(1, count + 1, device=bgr.device)[:, None] / count * 2 * math.pi
            angle = turn / 10000 ** (torch.arange(64, device=bgr.device) / 64)
            return torch.stack([angle.sin(), angle.cos()], -1).flatten(1)

        place = torch.cat([waves(rows)[:, None].expand(-1, columns, -1), waves(columns).expand(rows, -1, -1)], -1)
        place, x = place.flatten(0, 1), grid.flatten(2).transpose(1, 2)
        for index in range(6):
            layer = f"model.encoder.layers.{index}."
            x = self.feed(self.attend(x, x + place, x + place, x, layer + "self_attn"), layer)
        slot = self.w["model.query_position_embeddings.weight"].expand(len(x), -1, -1)
        y = torch.zeros_like(slot)
        for index in range(6):
            layer = f"model.decoder.layers.{index}."
            y = self.attend(y, y + slot, y + slot, y, layer + "self_attn")
            y = self.feed(self.attend(y, y + slot, x + place, x, layer + "encoder_attn"), layer)
        y = box = self.norm(y, "model.decoder.layernorm")
        for index in range(3):
            box = self.linear(box.relu() if index else box, f"bbox_predictor.layers.{index}")
        centre, size = box.float().sigmoid().split(2, -1)
        score = self.linear(y, "class_labels_classifier").float().softmax(-1)[..., 1]
        return score, torch.cat([centre - size / 2, centre + size / 2], -1)


def agreed_people(score: Tensor, box: Tensor, mirror_score: Tensor, mirror_box: Tensor) -> Tensor:
    """Rows of box and weight: 1 where a photo and its mirror image agree, 0 (ignore) where unsure."""
    mirror_box = torch.stack([1 - mirror_box[:, 2], mirror_box[:, 1], 1 - mirror_box[:, 0], mirror_box[:, 3]], 1)
    echo, partner = ((box_iou(box, mirror_box) > 0.6) * mirror_score).max(1)
    box = torch.where(echo[:, None] > 0.5, (box + mirror_box[partner]) / 2, box).clamp(0, 1)
    boxes, scores = torch.cat([box, mirror_box]), torch.cat([(score + echo) / 2, mirror_score * 0.49])
    keep = nms(boxes, scores, 0.65)
    keep = keep[scores[keep] > 0.25]
    return torch.cat([boxes[keep], (scores[keep, None] > 0.85).float()], 1)


@cache
def yunet(path: str):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def faces(image: np.ndarray, model: str) -> np.ndarray:
    """Rows of box, weight and five landmarks, in the image's pixels."""
    session, found = yunet(model), []
    for zoom in (1.5, 0.6):
        scaled = cv2.resize(
            image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        )
        scaled = np.pad(scaled, ((0, -scaled.shape[0] % 32), (0, -scaled.shape[1] % 32), (0, 0)))
        names = [output.name for output in session.get_outputs()]
        out = dict(zip(names, session.run(None, {"input": cv2.dnn.blobFromImage(scaled)}), strict=False))
        for stride in (8, 16, 32):
            score = np.sqrt((out[f"cls_{stride}"] * out[f"obj_{stride}"]).clip(0)).ravel()
            hit = np.flatnonzero(score > 0.5)
            cell = np.stack(np.divmod(hit, scaled.shape[1] // stride)[::-1], 1)
            raw, unit = out[f"bbox_{stride}"][0, hit], stride / zoom
            centre, size = (cell + raw[:, :2]) * unit, np.exp(raw[:, 2:]) * unit
            marks = (out[f"kps_{stride}"][0, hit] + np.tile(cell, 5)) * unit
            found.append(np.c_[centre - size / 2, centre + size / 2, score[hit], marks])
    rows = np.concatenate(found).astype(np.float32)
    rows = rows[nms(torch.from_numpy(rows[:, :4].copy()), torch.from_numpy(rows[:, 4].copy()), 0.3).numpy()]
    rows[:, 4] = rows[:, 4] > 0.78
    return rows
