"""The English that belongs to no attribute: connectives, filler, and things that people wear or carry."""

from enum import Enum, auto

from passerby.core.sdk import Part
from passerby.core.text.words import listed


class Role(Enum):
    FILLER = auto()
    ARTICLE = auto()
    PERSON = auto()
    PRONOUN = auto()
    WITH = auto()
    WEAR = auto()
    CARRY = auto()
    PREPOSITION = auto()
    WHERE = auto()
    """A place on the body or on a garment: "over her left shoulder", "on the front"."""
    IS = auto()
    AND = auto()
    OR = auto()
    EITHER = auto()
    BUT = auto()
    COMMA = auto()
    NO = auto()
    NOT = auto()
    WHETHER = auto()
    ALL_OVER = auto()
    MAYBE = auto()
    """A hedge, or an "or" where it offers a second guess: "red coat, maybe orange"."""
    HEDGE = auto()
    """Skipped wherever it stands, so that it parts no colour from its garment."""
    INTENSITY = auto()
    """A hedge before an adjective ("bright red"), and otherwise a style ("bright jacket")."""
    STYLE = auto()
    """Searched as free text, and known not to end a run of adjectives: "long curly black hair"."""


_LENGTHS = listed("ankle calf knee thigh hip waist elbow chin ear neck floor full medium mid three-quarter")

ROLES = {
    Role.FILLER: listed("""
        show me us find search look-for looking-for list give get display fetch locate want need see saw seen
        searching-for trying-to-find interested-in i-spotted we-spotted last-seen i im id ive we you youll please can
        could would any every each there theres who whos whose which that thats what it its they theyre them him this
        those these here as-well both then as photo photos picture pictures image images footage video videos clip clips
        sighting sightings taken describe states stated afterwards described described-as description matches to-match
        appears appeared appear appearing seem to-be been be being does do did yes alert alert-me notify notify-me tell
        let-me-know when whenever if ever only just for got sex: where everywhere anywhere something anything some-thing
        caller witness reports reported says said say think thought believe guess remember recall notice noticed
        observed recognize recognise im-sure i-am-sure im-certain i-am-certain as-far-as visible shown pictured viewed
        showing shows like such-as currently still additionally even because so at-least at-all of-course age-unknown
        sex-unknown gender-unknown height-unknown unknown-age unknown-sex unknown-gender
    """),
    Role.ARTICLE: listed("""
        a an the his her their my our some one pair-of a-pair-of a-set-of a-piece-of several multiple many a-few another
        the-first
    """),
    Role.PERSON: listed("""
        person persons people someone somebody anyone anybody everyone everybody individual individuals suspect suspects
        subject offender pedestrian pedestrians passerby figure faces missing wanted unknown shoplifter intruder victim
        thief robber burglar attacker perpetrator culprit stranger fellow friend friends companion companions partner
        accomplice colleague others someones persons individuals
    """),
    Role.PRONOUN: listed("he hes she shes"),
    Role.WITH: (
        *listed("""
            with has have had having sporting accompanied-by paired-with complete-with including includes featuring
            features consisting-of consists-of composed-of
        """),
        "w/",
    ),
    Role.WEAR: listed("in wearing waring wears wear wore worn has-on have-on had-on"),
    Role.CARRY: listed("carrying carries caries carry carried holding holds hold held clutching clutches toting"),
    Role.PREPOSITION: listed("""
        on at of to from by near under underneath over into onto through across around towards toward past behind beside
        next-to along on-top-of beneath below above against between alongside in-front-of ahead-of inside-of outside-of
        out-of tucked-into tucked-in pulled-into pulled-in pulled-back-into pulled-back-in pulled-up-into pulled-up-in
        tied-in tied-into tied-back-in tied-back-into tied-up-in
    """),
    Role.IS: (*listed("is are was were am"), ":", "="),
    Role.AND: (*listed("and plus as-well-as along-with"), "&", "+"),
    Role.OR: ("or", "and/or", "/", "|"),
    Role.EITHER: ("either",),
    Role.BUT: listed("but however though although while whilst"),
    Role.COMMA: (*",;.()[]{}!?。、", "-"),
    Role.NO: listed("no non none nothing"),
    Role.NOT: (
        *listed("""
            not without neither nor never isnt arent wasnt werent doesnt dont didnt hasnt havent hadnt couldnt cant
            cannot except excluding exclude minus lacking lacks no-longer other-than apart-from rather-than instead-of
            anything-but
        """),
        "w/o",
    ),
    Role.WHETHER: listed("""
        with-or-without unknown-if unknown-whether unsure-if unsure-whether not-sure-if not-sure-whether
    """),
    Role.ALL_OVER: listed("all dressed entirely completely fully"),
    Role.MAYBE: listed("""
        maybe perhaps possibly could-be may-be might-be may-have might-have could-have-been may-have-been
        might-have-been
    """),
    Role.HEDGE: listed("""
        probably likely apparently definitely i-think i-believe not-sure very quite rather fairly really mostly mainly
        slightly kind-of sort-of some-kind-of some-sort-of about approx approximately roughly ish color colour colors
        colours colored coloured in-color in-colour type style length looks looked looks-like looked-like look-like
        seems seemed also too almost nearly somewhat extremely pretty partly partially predominantly predominately a-bit
        a-little-bit actually clearly certainly toned tone hue shade-of shades-of styled sized size matching type-of
        style-of more-of more-like if-anything or-so
    """),
    Role.INTENSITY: listed("bright brightly neon fluorescent vivid medium mid dull muted"),
    Role.STYLE: (
        *listed("""
            leather denim jean wool woollen woolen woolly knit knitted fur furry cotton silk suede nylon plastic canvas
            straw linen satin velvet corduroy mesh lacy sheer shiny metallic reflective hooded collared padded puffy
            quilted waterproof zip zipped zippered zip-up button-up button-down buttoned buttoned-up unbuttoned unzipped
            untucked pull-over slip-on lace-up v-neck crew-neck scoop-neck low-cut baggy loose tight skinny fitted
            loose-fitting tight-fitting form-fitting slim-fit slim-fitting wide-leg flared flowing pleated cuffed
            cropped ripped torn faded wrinkled oversized big large huge small little tiny wide narrow heavy thick thin
            curly wavy straight spiky messy bushy shaggy frizzy dirty casual formal skin-tight north-face
            over-the-shoulder across-the-shoulder off-the-shoulder knee-high thigh-high flat open high low heeled
            high-heeled strappy chunky cargo athletic light-weight lightweight one-piece two-piece see-through
            horizontal vertical boot-cut high-top low-top above-the-knee below-the-knee
        """),
        *(f"{length} length" for length in _LENGTHS),
    ),
}

MASCULINE, FEMININE = "man", "woman"
PRONOUNS = {"he": MASCULINE, "he's": MASCULINE, "hes": MASCULINE, "she": FEMININE, "she's": FEMININE, "shes": FEMININE}
"""Each hints at what its noun states."""

THINGS: dict[Part, tuple[str, ...]] = {
    "head": listed("""
        hood-up hood-down bandana bandanna headband head-band hair-band hair-tie hair-clip hair-bow headphone earphone
        earbud ear-bud headset earring wig eye veil bonnet visor balaclava
    """),
    "torso": listed("""
        scarf scarves shawl cape tie necktie bow-tie bowtie lanyard badge name-tag necklace undershirt under-shirt
    """),
    "legs": listed("""
        shoe boot sneaker trainer sandal heel sock dress-shoe tennis-shoe high-heel flip-flop flipflop slipper loafer
        flats crocs pumps wedges footwear tights stockings pantyhose capri capris
    """),
    "person": listed("""
        glove belt watch wristwatch wrist-watch bracelet ring sling tattoo robe pajamas pyjamas tuxedo umbrella suitcase
        suit-case briefcase brief-case luggage box parcel package bottle cup drink ice-cream phone cellphone cell-phone
        smartphone tablet laptop book folder paper camera camera-bag shopping-bag plastic-bag carrier-bag paper-bag
        duffel-bag duffle-bag trash-bag cane stick crutch wheelchair pram stroller pushchair buggy baby-stroller
        baby-carriage baby-carrier baby-buggy trolley cart bike bicycle scooter skateboard motorbike motorcycle car van
        truck dog tool ladder knife gun vape cigarette balloon flag sign towel thing object item holding-hands
        taking-photos taking-pictures black-and-white-photo black-and-white-picture black-and-white-image
        black-and-white-footage
    """),
}
"""Nouns that keep their colour to themselves, by the part of the body. "White shoes jeans" needs the list."""

DETAILS = listed("""
    logo emblem symbol design graphic print printing pattern picture image photo writing lettering letter word text
    number character stripe striping line dot polka-dot spot check square flower star marking patch accent detail
    detailing trim trimming edge edging border lining panel band hood collar neckline cuff hem pocket button zipper
    drawstring buckle bow ruffle fringe hole tear stain strap handle sole bottom-edge lace shoelace shoe-lace toe brim
    frame rim lens lenses bun braid bangs highlight streak roots curl
""")
"""Parts and markings of a thing. Their colour is not that of the thing: "black shoes with white soles"."""

MARKINGS = {
    **dict.fromkeys(listed("writing letters words text picture image emblem"), "graphic"),
    **dict.fromkeys(listed("design designs"), "print"),
    "flowers": "floral",
    "dots": "dotted",
}
"""The adjective that a detail hints at, where a schema holds it: "a shirt with flowers"."""

QUALIFIERS = listed("dress suit capri bike bicycle motorbike motorcycle")
"""Things that, right before another, only say what kind it is: "bike helmet"."""

LEGWEAR = listed("pants trousers jeans shorts skirt")

TRIMMED = listed("soled laced rimmed framed trimmed edged lined strapped tipped brimmed handled")
"""The colour before one of these is that of a detail."""

HANDLING = listed("""
    pushing pushes pulling pulls dragging drags wheeling wheels rolling riding rides using uses talking talks speaking
    texting checking reading drinking eating smoking
""")
"""Verbs that only lead to a thing: "pushing a pram"."""

LAYERS = (
    listed("hoodie hoody sweater jumper sweatshirt pullover cardigan fleece vest waistcoat gilet"),
    listed("jacket blazer suit coat overcoat raincoat parka anorak windbreaker puffer"),
)
"""What is worn over a shirt, from the inside out."""

SYNONYMS = {
    "pale": "light",
    "lighter": "light",
    "lightly": "light",
    "deep": "dark",
    "darker": "dark",
    "darkly": "dark",
    "cut short": "short",
    "shorter": "short",
    "longer": "long",
    "stripped": "striped",
    "flowered": "floral",
    "gal": "girl",
    "over the shoulder bag": "shoulder bag",
    "over coat": "overcoat",
    "over shirt": "shirt",
    "overshirt": "shirt",
    "pocket book": "pocketbook",
    "pant": "pants",
    "bluejeans": "jean pants",
    "eye glass": "glasses",
    "cap sleeve": "short sleeve",
}
"""Each means the same as a word that a schema may hold."""

DEFAULT_NOUN = "top"
"""What an adjective describes when no noun is given: "woman in red"."""
ALL_OVER_NOUN = "clothes"
"""The same for "dressed in red" and "all red"."""

NUMBERS = dict(zip(listed("one two three four five six seven eight nine ten eleven twelve"), range(1, 13), strict=True))
DECADES = dict(
    zip(listed("twenties thirties forties fifties sixties seventies eighties"), range(20, 90, 10), strict=True)
)

TIME_WORDS = frozenset(
    listed("yesterday today tonight hours minutes ago recently earlier later dawn dusk sunrise sunset week month am pm")
)
"""Left in free text, these were probably meant as a time."""

PLACE_NOUNS = listed("""
    lobby entrance entry exit door doorway gate station platform street road corridor hall hallway garage lot park store
    shop mall office building floor stairs stairwell elevator lift reception counter till checkout warehouse dock yard
    garden driveway porch square plaza terminal airport school campus bank atm room kitchen downtown town centre center
    harbour harbor port pier bridge market supermarket cafe cafeteria canteen restaurant bar pub hotel hospital library
    museum gym playground basement roof alley aisle foyer forecourt bay depot factory shed
""")
"""After "at" or "in", these say where. If no camera has that name, the user is told so."""
