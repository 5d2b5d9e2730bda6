"""The closed classes of English words that comparing two sentences needs."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _parts(text: str, separator: str) -> list[str]:
    return text.split(separator)


AUXILIARIES = _words(
    "am is are was were has have had do does did will would shall should can could may might must"
)
FUNCTION_WORDS = AUXILIARIES | _words(
    """
    a an the this that these those such some any each other another own same
    i me my we us our you your he him his she her it its they them their there here
    who whom whose which what when where why how
    be been being having 's 'd 'm 're 've 'll
    of in on at to for from by with as into onto upon about over under up down out off per via
    through during within between among across against toward towards around than
    and or but so yet if then while whether because since though although however also too very
    just now still even not no nor mr mrs ms dr inc corp co ltd
    """
)
NEGATIONS = _words("not no never none nobody nothing nowhere neither without cannot unable")
# These negate only before "to".
NEGATING_VERBS = _words(
    "fail fails failed failing refuse refuses refused refusing decline declines declined yet"
)
NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")

IRREGULAR = {
    form: forms.split()[0]
    for forms in _parts(
        """
    say said, tell told, rise rose risen, fall fell fallen, grow grew grown, shrink shrank shrunk,
    win won, lose lost, buy bought, sell sold, pay paid, make made, take took taken,
    give gave given, go went gone, come came, find found, hold held, keep kept, lead led,
    begin began begun, build built, send sent, spend spent, write wrote written, see saw seen,
    bring brought, catch caught, teach taught, think thought, meet met, run ran, lend lent,
    drive drove driven, speak spoke spoken, break broke broken, choose chose chosen,
    steal stole stolen, sink sank sunk, fly flew flown, eat ate eaten, know knew known,
    forbid forbade forbidden, withdraw withdrew withdrawn, leave left, strike struck,
    throw threw thrown, beat beaten, bite bitten, man men, woman women, child children,
    person people, foot feet, die died dies dying
    """,
        ",",
    )
    for form in forms.split()
}

# Any word on one side is the opposite of any on the other.
OPPOSITES = [
    tuple(side.split() for side in line.split("|"))
    for line in _parts(
        """
    up rise gain climb increase grow jump soar surge raise higher boost advance rally expand |
        down fall lose drop decrease decline shrink slip slide plunge lower cut reduce dip sink;
    approve accept pass uphold grant back support allow permit agree legal |
        reject refuse deny block oppose overturn ban forbid prohibit veto;
    admit confirm | deny; win victory | lose defeat; profit surplus | loss deficit;
    pass succeed success | fail failure; convict guilty | acquit innocent clear;
    open reopen | close shut; start begin resume continue | stop end finish halt cease;
    buy acquire | sell; hire recruit | fire dismiss sack; borrow | lend; import | export;
    arrive enter join | leave depart exit quit; include add | exclude remove omit;
    improve better best good | worsen worse worst bad poor deteriorate;
    praise | criticise criticize; busy busier loud louder | quiet quieter; male man | female woman;
    before earlier early ahead | after later late behind; above over | below under;
    more most many | less least fewer few; high | low; maximum | minimum; majority | minority;
    large larger big bigger | small smaller; long longer lengthen extend | short shorter shorten;
    fast faster quick quicker accelerate | slow slower; strong stronger strengthen | weak weaken;
    hot warm warmer heat | cold colder cool cooler; wet | dry; heavy heavier | light lighter;
    cheap cheaper | expensive dearer; easy easier | hard harder difficult; old older | young new;
    wide wider widen | narrow narrower; tighten | loosen ease relax; full | empty;
    alive survive | dead die; positive | negative; true | false; safe | dangerous;
    north northern | south southern; east eastern | west western; inside indoors | outside outdoors;
    always | never; on | off; for | against; with | without; public | private;
    mandatory compulsory require | optional voluntary; permanent | temporary; present | absent;
    benign | malignant; promote | demote relegate; upgrade | downgrade; keep | cancel scrap
    """,
        ";",
    )
]
RISING, FALLING = OPPOSITES[0]

_PAST = {form for form, verb in IRREGULAR.items() if form != verb} - {"men", "women", "children"}
_PAST = _PAST - {"people", "feet", "dies", "dying"} | {"was", "were", "had", "beat", "cost", "hit"}


def is_past(word: str) -> bool:
    """Whether a word in lower case looks like a verb in the past tense."""
    return word.endswith("ed") or word in _PAST
