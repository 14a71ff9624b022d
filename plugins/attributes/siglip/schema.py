"""The built-in attributes, and the words that users type for them."""

from dataclasses import replace

from passerby.core.sdk import Attribute, Part, Value


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(",") if word.strip())


def _colour(name: str, swatch: str, words: str = "", *, light: str = "", dark: str = "") -> Value:
    shaded = dict.fromkeys(_words(light), "light") | dict.fromkeys(_words(dark), "dark")
    return Value(name, (name, *_words(words)), swatch=swatch, shaded_words=shaded)


def _present(
    name: str, part: Part, words: str, opposites: str = "", *, broad: str = "", carried: bool = False
) -> Attribute:
    yes = Value("yes", _words(words), broad_words=_words(broad))
    return Attribute(name, part, (yes, Value("no", _words(opposites))), carried=carried)


PALETTE = (
    _colour("black", "#1a1a1a", "jet black, blackish"),
    _colour("white", "#ffffff", "off-white, ivory, whitish"),
    _colour(
        "gray",
        "#8c8c8c",
        "grey, grayish, greyish, heather gray, heather grey",
        light="silver, silver gray, silver grey",
        dark="charcoal, charcoal gray, charcoal grey, anthracite, slate",
    ),
    _colour("red", "#d32f2f", "scarlet, crimson, reddish", dark="maroon, burgundy, wine red, oxblood, claret"),
    _colour("orange", "#f57c00", "amber, tangerine, orangey", light="peach, apricot", dark="rust, burnt orange"),
    _colour("yellow", "#fbd024", "gold, golden, lemon yellow, yellowish", dark="mustard, mustard yellow"),
    _colour(
        "green",
        "#388e3c",
        "emerald, emerald green, greenish",
        light="lime, lime green, mint, mint green",
        dark="olive, olive green, forest green, army green, bottle green, khaki green",
    ),
    _colour(
        "blue",
        "#1e63c8",
        "royal blue, cobalt, cobalt blue, electric blue, bluish, blueish",
        light="sky blue, baby blue, powder blue",
        dark="navy, navy blue, midnight blue, indigo",
    ),
    _colour("purple", "#7b3fa0", "violet, mauve, purplish", light="lilac, lavender", dark="plum"),
    _colour("pink", "#f08fb4", "hot pink, rose pink, magenta, fuchsia, salmon, coral, pinkish", light="baby pink"),
    _colour("brown", "#74502f", "brownish, chestnut", dark="chocolate, chocolate brown"),
    _colour("beige", "#d9c5a0", "tan, khaki, cream, camel, sand, taupe, fawn"),
    _colour("teal", "#139a9a", "turquoise, cyan, aqua, blue-green"),
)

_SHORT_SLEEVES = _words("short sleeves, short sleeve, short-sleeved, shortsleeve, shortsleeved, sleeveless")
_LONG_SLEEVES = _words("long sleeves, long sleeve, long-sleeved, longsleeve, longsleeved, full sleeve")
_T_SHIRTS = _words("t-shirt, tshirt, tee, tee shirt, polo, polo shirt")
_TANK_TOPS = _words("tank top, tank, vest top, singlet, camisole, halter top")
_SHIRTS = _words(
    "dress shirt, button-down shirt, button-up shirt, button-down, button-up, buttoned shirt, formal shirt,"
    "collared shirt"
)
_SWEATERS = _words("sweater, jumper, pullover, sweatshirt, sweat shirt, crewneck")
_HOODIES = _words("hoodie, hoody, hooded top, hooded jacket, hooded sweatshirt, hooded sweater")
_JACKETS = _words(
    "short jacket, windbreaker, windcheater, anorak, bomber jacket, bomber, tracksuit top, track top, rain jacket"
)
_COATS = _words("coat, parka, winter coat, winter jacket, puffer, puffer jacket, puffer coat, down jacket")
_LONG_COATS = _words("long coat, overcoat, trench coat, trench, raincoat, rain coat")
_BLAZERS = _words("blazer, suit jacket, suit coat, sport coat")
_SUITS = _words("suit, business suit")
_TOPS = (
    *_words(
        "top, shirt, jacket, sleeve, torso, upper, upper body, upper garment, upper clothing, upper clothes,"
        "upper body clothing, top half, outerwear"
    ),
    *(*_T_SHIRTS, *_TANK_TOPS, *_SHIRTS, *_SWEATERS, *_HOODIES, *_JACKETS, *_COATS, *_LONG_COATS, *_BLAZERS),
    *_SHORT_SLEEVES,
    *_LONG_SLEEVES,
)
_OTHER_TOPS = _words(
    "blouse, cardigan, fleece, jersey, vest, waistcoat, gilet, tunic, turtleneck, turtle neck, flannel, apron,"
    "lab coat, poncho, undershirt, crop top"
)
_SAFETY_VESTS = (
    "hi-vis, hi-viz, high-vis, high-viz, hi-vis vest, hi-viz vest, hi-vis jacket, high-vis vest, high-vis jacket,"
    "high-visibility vest, high-visibility jacket, high-visibility clothing, safety vest, reflective vest,"
    "reflective jacket, construction vest"
)
_JEANS = "jeans, mom jeans, jean pants, denim pants, jean shorts, denim shorts, jean skirt, denim skirt"
_TROUSERS = _words(
    "trousers, trouser, pants, jeans, slacks, chinos, khakis, leggings, joggers, sweatpants, sweat pants, track pants,"
    "tracksuit bottoms, jogging bottoms, cargo pants, cargo trousers, dress pants, yoga pants, long pants,"
    "long trousers, mom jeans, jean pants, denim pants, sweats, trackies, cargos, jeggings,"
    "capris, capri pants"
)
_SHORTS = _words("shorts, short pants, short trousers, bermudas, cargo shorts, jean shorts, denim shorts")
_SKIRTS = _words("skirt, miniskirt, mini skirt, kilt, jean skirt, denim skirt")
_DRESSES = "dress, gown, sundress, frock"
_BOTTOMS = (
    *_words("bottoms, bottom, legs, lower, lower body, lower garment, lower clothing, lower clothes, bottom half"),
    *_words("lower body clothing"),
    *_TROUSERS,
    *_SHORTS,
    *_SKIRTS,
)
_OUTFITS = (
    *_words(f"clothes, clothing, outfit, attire, tracksuit, track suit, clad, head to toe, all over, {_DRESSES}"),
    *_SUITS,
)
_WORK_OUTFITS = _words("uniform, overalls, coveralls, boiler suit, jumpsuit, scrubs")
_HATS = (
    "hat, cap, baseball cap, baseball hat, ball cap, beanie, beanie hat, woolly hat, wool hat, knit cap, knit hat,"
    "bobble hat, winter hat, sun hat, bucket hat, flat cap, beret, fedora, toque, dad hat, headwear, headgear, snapback"
)
_OTHER_HATS = "cowboy hat, top hat"
_HELMETS = "helmet, hard hat, hardhat, safety helmet, crash helmet, bike helmet, cycle helmet, motorcycle helmet"
_SNEAKERS = _words(
    "sneakers, sneaker, trainers, tennis shoe, running shoe, athletic shoe, sports shoe, sport shoe, gym shoe"
)
_SANDALS = _words("sandals, sandal, flip-flop, flipflop, slipper")
_DRESS_SHOES = _words(
    "dress shoe, formal shoe, leather shoe, loafer, flats, flat shoe, heels, high heel, pumps, wedges"
)
_BOOTS = _words("boots, boot, work boot, ankle boot")
_BACKPACKS = "backpack, back pack, rucksack, knapsack, school bag, schoolbag, bookbag, book bag"
_SHOULDER_BAGS = "shoulder bag, messenger bag, satchel, crossbody bag, cross-body bag, sling bag"
_HANDBAGS = "handbag, hand bag, clutch, clutch bag"
_PURSES = "purse, tote, tote bag, pocketbook"
_GLASSES = "glasses, spectacles, specs, eyeglasses, eye glasses, bespectacled"
_LONG_HAIR = _words("ponytail, pony tail, pigtail")
_SHORT_HAIR = _words("buzz cut, buzzcut, crew cut")
_HAIR = (*_words("hair, haired, haircut, hairstyle"), *_LONG_HAIR, *_SHORT_HAIR)
_BLONDS = tuple(f"{shade} {word}" for shade in ("dark", "light", "dirty", "strawberry") for word in ("blond", "blonde"))
_MEN = _words("man, men, male, guy, gentleman, gentlemen, bloke, dude, son, father, dad, husband, brother")
_WOMEN = _words("woman, women, female, lady, daughter, mother, mum, mom, wife, sister")
_BOYS = _words("boy, lad, schoolboy")
_GIRLS = _words("girl, lass, schoolgirl")
_LITTLE_BOYS = _words("little boy, young boy, small boy")
_LITTLE_GIRLS = _words("little girl, young girl, small girl")
_SHADES = ("light", "dark")

_ATTRIBUTES = (
    Attribute(
        "upper_color",
        "torso",
        PALETTE,
        nouns=(*_TOPS, *_OUTFITS),
        exclusive=False,
        shades=_SHADES,
        telling_nouns=(*_OTHER_TOPS, *_WORK_OUTFITS),
    ),
    Attribute(
        "lower_color",
        "legs",
        PALETTE,
        nouns=(*_BOTTOMS, *_OUTFITS),
        exclusive=False,
        shades=_SHADES,
        telling_nouns=(*_WORK_OUTFITS, "tights"),
    ),
    Attribute(
        "hat_color",
        "head",
        PALETTE,
        nouns=_words(f"{_HATS}, {_HELMETS}"),
        exclusive=False,
        shades=_SHADES,
        telling_nouns=_words(_OTHER_HATS),
        implies_noun=True,
    ),
    Attribute(
        "shoe_color",
        "legs",
        PALETTE,
        nouns=(*_words("shoes, shoe, footwear"), *_SNEAKERS, *_SANDALS, *_DRESS_SHOES, *_BOOTS),
        exclusive=False,
        shades=_SHADES,
    ),
    Attribute(
        "bag_color",
        "person",
        PALETTE,
        nouns=_words(f"bag, {_BACKPACKS}, {_SHOULDER_BAGS}, {_HANDBAGS}, {_PURSES}"),
        exclusive=False,
        shades=_SHADES,
        telling_nouns=_words("plastic bag, shopping bag, carrier bag, paper bag, duffel bag, gym bag, briefcase"),
        implies_noun=True,
        carried=True,
    ),
    Attribute(
        "vest_color",
        "torso",
        tuple(
            Value(value.name, (*value.words, *value.shaded_words), swatch=value.swatch)
            for value in PALETTE
            if value.name in ("red", "orange", "yellow", "green", "blue")
        ),
        nouns=_words(_SAFETY_VESTS),
        exclusive=False,
        implies_noun=True,
    ),
    Attribute(
        "upper_pattern",
        "torso",
        (
            Value("solid", _words("plain, solid, unpatterned")),
            Value(
                "patterned",
                _words(
                    "patterned, pattern, printed, multicolored, multicoloured, multi-colored, multi-coloured,"
                    "colorful, colourful"
                ),
            ),
        ),
        nouns=(*_TOPS, *_OTHER_TOPS, *_OUTFITS),
    ),
    Attribute(
        "upper_print",
        "torso",
        (
            Value("striped", _words("striped, stripy, stripey, stripe")),
            Value("checked", _words("checked, checkered, chequered, check, plaid, tartan, gingham")),
            Value(
                "floral",
                _words("floral, flowery, flowered, spotted, spotty, dotted, polka dot, camouflage, camo, print"),
            ),
            Value("graphic", _words("graphic, logo, print, lettering, slogan")),
        ),
        nouns=(*_TOPS, *_OTHER_TOPS, *_OUTFITS),
        exclusive=False,
    ),
    # People name these loosely, so a word stands under every kind that it is commonly used for.
    Attribute(
        "upper_kind",
        "torso",
        (
            Value("t_shirt", (*_T_SHIRTS, "collared shirt")),
            Value("sleeveless", (*_TANK_TOPS, "sleeveless")),
            Value("shirt", _SHIRTS),
            Value("sweater", _SWEATERS),
            Value("hoodie", (*_HOODIES, "sweatshirt", "sweat shirt", "pullover", "jacket")),
            Value("jacket", ("jacket", *_JACKETS, *_COATS)),
            Value("coat", (*_LONG_COATS, *_COATS, "jacket")),
            Value("suit", (*_SUITS, *_BLAZERS, "jacket")),
        ),
    ),
    Attribute(
        "sleeves",
        "torso",
        (Value("short", _SHORT_SLEEVES, hint_words=(*_T_SHIRTS, *_TANK_TOPS)), Value("long", _LONG_SLEEVES)),
    ),
    Attribute(
        "lower_kind",
        "legs",
        (Value("trousers", _TROUSERS), Value("shorts", _SHORTS), Value("skirt", (*_SKIRTS, *_words(_DRESSES)))),
    ),
    _present("dress", "legs", _DRESSES),
    _present("jeans", "legs", _JEANS),
    Attribute(
        "shoe_kind",
        "legs",
        (
            Value("sneakers", _SNEAKERS),
            Value("sandals", _SANDALS),
            Value("dress_shoes", _DRESS_SHOES),
            Value("boots", _BOOTS),
        ),
    ),
    Attribute(
        "hair_color",
        "head",
        (
            Value("black", _words("black, jet black, dark"), swatch="#1a1a1a"),
            Value("brown", _words("brown, chestnut, brunette, dark"), swatch="#5b3a21", lone_words=("brunette",)),
            Value(
                "blond",
                _words("blond, blonde, fair, light, golden, yellow, platinum, bleached, sandy") + _BLONDS,
                swatch="#e3c77b",
                lone_words=("blond", "blonde", *_BLONDS),
            ),
            Value("gray", _words("gray, grey, white, silver, graying, greying, salt and pepper"), swatch="#b5b5b5"),
            Value(
                "red",
                _words("red, ginger, auburn, reddish, orange"),
                swatch="#b5501f",
                lone_words=("redhead", "red head", "redheaded", "red-headed", "ginger"),
            ),
        ),
        nouns=_HAIR,
    ),
    Attribute(
        "hair_length",
        "head",
        (
            Value(
                "bald",
                lone_words=_words("bald, balding, bald head, bald-headed, shaved head, shaven head, shaven-headed"),
                absent_words=("hair",),
            ),
            Value("short", _words("short, cropped"), lone_words=_SHORT_HAIR),
            Value("long", _words("long, shoulder-length"), lone_words=(*_LONG_HAIR, "shoulder-length")),
        ),
        nouns=_HAIR,
    ),
    Attribute(
        "eyewear",
        "face",
        (
            Value("none", absent_words=_words(f"{_GLASSES}, eyewear")),
            Value("glasses", _words(f"{_GLASSES}, clear glasses, reading glasses, eyewear")),
            Value(
                "sunglasses", _words("sunglasses, sun glasses, shades, dark glasses, dark sunglasses, sunnies, eyewear")
            ),
        ),
    ),
    _present("hat", "head", f"{_HATS}, {_OTHER_HATS}", "hatless, bareheaded, bare-headed"),
    _present("helmet", "head", f"{_HELMETS}, helmeted"),
    _present("safety_vest", "torso", _SAFETY_VESTS),
    _present(
        "beard", "face", "beard, bearded, goatee, stubble, unshaven", "beardless, clean-shaven", broad="facial hair"
    ),
    _present(
        "mustache",
        "face",
        "mustache, moustache, mustached, moustached, mustachioed",
        "clean-shaven",
        broad="facial hair",
    ),
    _present("mask", "face", "mask, masked, face mask, facemask, surgical mask, face covering", "unmasked, maskless"),
    _present("backpack", "person", _BACKPACKS, broad="bag", carried=True),
    _present("shoulder_bag", "person", _SHOULDER_BAGS, broad=f"bag, {_PURSES}", carried=True),
    _present("handbag", "person", _HANDBAGS, broad=f"bag, {_PURSES}", carried=True),
    _present("umbrella", "person", "umbrella, parasol, brolly", carried=True),
    _present("box", "person", "box, cardboard box, parcel, package, carton", carried=True),
    _present("phone", "person", "phone, cell phone, cellphone, mobile phone, smartphone, smart phone", carried=True),
    _present("bicycle", "person", "bicycle, bike, pushbike, cyclist, cycling"),
    _present("smiling", "face", "smiling, smile, grinning, grin, laughing", "unsmiling"),
    _present("blurry", "scene", "blurry, blurred, blur, out of focus, unfocused", "sharp, in focus"),
    Attribute(
        "gender",
        "person",
        (
            Value("man", (*_MEN, *_BOYS, *_LITTLE_BOYS)),
            Value("woman", (*_WOMEN, *_GIRLS, *_LITTLE_GIRLS)),
        ),
    ),
    Attribute(
        "age",
        "person",
        (
            Value("baby", _words("baby, infant, newborn, toddler"), span=(0, 3)),
            Value(
                "child",
                (*_words("child, children, kid, schoolchild, toddler"), *_LITTLE_BOYS, *_LITTLE_GIRLS),
                hint_words=(*_BOYS, *_GIRLS),
                span=(3, 13),
            ),
            Value(
                "young",
                _words("young, younger, youth, young adult, teen, teenage, teenaged, teenager, adolescent, adult")
                + _words("in his teens, in her teens, early teens, late teens"),
                hint_words=(*_BOYS, *_GIRLS),
                span=(13, 40),
            ),
            Value("middle_aged", _words("middle-aged, middle age, adult"), span=(40, 60)),
            Value(
                "senior",
                _words("elderly, senior, old, older, senior citizen, pensioner, adult"),
                span=(60, 120),
            ),
        ),
        units=_words("year old, years old, yr old, yrs old, years of age, yo, years, yrs"),
    ),
    Attribute(
        "lighting",
        "scene",
        (
            Value("flash", _words("flash, flash lighting, flash light, camera flash, flash-lit")),
            Value("harsh", _words("harsh lighting, harsh light, hard light, harshly lit, direct sunlight")),
            Value("soft", _words("soft lighting, soft light, diffuse light, softly lit")),
        ),
    ),
    Attribute(
        "environment",
        "scene",
        (Value("indoor", _words("indoors, indoor, inside")), Value("outdoor", _words("outdoors, outdoor, outside"))),
    ),
)
_FINE = _words("shoe_color, shoe_kind, upper_kind, upper_print, dress, jeans, bag_color, phone")
_WEIGHTS = {"upper_color": 1.3} | dict.fromkeys(_FINE, 0.7)
_DETAILS = (
    *_FINE,
    *_words("upper_pattern, sleeves, lower_kind, hair_color, hair_length, age, backpack, shoulder_bag, handbag"),
)
ATTRIBUTES = tuple(replace(x, weight=_WEIGHTS.get(x.name, 1.0), detail=x.name in _DETAILS) for x in _ATTRIBUTES)

CUT_OFF = (_present("head_cut", "head", ""), _present("feet_cut", "legs", ""))
"""Read from each crop but not stored: whether its edge runs through the head, or above the feet."""

WORN_IF = {
    "hat_color": ("hat", "helmet"),
    "vest_color": ("safety_vest",),
    "bag_color": ("backpack", "shoulder_bag", "handbag"),
}
"""A colour of these is that of wearing or carrying such a thing in that colour."""
