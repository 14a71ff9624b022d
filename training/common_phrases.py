"""Encodes the free text that people often type, and writes that into the package: python training/common_phrases.py

The list was written for this purpose, and comes from no data set. Run it again whenever the text tower changes.
"""

from itertools import product

import numpy as np

from passerby.core.config import default_models
from passerby.core.sdk import Runtime
from passerby.core.text.words import listed
from passerby.plugins.attributes.siglip.phrases import COMMON, PROMPT
from passerby.plugins.attributes.siglip.towers import TextTower

THINGS = listed("""
    baby balloon basket blanket book bottle briefcase broom bucket camera cane cart cigarette clipboard coffee
    coffee-cup crowbar crutches cup dog drink flashlight flowers folder food guitar gun hammer keys knife ladder laptop
    luggage newspaper paper papers pizza pram pushchair scooter shopping-bag shopping-cart skateboard something stick
    stroller suitcase tablet tool toolbox torch tray trolley walking-stick water-bottle wheelchair plastic-bag paper-bag
    tote-bag duffel-bag pushing-a-pram pushing-a-stroller pushing-a-cart pushing-a-trolley pulling-a-suitcase
    riding-a-scooter riding-a-motorcycle motorbike motorcycle running sitting smoking delivery-driver security-guard
    police-officer apron badge balaclava belt bracelet earrings gloves headphones hood lab-coat lanyard necklace
    overalls scarf socks suit tattoo tie uniform vest watch denim-jacket leather-jacket puffer-jacket raincoat
    trench-coat polo-shirt collared-shirt button-up-shirt tank-top cargo-shorts cargo-pants capri-pants leggings
    tracksuit ripped-jeans skinny-jeans high-heels flip-flops bangs curly-hair straight-hair
""")
COLOURED = product(listed("black white gray red blue brown green"), listed("scarf gloves belt socks suitcase tie"))


def main() -> None:
    tower, phrases = TextTower(Runtime(default_models())), [*THINGS, *map(" ".join, COLOURED)]
    vectors = np.array([tower(PROMPT.format(phrase)) for phrase in phrases], np.float16)
    np.savez_compressed(COMMON, phrases=phrases, vectors=vectors)


if __name__ == "__main__":
    main()
