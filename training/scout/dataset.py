"""Turn JPEG bytes into the labelled tensors that `augment.mosaic` reads."""

from collections import Counter
from functools import partial
from multiprocessing import get_context

import cv2
import numpy as np
import torch
from augment import SIDE
from teach import Detr, agreed_people, faces
from torch import Tensor
from torch.nn import functional as F

MOST = 40  # labels of a class kept for one photo
SHAPES = ((480, 832), (576, 768), (672, 672), (768, 576), (832, 480))


def decode(jpeg: bytes) -> np.ndarray:
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def faces_of(jpeg: bytes, model: str) -> np.ndarray:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    return faces(decode(jpeg), model)[:MOST]


def build(photos: list[tuple[str, bytes]], detr: Detr, yunet: str, device: str, workers: int) -> dict[str, Tensor]:
    """`photos` are (set name, JPEG) with a long side of at most SIDE."""
    count = len(photos)
    pool = get_context("spawn").Pool(workers)
    found_faces = pool.map_async(partial(faces_of, model=yunet), [jpeg for _, jpeg in photos], 32)
    atlas = torch.zeros(count, SIDE, SIDE * 3 // 2, 3, dtype=torch.uint8, device=device)
    size = torch.zeros(count, 2)
    persons, face_rows = torch.full((count, MOST, 15), -1.0), torch.full((count, MOST, 15), -1.0)
    for index, (_, jpeg) in enumerate(photos):
        image = decode(jpeg)
        height, width = image.shape[0] // 2 * 2, image.shape[1] // 2 * 2
        half = cv2.resize(image[:height, :width], (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        atlas[index, :height, :width] = torch.from_numpy(image[:height, :width].copy())
        atlas[index, : height // 2, SIDE : SIDE + width // 2] = torch.from_numpy(half)
        size[index] = torch.tensor([width, height])
    aspect = torch.tensor([width / height for height, width in SHAPES])
    nearest = ((size[:, :1] / size[:, 1:]).log() - aspect.log()).abs().argmin(1)
    for which, shape in enumerate(SHAPES):
        for chunk in (nearest == which).nonzero()[:, 0].split(64):
            if not len(chunk):
                continue
            crops = (
                atlas[i, : int(size[i, 1]), : int(size[i, 0])].permute(2, 0, 1)[None].float() for i in chunk.tolist()
            )
            batch = torch.cat([F.interpolate(crop, shape, mode="bicubic") for crop in crops])
            with torch.no_grad(), torch.autocast("cuda", torch.float16, enabled=device == "cuda"):
                views = [part.cpu() for view in (batch, batch.flip(3)) for part in detr.people(view)]
            for index, *answer in zip(chunk.tolist(), *views, strict=False):
                rows = agreed_people(*answer)[:MOST]
                rows[:, :4] *= size[index].repeat(2)
                persons[index, : len(rows), :5] = rows
    for index, rows in enumerate(found_faces.get()):
        face_rows[index, : len(rows)] = torch.from_numpy(rows)
    pool.close()

    # A face that no person box holds is not trusted. Big sets are drawn less often per photo.
    middle = (face_rows[:, :, None, :2] + face_rows[:, :, None, 2:4]) / 2
    held = ((middle > persons[:, None, :, :2]) & (middle < persons[:, None, :, 2:4])).all(-1).any(-1)
    face_rows[..., 4] = torch.where(held, face_rows[..., 4], face_rows[..., 4].clamp(max=0))
    sets = Counter(name for name, _ in photos)
    chance = torch.tensor([max(sets[name], 1000) ** -0.5 for name, _ in photos])
    chance *= (1 + (persons[..., 4] > 0).sum(1).clamp(max=6)).sqrt()
    labelled = {"size": size, "persons": persons, "faces": face_rows, "chance": chance}
    return {"atlas": atlas} | {name: value.to(device) for name, value in labelled.items()}
