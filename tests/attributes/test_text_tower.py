import numpy as np
import pytest
from tokenizers import Tokenizer, Truncation

from passerby.core.config import default_models
from passerby.core.inference.library import openvino
from passerby.core.sdk import Checkpoint, Runtime
from passerby.plugins.attributes.siglip.phrases import COMMON, PROMPT
from passerby.plugins.attributes.siglip.towers import CHECKPOINT, TEXT_TOKENS, TOKENIZER, TextTower

TEXTS = [
    "a photo of a person with a ladder.",
    "",
    "  a   b",
    "<eos> <b>x</b>\t\n",
    "赤い 🧥 \U0010fffd",
    "a\0",
    "ab" * 900,
]


@pytest.fixture(scope="module")
def tower():
    return TextTower(Runtime(default_models()))


def test_texts_get_the_tokens_that_the_whole_vocabulary_gives(tower):
    whole = Tokenizer.from_file(str(Runtime(default_models()).fetch(CHECKPOINT, TOKENIZER)))
    whole.truncation = Truncation(max_length=TEXT_TOKENS)
    compiled = whole.compile()
    assert list(map(tower.tokenize, TEXTS)) == [compiled.encode(x, encode_special_tokens=True).ids for x in TEXTS]


def test_common_phrases_are_those_of_the_tower_in_use(tower):
    with np.load(COMMON) as common:
        assert tower(PROMPT.format(common["phrases"][-1])) @ common["vectors"][-1] > 0.999


def test_a_compiled_model_is_kept_for_each_shape_and_a_damaged_one_does_no_harm(tmp_path):
    def doubled(size):
        (result,) = runtime.compile(path, [[size]])(np.ones(size, np.float32))
        return result.tolist()

    ops, runtime = openvino().opset13, Runtime(tmp_path)
    x = ops.parameter([-1], np.float32)
    path = runtime.build(Checkpoint("made/up", "0", {}), "twice", lambda: openvino().Model([ops.add(x, x)], [x]))
    assert [doubled(1), doubled(2), doubled(1)] == [[2], [2, 2], [2]]
    one, other = path.parent.glob("*.blob")
    one.write_bytes(b""), other.write_bytes(other.read_bytes()[:100])
    assert [doubled(1), doubled(2)] == [[2], [2, 2]]
