"""Sentences split into words with their offsets, and lists of English words that rules use."""

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

import regex
from Stemmer import Stemmer

_TOKEN = regex.compile(
    r"""
    [\p{Han}\p{Hiragana}\p{Katakana}]
    | \p{L}+[nN]\ ?['\u2019][tT]\b  # GLUE writes "doesn 't"
    | (?:\p{L}\.){2,}
    | [oO]\ ?['\u2019]clock
    | \p{L}[\p{L}\p{M}\p{N}]*
    | ['\u2019](?:s|d|m|re|ve|ll)\b
    | [0-9]{1,2}(?::|\ :\ )[0-5][0-9](?![0-9])
    | (?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:(?:st|nd|rd|th)\b|(?:\.[0-9]+)*)
    | (?<![\w.])\.[0-9]+
    | [^\s\p{C}]
    """,
    regex.VERBOSE,
)


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


AUXILIARIES = _word_set(
    "am is are was were has have had do does did will would shall should can could may might must"
)
FUNCTION_WORDS = AUXILIARIES | _word_set(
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
NEGATIONS = _word_set("not no never none nobody nothing nowhere neither without cannot unable")
NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")
# These negate only before "to".
NEGATING_VERBS = _word_set(
    "fail fails failed failing refuse refuses refused refusing decline declines declined yet"
)

# Each irregular form with its base form, which a stemmer can't find.
IRREGULAR = {
    form: forms.split()[0]
    for forms in """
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
    """.split(",")  # noqa: SIM905
    for form in forms.split()
}

# Any word before a bar is the opposite of any word after it.
OPPOSITES = [
    tuple(side.split() for side in line.split("|"))
    for line in """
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
    """.split(";")  # noqa: SIM905
]
RISING, FALLING = OPPOSITES[0]

_PAST = {form for form, verb in IRREGULAR.items() if form != verb} - {"men", "women", "children"}
_PAST = _PAST - {"people", "feet", "dies", "dying"} | {"was", "were", "had", "beat", "cost", "hit"}


class Word(NamedTuple):
    """A word, number or punctuation character of a sentence."""

    plain: str  # in lower case
    stem: str
    is_content: bool  # neither punctuation nor a function word
    is_capital: bool


class Span(NamedTuple):
    """A run of words, from the place `start` up to but not including the place `stop`."""

    start: int
    stop: int

    @property
    def places(self) -> range:
        """Return the place of each word in the span."""
        return range(self.start, self.stop)


class Sentence:
    """A text split into words, among which are its numbers and punctuation.

    A word's "place" is its index in `words`, `plain`, `stems` and `offsets`.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.offsets = [match.span() for match in _TOKEN.finditer(text)]
        self.words = [_analyse_word(text[start:end]) for start, end in self.offsets]
        self.plain = [word.plain for word in self.words]
        self.stems = [word.stem for word in self.words]
        self._length = len(self.words)

    def __len__(self) -> int:
        return self._length

    def at(self, place: int) -> str:
        """Return the word at this place in lower case, or "" outside the sentence."""
        return self.plain[place] if 0 <= place < self._length else ""

    def characters(self, span: Span) -> tuple[int, int]:
        """Return the character offsets at which the span starts and ends."""
        return self.offsets[span.start][0], self.offsets[span.stop - 1][1]

    def written(self, span: Span) -> str:
        """Return the span's text as it was written."""
        start, stop = self.characters(span)
        return self.text[start:stop]

    def written_at(self, place: int) -> str:
        """Return the word at this place as it was written. It must be inside the sentence."""
        return self.text[slice(*self.offsets[place])]

    def place_after(self, character: int) -> int | None:
        """Return the place after the word that ends at this offset, or None if none ends there."""
        place = bisect_left(self.offsets, (character, 0))
        return place if place and self.offsets[place - 1][1] == character else None

    def touches_previous(self, place: int) -> bool:
        """Return whether this word follows the one before it without a space."""
        return 0 < place < self._length and self.offsets[place - 1][1] == self.offsets[place][0]

    def is_content(self, place: int) -> bool:
        """Return whether this place holds a word other than punctuation or a function word."""
        return 0 <= place < self._length and self.words[place].is_content

    def is_plural(self, place: int) -> bool:
        """Return whether the word at this place looks like a plural noun."""
        return self.at(place).endswith("s") and self.is_content(place)

    def content(self, span: Span) -> list[int]:
        """Return the places of the span's content words."""
        return [place for place in span.places if self.words[place].is_content]


def is_past(word: str) -> bool:
    """Return whether a word in lower case looks like a verb in the past tense."""
    return word.endswith("ed") or word in _PAST


def is_negation(word: str) -> bool:
    """Return whether a word in lower case negates, as "never" and "doesn't" do."""
    return word in NEGATIONS or word.endswith("n't")


def stem(plain: str) -> str:
    """Return the stem of a word in lower case, so that "rose" and "rising" compare equal."""
    # A stemmer must not be shared between threads, and a new one costs next to nothing.
    return str(Stemmer("english", 0).stemWord(IRREGULAR.get(plain, plain)))


@lru_cache(maxsize=50_000)
def _analyse_word(text: str) -> Word:
    plain = text.lower().replace("\u2019", "'").replace(" ", "")
    if text[0].isalpha():
        plain = plain.replace(".", "")
    is_acronym = len(plain) > 1 and text.isupper()
    is_function = (plain in FUNCTION_WORDS and not is_acronym) or plain.endswith("n't")
    if not text[-1].isalnum() and not text[0].isalnum():
        return Word(plain, plain, False, False)
    return Word(plain, stem(plain), not is_function, text[0].isupper())
