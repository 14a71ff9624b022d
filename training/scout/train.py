"""Train the scout on teacher-labelled photos for a fixed wall time."""

import time
from collections.abc import Callable

import torch
from augment import CROP, degrade, mosaic, sample_pixels
from loss import detection_loss
from net import Scout, cells
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

Teacher = Callable[[Tensor], list[Tensor]]  # DETR's ResNet-50 maps at strides 16 and 32


def train(model: Scout, data: dict[str, Tensor], seconds: float, batch: int, teacher: Teacher | None) -> Scout:
    device = data["size"].device
    fast = torch.compile if device.type == "cuda" else (lambda function, **_: function)
    adapters = nn.ModuleList(
        nn.Sequential(nn.Conv2d(width, 512, 1), nn.ReLU(), nn.Conv2d(512, channels, 1))
        for width, channels in zip(model.backbone.widths[1:], (1024, 2048), strict=False)
    )
    parts = nn.ModuleList([model, adapters]).to(device, memory_format=torch.channels_last).train()
    groups = [
        {"params": [p for p in parts.parameters() if p.ndim > 1], "weight_decay": 0.05},
        {"params": [p for p in parts.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, fused=device.type == "cuda")
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
    centre, _ = cells(CROP, CROP, device)
    read, spoil = fast(sample_pixels, dynamic=False), fast(degrade)

    @fast
    def losses(images: Tensor, persons: Tensor, faces: Tensor) -> Tensor:
        images = images.contiguous(memory_format=torch.channels_last)
        imitation = images.new_zeros(())
        with torch.autocast(device.type, torch.bfloat16):
            output, features = model(images)
            if teacher:
                part = len(images) // 4  # the teacher costs more than the student: show it a quarter
                with torch.no_grad():
                    wanted = teacher(images[:part])
                for adapter, feature, want in zip(adapters, features[1:], wanted, strict=False):
                    want = want.float() - want.float().mean((0, 2, 3), keepdim=True)
                    imitation = imitation + 1 - F.cosine_similarity(adapter(feature[:part]).float(), want).mean()
        person = detection_loss(output[..., :5], persons, centre)
        return torch.stack([person, 0.4 * detection_loss(output[..., 5:], faces, centre), 2 * imitation])

    step, start, done = 0, time.time(), 0.0
    while done < 1:
        tiles = [mosaic(data, count, n, read) for n, count in ((1, batch // 4), (2, batch // 2), (3, batch // 4))]
        order = torch.randperm(batch, device=device)
        images, persons, faces = (torch.cat(column)[order] for column in zip(*tiles, strict=False))
        for group in optimiser.param_groups:
            group["lr"] = 3e-3 * min(1, (step + 1) / 200) * min(1, 0.01 + 1.4 * (1 - done))
        loss = losses(spoil(images), persons, faces)
        optimiser.zero_grad()
        loss.sum().backward()
        nn.utils.clip_grad_norm_(parts.parameters(), 5)
        optimiser.step()
        step += 1
        if step % 8 == 0:
            average.update_parameters(model)
        if step == 2:
            start = time.time()  # compiling is not training
        done = (time.time() - start) / seconds if step >= 2 else 0
        if step % 1000 == 1 or done >= 1:
            print(f"step {step} {done:.0%} losses {loss.detach().cpu().numpy().round(3)}", flush=True)
    return average.module.eval()
