"""The short cuts that long lists take lose nothing."""

from evaltui.model import Case
from evaltui.redact.door import Door
from evaltui.redact.personal.lists import Packed
from evaltui.redact.redactor import Redactor


def test_a_packed_list_holds_whole_names_only():
    names = Packed(f"name{n} é" for n in range(5000))
    assert all(f"name{n} é" in names for n in range(5000))
    assert not any(part in names for part in ("", "name1", "ame1 é", "name5000 é"))


def test_an_id_loses_what_a_case_or_a_later_text_gave_away():
    door = Door(Redactor())
    door.learn(Case(input="My name is Ngozi Okoro."))
    ids = ["case-1", "Okoro-2", "call-2079460958", "4111111111111111"]
    plain, *others = door.out([*ids, "Phone me on 020 7946 0958"])
    assert plain == "case-1"
    assert others[0] == "Surname1-2"
    assert not any(detail in " ".join(others) for detail in ("7946", "4111111111111111"))
