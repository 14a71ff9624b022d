"""The scout: a small one-pass person and face detector.

Input: BGR bytes as floats, N x 3 x H x W, H and W multiples of 32.
Output: N x cells x 20, in input pixels: person score and box (x1 y1 x2 y2),
face score and box, five face landmarks (x y each). Scores are logits here and
probabilities in the exported file.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

STRIDES = (8, 16, 32)


def conv(inputs: int, outputs: int, size: int = 3, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def separable(width: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(conv(width, width, 5, stride, groups=width), conv(width, width, 1))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv(width, width // 2), conv(width // 2, width)[:2])

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.body(x))


class PlainBackbone(nn.Module):
    """Dense 3x3 convolutions and ReLU only, which quantise well to 8 bits."""

    widths = (64, 128, 192)

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 32, 4, 4, bias=False), nn.BatchNorm2d(32), nn.ReLU())
        self.stages = nn.ModuleList(
            nn.Sequential(conv(inputs, outputs, stride=2), *(Residual(outputs) for _ in range(depth)))
            for inputs, outputs, depth in zip((32, 64, 128), self.widths, (1, 2, 2), strict=False)
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        x, levels = self.stem(x), []
        for stage in self.stages:
            x = stage(x)
            levels.append(x)
        return levels


def cells(height: int, width: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Centre (x, y) and stride of every output cell."""
    centres, strides = [], []
    for stride in STRIDES:
        y, x = torch.meshgrid(
            torch.arange(height // stride, device=device),
            torch.arange(width // stride, device=device),
            indexing="ij",
        )
        centre = (torch.stack([x, y], -1).flatten(0, 1) + 0.5) * stride
        centres.append(centre)
        strides.append(torch.full_like(centre[:, :1], stride))
    return torch.cat(centres), torch.cat(strides)


class Scout(nn.Module):
    def __init__(self, backbone: nn.Module, width: int = 64) -> None:
        super().__init__()
        self.backbone = backbone
        self.lateral = nn.ModuleList(conv(inputs, width, 1) for inputs in backbone.widths)
        self.mix = nn.ModuleList(separable(width) for _ in STRIDES)
        self.heads = nn.ModuleList(separable(width) for _ in STRIDES)
        self.outputs = nn.ModuleList(nn.Conv2d(width, 20, 1) for _ in STRIDES)
        for output in self.outputs:
            nn.init.normal_(output.weight, std=0.01)
            nn.init.zeros_(output.bias)
            output.bias.data[[0, 5]] = -4.5

    def forward(self, image: Tensor) -> tuple[Tensor, list[Tensor]]:
        features = self.backbone((image.flip(1) - 114) / 58)
        levels, above = [], None
        for index in (2, 1, 0):
            x = self.lateral[index](features[index])
            if above is not None:
                x = x + F.interpolate(above, scale_factor=2.0)
            above = self.mix[index](x)
            levels.insert(0, self.outputs[index](self.heads[index](above)).flatten(2))
        raw = torch.cat(levels, 2).transpose(1, 2).float()
        centre, stride = cells(image.shape[2], image.shape[3], image.device)

        def box(sides: Tensor, unit: float) -> Tensor:
            reach = sides.clamp(max=5).exp() * stride * unit
            return torch.cat([centre - reach[..., :2], centre + reach[..., 2:]], -1)

        marks = raw[..., 10:] * stride + centre.repeat(1, 5)
        parts = [raw[..., :1], box(raw[..., 1:5], 2), raw[..., 5:6], box(raw[..., 6:10], 1), marks]
        return torch.cat(parts, -1), features
