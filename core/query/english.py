"""The English that belongs to no attribute: connectives, filler, and things that people wear or carry."""

from enum import Enum, auto

from passerby.core.text.words import listed


class Role(Enum):
    FILLER = auto()
    ARTICLE = auto()
    PERSON = auto()
    WITH = auto()
    WEAR = auto()
    CARRY = auto()
    PREPOSITION = auto()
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


_OWN_PARTS = tuple(
    f"{preposition} {owner} {part}"
    for preposition in ("on", "over")
    for owner in ("his", "her", "their")
    for part in ("back", "head", "face", "shoulder", "shoulders", "arm")
)

ROLES = {
    Role.FILLER: (
        *listed("""
            show me us find search look-for looking-for list give get display fetch locate want need see saw seen
            last-seen i im we please can could would you any every each there who whos whose which that
            it its he hes she shes they theyre them him this those these also too as-well both then
            photo photos picture pictures image images footage video videos clip clips sighting sightings taken
            described described-as description matching matches appears appeared appear to-be been be does do did yes
            alert alert-me notify notify-me tell let-me-know when whenever if ever only just for got sex:
            where everywhere anywhere something anything caller witness reports reported says said
            age-unknown sex-unknown gender-unknown height-unknown
        """),
        *_OWN_PARTS,
    ),
    Role.ARTICLE: listed("a an the his her their my our some one pair-of a-pair-of"),
    Role.PERSON: listed("""
        person persons people someone somebody anyone anybody everyone everybody individual individuals suspect
        suspects subject offender pedestrian pedestrians passerby figure faces missing wanted unknown shoplifter
        intruder victim
    """),
    Role.WITH: (*listed("with has have had having sporting accompanied-by"), "w/"),
    Role.WEAR: listed("in wearing wears wear wore worn"),
    Role.CARRY: listed("carrying carries carry carried holding holds held"),
    Role.PREPOSITION: listed("""
        on at of to from by near under underneath over into onto through across around towards toward past behind beside
        next-to along on-top-of
    """),
    Role.IS: (*listed("is are was were"), ":", "="),
    Role.AND: (*listed("and plus as-well-as along-with"), "&", "+"),
    Role.OR: ("or", "and/or", "/", "|"),
    Role.EITHER: ("either",),
    Role.BUT: listed("but however though although while"),
    Role.COMMA: (*",;.()[]{}!?。、", "-"),
    Role.NO: listed("no non none nothing"),
    Role.NOT: (
        *listed("""
            not without neither nor never isnt arent wasnt werent doesnt dont didnt hasnt havent hadnt except excluding
            exclude minus lacking other-than apart-from rather-than instead-of anything-but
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
        probably likely apparently definitely i-think i-believe not-sure very quite rather fairly
        really mostly mainly slightly kind-of sort-of some-kind-of some-sort-of about approx approximately roughly ish
        color colour colors colours colored coloured in-color in-colour type style length looks looked
        looks-like looked-like seems seemed
    """),
    Role.INTENSITY: listed("bright neon fluorescent vivid medium mid"),
    Role.STYLE: listed("""
        leather denim wool woollen woolen woolly knit knitted fur furry cotton silk suede nylon plastic canvas straw
        hooded padded puffy quilted waterproof zip zipped zip-up button-up button-down baggy loose tight skinny ripped
        torn faded oversized big large small little heavy thick thin curly wavy straight spiky messy bushy dirty
        skin-tight north-face
    """),
}

THINGS = listed("""
    shoe boot sneaker trainer sandal heel sock dress-shoe tights glove scarf scarves tie belt hood hood-up hood-down
    bandana headband headphone lanyard badge logo watch ring earring sling tattoo wig umbrella suitcase briefcase
    luggage box parcel package bottle cup phone camera camera-bag shopping-bag plastic-bag carrier-bag paper-bag
    duffel-bag duffle-bag trash-bag cane stick crutch wheelchair pram stroller pushchair buggy baby-stroller
    baby-carriage baby-carrier baby-buggy trolley cart bike bicycle scooter skateboard motorbike motorcycle car van
    truck dog eye tool ladder balloon flag sign thing holding-hands black-and-white-photo black-and-white-picture
    black-and-white-image black-and-white-footage
""")
"""Nouns that keep their colour to themselves. Unknown nouns mostly do too, but "white shoes jeans" needs the list."""

SYNONYMS = {"pale": "light", "lighter": "light", "deep": "dark", "darker": "dark"}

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
    lobby entrance entry exit door doorway gate station platform street road corridor hall hallway garage lot park
    store shop mall office building floor stairs stairwell elevator lift reception counter till checkout warehouse dock
    yard garden driveway porch square plaza terminal airport school campus bank atm room kitchen downtown town centre
    center
""")
"""After "at" or "in", these say where. If no camera has that name, the user is told so."""
