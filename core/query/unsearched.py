"""What witnesses say that no picture of one person can be searched for, and why."""

import re
from enum import Enum

from passerby.core.query.english import PLACE_NOUNS
from passerby.core.text.words import listed, words_of


class Unsearched(Enum):
    BUILD = "Height and build are not measured"
    ACTION = "Movement of that kind, gait and pose are not searched"
    SCENE = "The surroundings are not searched"
    SIDE = "Left and right are not told apart"
    MANNER = "Voice, smell and manner do not show in a picture"
    OTHER = "People are found one at a time"
    WITNESS = "The witness is not searched for"
    DOUBT = "What is unknown or has changed asks nothing"
    UNCLEAR = "It is not clear which garment is meant"
    NAME = "Names are not searched"


def either(text: str) -> str:
    return f"(?:{'|'.join(listed(text))})"


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{'|'.join(alternatives)})\b", re.IGNORECASE)


def _plurals(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word + end for word in words for end in ("", "s", "es"))


def _inflected(verb: str, ending: str) -> set[str]:
    """Too many spellings do no harm, since the wrong ones are no words."""
    return {stem + ending for stem in (verb, verb + verb[-1], verb.removesuffix("e"), verb.removesuffix("y") + "i")}


_VERBS = frozenset(
    listed("""
        walk stroll stride pace wander hurry rush move go come leave enter exit arrive approach pass cross head face
        turn step stand wait stop pause look glance stare gaze watch flee escape disappear travel proceed continue
        return follow chase limp stagger shuffle hobble stumble sway swing lean bend wave lift touch gesture pose talk
        chat speak shout yell scream ask answer listen get take put grab snatch steal pick try start begin make drive
        shop browse buy pay loiter linger act behave attack punch threaten demand search lead work visit extend
    """)
)
"""Sitting, lying and the like are not among them. They show in one picture, and stay free text."""
PLAIN_VERBS = _VERBS | {"run"}
VERBS_WITH_S = frozenset(form for verb in _VERBS for form in (f"{verb}s", f"{verb}es")) | {"hurries", "tries", "points"}
PARTICIPLES = frozenset(form for verb in _VERBS for end in ("ing", "ed") for form in _inflected(verb, end)) | frozenset(
    listed("""
        went gone came left ran stood sat fled took stole drove spoke told began bought paid swung strode jumped climbed
        sprinted kept put changed hit kicked saying pointing reaching raising opening
    """)
)
POSES = frozenset(
    listed("""
        raised bent extended outstretched stretched folded clasped tilted lowered bowed hunched spread apart together
        forward backward backwards down up out back straight visible hidden behind extending pointed resting curved
    """)
)
"""After a part of the body, these say how it is held."""

BUILDS = frozenset(
    listed("""
        tall taller tallish shortish slim slimmer slender lanky lean petite stocky stout burly chubby plump fat
        overweight obese muscular heavyset curvy gaunt scrawny wiry beefy portly
    """)
)
SIZES = frozenset(
    listed("short shorter thin skinny big bigger large small smaller little heavy medium average athletic broad slight")
)
"""A build, unless they describe a thing."""

NOUNS = {
    **dict.fromkeys(listed("build built height weight physique stature frame figure"), Unsearched.BUILD),
    **dict.fromkeys(listed("limp gait walk stride stoop posture stance pace hurry direction"), Unsearched.ACTION),
    **dict.fromkeys(listed("voice accent lisp stutter stammer smell odour odor manner demeanour"), Unsearched.MANNER),
}
"""These take the words that describe them along: "a slight limp"."""
SCENERY = _plurals(
    (
        *PLACE_NOUNS,
        *listed("""
            sidewalk pavement walkway path crosswalk crossing ground grass lawn carpet concrete wall fence railing rail
            step stair staircase escalator ramp window corner tree bush area background foreground distance crowd stop
            house home scene stage table rain snow sun shade car van truck vehicle bus train taxi
        """),
    )
)
RELATIONS = _plurals(
    listed("""
        grandmother grandfather grandma grandpa granny grandson granddaughter aunt uncle cousin niece nephew parent
        girlfriend boyfriend neighbour neighbor family couple group customer cashier guard officer driver employee
    """)
)
"""People whom no attribute covers. Beside the one who is described, they are someone else."""
SMALL_CHILDREN = _plurals(listed("baby babies infant newborn toddler child children kid"))
"""They are carried or led, and so are in the picture of whoever is with them."""

BODY = listed("hand arm forearm elbow shoulder wrist finger head face back body leg knee foot feet hip eye gaze side")
BODY_PARTS = _plurals(BODY)
SPOTS = (
    *BODY,
    *listed("""
        hair neck chest waist waistline hemline neckline collarbone throat belly nape crown temple stomach torso ankle
        calf calves shin thigh bicep ear chin cheek nose mouth forehead lap pocket front top bottom middle center centre
        end tip sleeve left right other
    """),
)
_SIDE = either("left right upper lower front back other mid near far")
_OWNER = either("his her their its it's")
_SPOT = rf"(?:{_SIDE}[ -])*(?:{'|'.join(SPOTS)})s?(?: (?:area|level|side|part))?"
WHERE = (
    rf"(?:{either('hanging hangs slung draped strapped carried held tied wrapped resting worn')} )?"
    rf"(?:{either('up down just right')} )?"
    + either(
        "on on-top-of in in-front-of over across around round at by under from to with down up along above below past"
    )
    + rf" (?:(?:it|them)\b(?!')|(?:(?:{_OWNER}|the|an?|one|two|both|each|either) )?{_SPOT}"
    rf"(?: of (?:it|them|(?:{_OWNER}|the) (?:{_SPOT}|shirt|jacket|top|coat)))?)"
)
"""A place on the body or on a garment."""

_KNOW = either("see seen tell say remember recall know notice catch make-out describe be-sure be-certain")
_WAY = either("left right north south east west front back side rear behind above camera viewer us me")
_WEATHER = either("raining rainy snowing foggy sunny cold busy crowded late")
_MANNERS = either("""
    nervous agitated angry aggressive calm drunk intoxicated confused upset suspicious suspiciously polite rude friendly
    smelled smelt smells smelling sounded sounds softly loudly
""")
IDIOMS = {
    Unsearched.BUILD: _pattern(
        rf"{either('heavy thick heavily thickly slightly solidly well')}[ -](?:set|built)",
        r"(?:broad|narrow|wide)[ -]shoulder(?:s|ed)|(?:about )?my (?:own |\w+'s )?(?:height|size|age)",
    ),
    Unsearched.ACTION: _pattern(
        r"(?:north|south|east|west)[ -]?bound|in profile|on foot|side by side|\w+ed (?:me|us)",
        r"at speed|direction of travel(?:: \w+)?|rode (?:off|away)",
        r"got (?:into|onto|out of|off|away)|alone|(?:by|on) (?:him|her|them)sel(?:f|ves)",
        rf"(?:back|side) (?:turned )?(?:to|towards?) (?:the )?{_WAY}|(?:front|back|side|rear) view",
        r"(?:away )?(?:from|towards?|(?<!up )to) (?:the )?(?:camera|viewer|behind|(?:left|right)(?! \w+s?\b(?<!to)))",
        rf"(?:seen|viewed|visible|shown) from (?:the )?{_WAY}",
    ),
    Unsearched.SCENE: _pattern(rf"it(?:'s| is| was) (?:\w+ )?(?:(?:dark and )?{_WEATHER}|dark(?= out| so))"),
    Unsearched.MANNER: _pattern(_MANNERS),
}
"""All but a build reach as far as a verb does."""
DOUBTS = _pattern(
    rf"(?:\w+n'?t|cannot|not|never|unable to|hard to|(?:im|not )possible to)(?: really| quite| clearly)? {_KNOW}(?!-)",
    r"(?:\w+n'?t|not) (?:get|have) a \w+ (?:look|view)|no idea|(?:unsure|unclear) (?:about|of|what)",
    r"(?:\w+n'?t|not) (?:\w+ )?(?:sure|certain|clear) (?:about|of|what|if|whether)",
    r"(?:took|taken|takes|taking|pulled) off|remov(?:ed|es|ing)|(?:discarded|dropped|threw|lost)(?= his| her| an? )",
)
"""These leave out the rest of their clause."""
UNSEEN = _pattern(
    r"(?:is|are|was|were) (?:hidden|obscured|unclear|out of (?:view|sight|frame))",
    r"(?:not|\w+n'?t) (?:\w+ly )?visible|(?:cannot|\w+n'?t|not) be seen",
)
"""These leave out the start of theirs."""
TAKEN_BACK = _pattern(r"(?:took|taken) (?:it|them) off|(?:removed|dropped|lost) (?:it|them)")
"""These leave out the thing before them."""


def is_statement(text: str) -> bool:
    """Whether it is told in sentences, and is not a list of what to search for."""
    verbs = {"is", "was", "are", "were", "has", "had", "wears", "wore", "he", "hes", "she", "shes", "i"}
    return bool(re.search(r"[^\W\d][.!?](?:\s|$)", text)) or not (verbs | VERBS_WITH_S | PARTICIPLES).isdisjoint(
        words_of(text)
    )
