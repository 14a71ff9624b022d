"""The half of reference.py that runs where `transformers` is: replaces a file of cases with their vectors."""

import sys

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer


def main(repository: str, revision: str, path: str) -> None:
    model = AutoModel.from_pretrained(repository, revision=revision).requires_grad_(False)
    tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
    cases, embeddings, seen = dict(np.load(path)), model.vision_model.embeddings, []
    for index in range(cases["count"]):
        embeddings.position_ids = torch.tensor(cases[f"positions{index}"])[None]
        pixels = torch.tensor(cases[f"picture{index}"]).flip(-1).permute(2, 0, 1)[None] / 127.5 - 1
        seen.append(model.vision_model(pixels).pooler_output)
    words = tokenizer(
        cases["texts"].tolist(), padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    )
    unit = torch.nn.functional.normalize
    np.savez(path, seen=unit(torch.cat(seen)), read=unit(model.text_model(words.input_ids).pooler_output))


if __name__ == "__main__":
    main(*sys.argv[1:])
