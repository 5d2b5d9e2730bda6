import pytest
from hypothesis import given
from hypothesis import strategies as st

from parasure.text.quantities.matching import match_quantities
from parasure.text.quantities.parsing import quantities
from parasure.text.quantities.units import convert, unit_at
from parasure.text.words import Sentence


def read(text):
    sentence = Sentence(text)
    return [
        (sentence.written(q.span), pytest.approx(q.value), q.unit.dimension)
        for q in quantities(sentence)
    ]


def relations(one, other):
    return [match.relation for match in match_quantities(Sentence(one), Sentence(other))]


@pytest.mark.parametrize(
    ("text", "value", "dimension"),
    [
        ("1,250.5", 1250.5, "count"),
        ("two hundred and forty-eight", 248, "count"),
        ("$ 2.5 billion", 2.5e9, "dollar"),
        ("£5m", 5e6, "sterling"),
        ("three trillion", 3e12, "count"),
        ("half a million", 5e5, "count"),
        ("two dozen", 24, "count"),
        ("a dozen", 12, "count"),
        ("a hundred and ten", 110, "count"),
        ("$70-million", 7e7, "dollar"),
        ("16/32", 0.5, "share"),
        ("two-thirds", 2 / 3, "share"),
        ("one in five", 0.2, "share"),
        ("12 per cent", 12, "share"),
        ("-4 °C", -4, "kelvin"),
        ("10km", 10, "meter"),
        ("5 feet 6 inches", 5.5, "meter"),
        ("2½ cups", 2.5, "meter^3"),
        ("an hour and a half", 1.5, "second"),
        ("two and a half hours", 2.5, "second"),
        ("a quarter of an hour", 0.25, "second"),
        ("at least 60 miles an hour", 60, "meter second^-1"),
        ("3:30 p.m.", 930, "clock"),
        ("3 : 30", 210, "clock"),
        ("half past six", 390, "clock"),
        ("twenty-first", 21, "rank"),
        ("1998", 1998, "date"),
        ("1990s", 1990, "decade"),
        ("Tuesday", 1, "weekday"),
    ],
)
def test_a_quantity_is_read_whole(text, value, dimension):
    assert read(f"It was {text} then") == [(text, value, dimension)]


@pytest.mark.parametrize("text", ["We may march in the hall.", "Jan saw hundreds of the seconds."])
def test_words_that_only_look_like_quantities_are_left(text):
    assert read(text) == []


def test_a_range_and_a_rate_are_one_quantity_each_but_a_change_is_two():
    assert read("5 to 8 km") == [("5 to 8 km", 5, "meter")]
    assert read("$5 a day") == [("$5 a day", 5, "dollar second^-1")]
    assert read("It grew from 5 to 8 km") == [("5", 5, "meter"), ("8 km", 8, "meter")]


@pytest.mark.parametrize(
    ("relation", "one", "other"),
    [
        ("equal", "5%", "five percent"),
        ("equal", "1.5 million", "1,500,000"),
        ("equal", "half", "50%"),
        ("equal", "15:30", "3:30 pm"),
        ("equal", "noon", "12 pm"),
        ("equal", "$3", "three dollars"),
        ("rounded", "$2.48 billion", "about $2.5 billion"),
        ("rounded", "3.8 percent", "4 percent"),
        ("rounded", "1,240", "1,200"),
        ("equal", "a fortnight", "two weeks"),
        ("conflicting", "a mile", "10 miles"),
        ("conflicting", "twice", "3.5"),
        ("rounded", "97", "nearly 100"),
        ("rounded", "32%", "a third"),
        ("bounded", "more than 100", "112"),
        ("bounded", "at least 42", "at least 48"),
        ("bounded", "under 2 hours", "95 minutes"),
        ("converted", "3 kilometres", "2 miles"),
        ("converted", "90 minutes", "an hour and a half"),
        ("converted", "20°C", "68°F"),
        ("converted", "10 kg", "22 pounds"),
        ("converted", "10 gallons", "45 litres"),
        ("converted", "10 gallons", "38 litres"),
        ("converted", "100 km/h", "62 mph"),
        ("converted", "2 TB", "2,048 GB"),
        ("converted", "$1.50", "150 cents"),
        ("conflicting", "11.14 points", "10.73 points"),
        ("conflicting", "10", "12"),
        ("conflicting", "200 hours", "220 hours"),
        ("conflicting", "about 100", "140"),
        ("conflicting", "more than 100", "85"),
        ("conflicting", "at least 9", "at most 4"),
        ("conflicting", "1 km", "1 mile"),
        ("conflicting", "20°C", "20°F"),
        ("conflicting", "20°C", "90°F"),
        ("conflicting", "5 mg", "5 g"),
        ("conflicting", "7 am", "7 pm"),
        ("conflicting", "2000", "2003"),
        ("conflicting", "Monday", "Friday"),
        ("conflicting", "2.4.1", "2.4.2"),
        ("conflicting", "12345678901234567890", "12345678901234567891"),
    ],
)
def test_two_quantities_agree_as_the_guide_says(relation, one, other):
    one, other = (f"The report gave {text} at the end." for text in (one, other))
    assert relations(one, other) == relations(other, one) == [relation]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The mother-of-two was hurt.", "The woman, 31, was hurt."),
        ("The fee is $40.", "The fee is €37."),
        ("The walk is 5 km.", "The walk takes 2 hours."),
        ("The farm has 12 cows.", "Four tractors stand in the shed."),
    ],
)
def test_quantities_of_other_things_are_not_compared(one, other):
    assert relations(one, other) == []


def test_values_that_change_places_conflict_but_clauses_that_do_so_agree():
    first = "It left 3 dead and 5 injured."
    assert relations(first, "It left 5 dead and 3 injured.") == ["conflicting"] * 2
    assert relations(first, "It left 5 injured and 3 dead.") == ["equal"] * 2
    assert relations("It went from 4 to 9.", "It went from 9 to 4.") == ["conflicting"] * 2


@pytest.mark.parametrize(
    ("unit", "to", "value"),
    [
        ("square feet", "m²", 0.09290304),
        ("kilowatt-hours", "MJ", 3.6),
        ("fl oz", "ml", 29.5735),
        ("GiB", "MB", 1073.741824),
        ("degrees Celsius", "°F", 33.8),
        ("mAh", "Ah", 0.001),
        ("lbs", "kgs", 0.45359237),
    ],
)
def test_a_unit_has_the_size_that_pint_gives_it(unit, to, value):
    units = (unit_at(Sentence(text), 0)[0][0] for text in (unit, to))
    assert convert(1, *units) == pytest.approx(value, rel=1e-5)


@pytest.mark.parametrize("word", ["has", "as", "at", "in", "cats", "pinch", "points", "us", "men"])
def test_an_everyday_word_is_no_unit(word):
    assert unit_at(Sentence(word), 0)[0] == ()


PIECES = "a half of and - / $ % . 0 1 07 2.5 3rd 1e9 ½ 9:30 pm past quarter minus million second km"


@given(st.lists(st.sampled_from([*PIECES.split(), "May", "s", "in", "9" * 400]), max_size=12))
def test_any_run_of_numbers_and_units_gives_spans_in_order(pieces):
    sentence = Sentence(" ".join(pieces))
    places = [place for q in quantities(sentence) for place in q.span.places]
    assert places == sorted(set(places) & set(range(len(sentence))))
