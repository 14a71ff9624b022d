"""The sentences that each head starts from."""

from passerby.plugins.attributes.siglip.schema import PALETTE

COLOUR_WORDS = {value.name: (value.name,) for value in PALETTE} | {
    "gray": ("gray", "light grey", "dark grey"),
    "blue": ("blue", "light blue", "navy blue"),
    "green": ("green", "dark green", "light green"),
    "red": ("red", "dark red"),
    "beige": ("beige", "khaki"),
    "teal": ("teal", "turquoise"),
    "light": ("light blue", "light grey", "light green", "pale pink", "white"),
    "dark": ("dark blue", "dark grey", "dark green", "dark red", "black"),
}


def _coloured(*templates: str) -> dict[str, list[str]]:
    return {name: [t.format(word) for t in templates for word in words] for name, words in COLOUR_WORDS.items()}


def _of(*templates: str, **values: str) -> dict[str, list[str]]:
    return {name: [t.format(word) for t in templates for word in words.split(", ")] for name, words in values.items()}


def _thing(present: str, *alike: str) -> dict[str, list[str]]:
    return _of(*_PHOTO, yes=present, no=", ".join(("a person, a pedestrian", *alike)))


EVERYDAY = (
    "phone",
    "scarf",
    "cup",
    "book",
    "bicycle",
    "tie",
    "sneakers",
    "walking",
    "sitting",
    "watch",
    "jacket",
    "bottle",
)
"""What a phrase of free text is set against."""

_PHOTO = ("a photo of {}.", "{}")

PROMPTS: dict[str, dict[str, list[str]]] = {
    "upper_color": _coloured("a person wearing a {} shirt.", "a person in a {} jacket.", "a {} top"),
    "lower_color": _coloured("a person wearing {} pants.", "a person in {} shorts.", "{} trousers", "a {} skirt"),
    "hat_color": _coloured("a person wearing a {} hat.", "a {} cap"),
    "shoe_color": _coloured("a person wearing {} shoes.", "{} sneakers", "{} shoes"),
    "bag_color": _coloured("a person carrying a {} bag.", "a {} backpack", "a {} handbag"),
    "vest_color": _coloured("a person wearing a {} safety vest."),
    "upper_print": _of(
        "a person wearing a {}.",
        "a {}",
        striped="striped shirt, top with stripes",
        checked="plaid shirt, checked shirt",
        floral="floral top, polka dot top, flowery dress",
        graphic="graphic t-shirt, top with a logo, shirt with writing on it",
    ),
    "upper_kind": _of(
        "a person wearing a {}.",
        "a {}",
        t_shirt="t-shirt, polo shirt",
        sleeveless="tank top, sleeveless top",
        shirt="button-down shirt, dress shirt with a collar",
        sweater="sweater, sweatshirt, cardigan",
        hoodie="hoodie, hooded sweatshirt",
        jacket="jacket, zip-up jacket, puffer jacket",
        coat="long coat, overcoat, trench coat",
        suit="suit, business suit, blazer",
    ),
    "shoe_kind": _of(
        "a person wearing {}.",
        "{}",
        sneakers="sneakers, running shoes",
        sandals="sandals, flip flops",
        dress_shoes="dress shoes, leather shoes, high heels, flats",
        boots="boots, ankle boots",
    ),
    "dress": _of(*_PHOTO, yes="a woman wearing a dress, a dress", no="a woman, a person, a woman in a top and a skirt"),
    "jeans": _of(
        "a person wearing {}.", "{}", yes="jeans, denim jeans, denim shorts", no="trousers, pants, shorts, sweatpants"
    ),
    "helmet": _of(
        *_PHOTO,
        yes="a person wearing a helmet, a worker wearing a hard hat, a person wearing a bicycle helmet",
        no="a person, a worker, a person wearing a cap, a person wearing a hat, a person on a bicycle",
    ),
    "safety_vest": _of(
        *_PHOTO,
        yes="a person wearing a reflective safety vest, a person wearing a high visibility jacket",
        no="a person, a worker, a person wearing a yellow shirt, a person wearing an orange jacket",
    ),
    "umbrella": _thing("a person holding an umbrella, a person under an umbrella"),
    "box": _thing("a person carrying a cardboard box, a person holding a parcel", "a person carrying a bag"),
    "phone": _thing("a person looking at a phone, a person talking on a cell phone, a person holding a phone"),
    "bicycle": _thing("a person riding a bicycle, a person with a bicycle", "a person riding a motorcycle"),
    "head_cut": _thing("a person from the neck down, a torso and legs"),
    "feet_cut": _thing("a person from the waist up, an upper body"),
    "upper_pattern": _of(
        "a person wearing a {} shirt.",
        "a {} top",
        solid="plain, solid color",
        patterned="striped, plaid, floral, patterned",
    ),
    "sleeves": _of(
        "a person wearing a {}.",
        "a {}",
        short="short sleeve shirt, t-shirt, sleeveless top",
        long="long sleeve shirt, jacket, coat, sweater",
    ),
    "lower_kind": _of(
        "a person wearing {}.",
        "{}",
        trousers="long pants, trousers, jeans",
        shorts="shorts, short pants, knee-length shorts",
        skirt="a skirt, a dress",
    ),
    "hair_color": _of(
        "a photo of a person with {} hair.",
        "a man with {} hair",
        "a woman with {} hair",
        black="black, jet black",
        brown="brown, light brown",
        blond="blond, blonde",
        gray="gray, white",
        red="red, ginger",
    ),
    "hair_length": _of(
        *_PHOTO,
        bald="a bald person, a bald man, a person with a bald head",
        short="a person with short hair, a man with short hair, a woman with a pixie cut",
        long="a person with long hair, a woman with long hair, a person with a ponytail",
    ),
    "eyewear": _of(
        *_PHOTO,
        none="a person, a man, a woman",
        glasses="a person wearing glasses, a man wearing eyeglasses, a woman wearing eyeglasses",
        sunglasses="a person wearing sunglasses, a man wearing sunglasses, a woman wearing sunglasses",
    ),
    "hat": _of(
        *_PHOTO,
        yes="a person wearing a hat, a man wearing a cap, a woman wearing a hat, a person wearing a beanie",
        no="a person, a man, a woman, a person's hair",
    ),
    "beard": _of(
        *_PHOTO,
        yes="a man with a beard, a man with stubble, a man with a goatee, a bearded face",
        no="a clean-shaven man, a man, a woman, a face",
    ),
    "mustache": _of(
        *_PHOTO,
        yes="a man with a mustache, a man with a moustache and a goatee, a face with a moustache",
        no="a clean-shaven man, a man, a face",
    ),
    "mask": _of(
        *_PHOTO,
        yes="a person wearing a face mask, a man wearing a surgical mask, a woman wearing a medical face mask",
        no="a person's face, a man, a woman",
    ),
    "backpack": _of(*_PHOTO, yes="a person wearing a backpack, a person with a rucksack", no="a person, a pedestrian"),
    "shoulder_bag": _of(
        *_PHOTO, yes="a person with a shoulder bag, a person wearing a crossbody bag", no="a person, a pedestrian"
    ),
    "handbag": _of(
        *_PHOTO, yes="a person carrying a handbag, a person holding a bag in their hand", no="a person, a pedestrian"
    ),
    "smiling": _of(
        *_PHOTO,
        yes="a smiling person, a happy smiling face, a person with a slight smile",
        no="a serious person, a face with a neutral expression, a frowning person",
    ),
    "blurry": _of(
        "a {} photo of a person.",
        "a {} picture",
        yes="blurry, out of focus, low resolution",
        no="sharp, clear, detailed",
    ),
    "gender": _of(
        *_PHOTO, man="a man, a male person, a boy, an old man", woman="a woman, a female person, a girl, an old woman"
    ),
    "age": _of(
        *_PHOTO,
        baby="a baby, an infant, a toddler",
        child="a child, a little boy, a little girl",
        young="a young man, a young woman, a teenager, a person in their twenties",
        middle_aged="a middle-aged man, a middle-aged woman, a person in their fifties",
        senior="an elderly man, an elderly woman, a person in their seventies",
    ),
    "lighting": _of(
        "a photo of a person {}.",
        flash="taken with a camera flash, lit by direct flash at night",
        harsh="in harsh sunlight with hard shadows, in bright direct sun",
        soft="in soft diffuse light, in even light on an overcast day",
    ),
    "environment": _of(
        "a photo of a person {}.",
        indoor="indoors, inside a room, inside a building",
        outdoor="outdoors, outside on the street, outside in a park",
    ),
}
