import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.services.directory import Directory
from bot.services.locating import locate
from storage.schema import Place

PLACES = [
    ("Lakeside Hall", None),
    ("Canteen 11", None),
    ("Canteen A", None),
    ("Golden Wok", 1),
    ("Chicken Rice", 2),
    ("Drinks", 1),
    ("Drinks", 2),
    ("Café Zoë's", None),
    ("Fish & <Chips>", None),
    ("Re: Fresh", None),
    ("老王面馆", None),
    ("Mellow", None),
]
DIRECTORY = Directory(
    Place(
        id=n,
        name=name,
        canteen_id=canteen,
        confirmed=True,
        aliases=[],
        diet=[],
        categories=["chicken rice"] * (n == 4),
    )
    for n, (name, canteen) in enumerate(PLACES, 1)
)


@pytest.mark.parametrize(
    ("message", "place", "text"),
    [
        ("Golden Wok: crisp duck", "Golden Wok, Lakeside Hall", "crisp duck"),
        ("golden wokk：crisp duck", "Golden Wok, Lakeside Hall", "crisp duck"),
        ("Lakeside: noisy", "Lakeside Hall", "noisy"),
        ("Drinks, Canteen 11: weak tea", "Drinks, Canteen 11", "weak tea"),
        ("Re: Fresh: cold juice", "Re: Fresh", "cold juice"),
        ("cafe zoes: good pie", "Café Zoë's", "good pie"),
        ("Golden Wok:4/5 good", "Golden Wok, Lakeside Hall", "4/5 good"),
        ("goldenwok's duck at 12:30 was crisp", "Golden Wok, Lakeside Hall", None),
        ("the chicken rice at Golden Wok is great", "Golden Wok, Lakeside Hall", None),
        ("Golden Wok at Lakeside is great", "Golden Wok, Lakeside Hall", None),
        ("Golden Wok is better than Mellow", "Golden Wok, Lakeside Hall", None),
        ("fish and chips was oily", "Fish & <Chips>", None),
        ("今天老王面馆很好吃", "老王面馆", None),
    ],
)
def test_a_named_place_is_found(message, place, text):
    found = locate(message, DIRECTORY)
    assert (found.place.full_name, found.text) == (place, text or message)


@pytest.mark.parametrize(
    "message",
    [
        "Drinks: weak tea",
        "the duck here is better than Golden Wok",
        "Golden Wok and Mellow were both shut",
        "the yellow curry was good",
        "Canteen 12: noisy",
        "Canteen B: noisy",
        "the pie at Pie Hut in Lakeside Hall was good",
    ],
)
def test_a_doubtful_place_is_asked_about(message):
    assert locate(message, DIRECTORY).place is None


def test_an_unknown_heading_is_offered_as_a_new_place():
    found = locate("Pie Hut: as good as Mellow", DIRECTORY, headed=True)
    assert (found.place, found.name) == (None, "Pie Hut")


@given(st.text(max_size=200))
def test_any_text_survives_under_its_heading(text):
    found = locate(f"Golden Wok: {text}", DIRECTORY, headed=True)
    assert (found.place.name, found.text) == ("Golden Wok", text.strip())
