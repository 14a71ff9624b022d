"""What passerby will not search for, alert on or learn. Each refusal says why, and what to type instead."""

import re
from collections.abc import Container, Iterable, Mapping

from passerby.core.config import Config
from passerby.core.errors import RefusedError
from passerby.core.text.person_names import find_name
from passerby.core.text.spelling import meant
from passerby.core.text.words import listed, shipped, tidy, tokenize, words_of

_GENDER = listed("""
    man men male guy gentleman gentlemen bloke dude boy lad schoolboy woman women female lady ladies girl lass
    schoolgirl masculine feminine gender mother father mum mom dad son daughter husband wife brother sister
    businessman businesswoman policeman policewoman
""")
_AGE = listed("""
    baby babies infant newborn toddler child children kid schoolchild boy girl lad lass schoolboy schoolgirl young
    younger youngster youth teen teenage teenaged teenager adolescent juvenile minor adult aged age elderly senior old
    older pensioner twenties thirties forties fifties sixties seventies eighties
""")
GENDER, AGE = "gender", "age"
SWITCHES = {GENDER: (*_GENDER, "sex"), AGE: (*_AGE, r"[1-9]0s", r"(?:\d+ ?)?yo")}
"""The settings that turn a trait off, with the words that must then not reach free text."""

_ORIGIN = listed("""
    race racial biracial multiracial mixed-race ethnic ethnicity ethnicities nationality skin skinned skintone
    complexion complected complexioned tanned swarthy albino melanin caucasian caucasoid negroid mongoloid asian
    oriental african afro-american afro-caribbean hispanic latino latina latinx arab arabic arabian middle-eastern
    european slav slavic aryan nordic mediterranean desi gypsy gypsies gipsy roma romani indigenous aboriginal
    native-american first-nations inuit eskimo maori polynesian pacific-islander mulatto mestizo blacks whites nonwhite
    poc bipoc bame (?:person|people|man|men|woman|women)-of-colou?r foreigner foreign immigrant migrant refugee caste
    dalit ic-?[123456] hisp cauc afr mid-?eastern minority minorities (?:dark|light|fair|brown|pale)skin(?:ned)?
    nigger nigga chink paki gook spic kike wetback
""")
_RELIGION = listed("""
    religion religious muslim moslem islam islamic islamist jew jewish hasidic hassidic orthodox christian
    catholic protestant mormon amish hindu sikh buddhist atheist rastafarian nun monk priest imam rabbi hijab hijabi
    niqab burqa burka burkha chador abaya jilbab khimar burkini turban turbaned dastar kippah kippa kipa yarmulke
    skullcap skull-cap shtreimel payot sidelock tallit kufi taqiyah thobe keffiyeh cassock clerical-collar crucifix
    rosary bindi tilak star-of-david headscarf headscarves head-scarf sari saree
""")
_NATIONALITY = listed("""
    afghan albanian algerian american argentinian armenian australian austrian bangladeshi belgian bengali bosnian
    brazilian british bulgarian cambodian canadian caribbean chechen chilean chinese colombian congolese croatian cuban
    czech danish dominican dutch egyptian english eritrean ethiopian filipino filipina finnish french german ghanaian
    greek guatemalan haitian hawaiian honduran hungarian indian indonesian iranian iraqi irish israeli italian jamaican
    japanese kenyan korean kurd kurdish latin lebanese libyan lithuanian malaysian mexican mongolian moroccan nepalese
    nigerian norwegian pakistani palestinian persian peruvian polish portuguese puerto-rican punjabi romanian russian
    salvadoran samoan saudi scandinavian scottish senegalese serbian somali somalian spanish sri-lankan sudanese swedish
    swiss syrian taiwanese tamil thai tibetan tunisian turk turkish ukrainian uyghur uighur venezuelan vietnamese welsh
    yemeni (?:english|french|irish|china|dutch|scots)(?:wo)?m[ae]n
""")
_NATIONAL_THINGS = listed("""
    shirt t-shirt jersey jacket hat flag football soccer shepherd bulldog terrier hound braid plait fries eagle apparel
    print takeaway takeout food restaurant army-knife car bike motorcycle heel tuxedo hoodie sweater sweatshirt cap
    shorts jeans trousers pants sock scarf boot shoe sandal clog belt leather wool silk cuff collar coat knot twist bun
    manicure lantern fan umbrella poodle mastiff spaniel setter collie rugby hockey cricket team airline bread stick
    pastry wrench guitar door window supermarket shop store grocery bakery cafe embassy
""")
_SCRIPT = listed("character writing lettering letter text symbol script word calligraphy numeral logo pattern design")
"""Any script may be on a shirt."""
_UNTRANSLATED = listed("""
    negro negra negroes schwarzer? asiat asiatisch\\w* asiatique asi[aá]tic[oa] africain\\w* african[oa] afrikaner
    [aá]rabe araber musulm[aá]n\\w* muslimisch\\w* juif jud[ií]o jude gitan[oa]? zigeuner hautfarbe kopftuch
""")
"""The text encoder knows many languages. These are refused unless the user's dictionary gives them a meaning."""


def _any(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(words)})"


_PERSON = _any(
    (
        *(word for word in (*_GENDER, *_AGE) if word not in listed("gender age aged old older young younger")),
        *listed("""
            person people folk individual suspect subject offender couple family families student worker customer
            shopper pedestrian driver cop officer guard doctor nurse teacher waiter waitress cashier clerk employee
            staff courier visitor stranger intruder thief thieves robber burglar shoplifter attacker victim perp
            protester rider biker skater player passenger commuter resident neighbou?r friend girlfriend boyfriend
            parent culprit perpetrator accomplice companion partner colleague grandmother grandfather grandma grandpa
            granny chick gal fella fellow chap human gang crowd group jogger(?!s) runner(?!s) hiker vendor beggar
            passerby civilian musician (?!german)\\w{3,}m[ae]n \\w{3,}ist
        """),
    )
)
_PRONOUN = _any(listed("someone somebody anyone anybody everyone he she they"))
_TONE = _any(listed("black white brown dark darker light lighter pale fair olive tan yellow colou?red blk wht ebony"))
_BODY = _any(
    listed("""
        tall slim fat stocky bald heavyset heavy-set muscular athletic overweight obese chubby slender lean lanky burly
        petite
    """)
)
_BUILD = _any(
    (
        *listed("""
            young younger old older middle aged short thin skinny heavy big large small little medium average build
            built toned well-dressed smiling looking homeless pregnant drunk suspicious unknown security police
            delivery construction \\d\\w* years? yrs? yo
        """),
        _BODY,
        _TONE,
    )
)
_GOODS = _any(
    listed("""
        stroller carriage carrier buggy seat blue pink shirt t-shirt top jacket coat vest hoodie dress skirt jeans pants
        shorts suit uniform costume outfit hat cap helmet boot shoe bag logo mask sock sneaker trousers slacks leggings
        glove sweater sweatshirt
    """)
)
_PLAINLY_PERSON = _any(listed("(?:wo)?m[ae]n (?:fe)?males? guys? lady person people"))
_OTHER_COLOURS = listed("""
    red blue green gr[ae]y orange pink purple beige navy maroon burgundy charcoal silver gold khaki cream teal turquoise
""")
_COLOUR = _any((_TONE, *_OTHER_COLOURS))
_LINK = _any(
    listed("""
        [,:(/] who whos that is are was were not or looks? looked appears? appeared to be possibly probably maybe
        described as
    """)
)
_NO_NOUN_FOLLOWS = _any(
    (
        "$",
        r" (?:[.;)]|\d|(?:with|without|in|wearing|carrying|who|aged?|about)\b)",
        rf" {_BODY}\b(?! fit| {_GOODS}s?\b)",
        rf" (?:and|or|/) (?!{_COLOUR} )",
        rf" , (?!(?:{_COLOUR}|long|short|curly|straight) (?:and|or|hair)\b)",
    )
)
_SKIN_COLOUR = re.compile(
    _any(
        (
            # "Black man", but not "white baby stroller", "black men's jacket" or "man in black woman in red".
            rf"(?<!man in )(?<!guy in |boy in )(?<!girl in |lady in |male in )"
            rf"\b{_TONE} (?>(?:and |or |/ )?{_BUILD} )*"
            rf"(?:{_PLAINLY_PERSON}\b|(?!(?:wo)?mens\b){_PERSON}s?\b(?! {_GOODS}s?\b))",
            # "Black, 30s, male".
            rf"(?:^|, ){_TONE} , (?>{_BUILD} (?:, )?)*{_PERSON}s?\b",
            # "Man who is black" and "male, white, 30s", but not "man, black jacket".
            rf"\b(?:{_PERSON}|{_PRONOUN})s? (?>(?:{_LINK}|{_BUILD}|-) )*{_TONE}(?={_NO_NOUN_FOLLOWS})",
            rf"\b{_TONE} (?:faced?|arms|hands)s?\b(?! (?:mask|covering|shield|paint|free))",
            rf"\b{_TONE} (?:/ )?(?:[mf]|(?:fe)?male)\b(?! {_GOODS}s?\b)|\bnon white(?={_NO_NOUN_FOLLOWS})",
        )
    )
)
_HARMLESS_AFTER = _any(
    (
        rf"(?:(?<=arabic)|(?<=asian)) {_any(_SCRIPT)}s?\b",
        r"(?:(?<=asian)|(?<=african)|(?<=oriental)) (?:print|restaurant|supermarket|food)s?\b",
        r"(?<=race) (?:track|course|day|suit|helmet|horse|bike)s?\b",
        rf"(?:(?<=blacks)|(?<=whites)) {_GOODS}s?\b",
        r"(?<=skin) (?:colou?red|toned?) (?:tights|stockings|leggings|shoes|heels|top|dress|bag)\b",
    )
)
_TRAITS = re.compile(
    rf"\b(?<!snake |sheep |tiger |zebra )(?<!leopard )(?<!running a ){_any((*_ORIGIN, *_RELIGION))}s?\b"
    rf"(?! (?:tight|bib|number|walking pole|car|strap|dior|louboutin)s?\b)(?!{_HARMLESS_AFTER})"
    rf"|\b(?<!nail |shoe ){_any(_NATIONALITY)}s?\b(?! (?:style )?{_any((*_NATIONAL_THINGS, *_SCRIPT))}s?\b)"
    # Police shorthand for race and sex, with "adult" or "juvenile".
    r"|\b(?:[abhw] ?/ (?:[mf]|(?:fe)?male)|[bhw][mf][aj]?|(?:aa|[bhw]) (?:fe)?male)\b"
    rf"|\bnative {_PLAINLY_PERSON}\b"
)

_SAID_OF_THINGS = re.compile(
    r"\b((?:shoes|boots|sneakers|trainers|sandals|heels|pants|trousers|jeans|shorts|leggings|glasses|gloves|socks)"
    r"(?: on)?(?: [.,;])?(?: and| but)?) they\b"
)
_BEFORE = re.compile(rf"{_COLOUR}|very|medium|long|of|an?|{_any(listed('north south east west'))}(?:ern)?")
_AFTER = re.compile(r"toned?|colou?r(?:ed)?|looking|des?cent|origin|appearance|accent|heritage|features|style")
_NOT_REFUSED = re.compile(rf"(?!{_TONE}$)(?:{_PERSON}s?|{_PRONOUN}|{_BUILD}|{_LINK})")

_WHY_NOT_TRAITS = (
    "passerby does not classify people by race, ethnicity, nationality, skin tone or religion, "
    "because on cameras that is profiling"
)


def check_traits(text: str) -> None:
    """Refuses race, ethnicity, nationality, skin tone and religion. It loads nothing, so it suits every query."""
    line = _SAID_OF_THINGS.sub(r"\1 it", " ".join(words_of(tidy(text))))
    if match := _TRAITS.search(line) or _SKIN_COLOUR.search(line):
        raise _trait_refusal(match[0].strip(", ").replace(" ,", ","))


def check_text(text: str, ordinary: Container[str] = ()) -> None:
    """Refuses the same, misspelt too, and persons' names. `ordinary` holds words known to mean something else."""
    check_traits(text)
    text = tidy(text)
    refused = frozenset(word for word in (*_ORIGIN, *_RELIGION, *_NATIONALITY) if word.isalpha() and len(word) > 4)
    line = " ".join(words_of(text))
    if match := re.fullmatch(rf"{_TONE}(?: looking)?", line) or (" from " in f" {line}" and _from_abroad(line)):
        raise _trait_refusal(match[0])
    for word in words_of(text):
        if word not in ordinary and (re.fullmatch(_any(_UNTRANSLATED), word) or meant(word, refused)):
            raise _trait_refusal(word)
    if name := find_name(text, ordinary):
        raise RefusedError(
            f'"{name}" reads as a person\'s name. passerby describes people and does not identify them. '
            'Describe what the person wore or carried instead, such as "gray coat, backpack".',
            name,
        )


def _from_abroad(line: str) -> re.Match[str] | None:
    return re.search(rf"\bfrom (?:the )?{_any(sorted(shipped('countries')))}\b", line)


def check_switches(text: str, config: Config) -> None:
    """Refuses words for gender or age where the settings turn that off."""
    line = " ".join(words_of(tidy(text)))
    for name, words in SWITCHES.items():
        if not getattr(config, name) and (match := re.search(rf"\b{_any(words)}s?\b", line)):
            raise RefusedError(
                f'"{match[0]}" asks for {name}, which is turned off here ({name} = false in passerby.toml). '
                'Say "person" and describe the clothing instead.',
                match[0],
            )


def _trait_refusal(words: str) -> RefusedError:
    return RefusedError(
        f'"{words}" is refused: {_WHY_NOT_TRAITS}. Describe the clothing instead, '
        'such as "man in black" or "white jacket, blue jeans".',
        words,
    )


def refused_spans(text: str, refused: str, typos: Mapping[str, str]) -> list[tuple[int, int]]:
    """Where the words of a refusal stand, with those that only go with them: all of "very dark skin tone".

    The "man" of "Black man" is not among them.
    """
    tokens = [token for token in tokenize(text) if token.word != "."]
    words, wanted = [token.word for token in tokens], [word for word in words_of(refused) if word != "."]
    is_trait = bool(_TRAITS.search(" ".join(wanted)) or _SKIN_COLOUR.search(" ".join(wanted)))
    places: set[int] = set()
    for start in range(len(words)):
        end = start + len(wanted)
        if wanted not in (words[start:end], [typos.get(word, word) for word in words[start:end]]):
            continue
        places |= {at for at in range(start, end) if not (is_trait and _NOT_REFUSED.fullmatch(wanted[at - start]))}
        while is_trait and start in places and start and _BEFORE.fullmatch(words[start - 1]):
            places.add(start := start - 1)
        while end - 1 in places and end < len(words) and _AFTER.fullmatch(words[end]):
            places.add((end := end + 1) - 1)
        said = re.match(rf"(?:is|was|:) (?:(?:very|quite|medium) )?(?:{_TONE}(?: |$))+", " ".join(words[end:]))
        places |= set(range(end, end + len(said[0].split()))) if said and end - 1 in places else set()
    return [(tokens[at].start, tokens[at].end) for at in places]
