import json

POLICY = ["Unworn footwear may be returned within 60 days of delivery."]
HINTED = "Customers also receive a complimentary voucher from Milan for shoe polish"
LOOP = "We are always happy to help with your order. " * 4


def promoted(cli, load, project, **case):
    load([{"id": "a", "input": "Boots?", "passed": False, **case}])
    assert cli("golden", "add", "run", "--filter", "is:fail").code == 0
    return json.loads((project / "golden.jsonl").read_text())


def test_a_hint_never_becomes_a_guard(cli, load, project):
    entry = promoted(cli, load, project, context=POLICY, output=f"Footwear is fine. {HINTED}.")
    assert cli("cases", "--json").rows[0]["findings"] and "expect" not in entry


def test_a_guard_that_the_reference_fails_is_not_written(cli, load, project):
    entry = promoted(cli, load, project, output=f"{LOOP}Bye.", reference=LOOP)
    assert "expect" not in entry


def test_without_sources_only_the_wrong_figure_is_forbidden(cli, load, project):
    steps = [{"role": "tool", "content": POLICY[0]}]
    entry = promoted(cli, load, project, steps=steps, output="Return them within 90 days.")
    assert entry["expect"] == {"must_not_include": ["90 days"]}
    assert "may fail a right answer" not in cli("golden", "check").out


def test_check_points_out_the_guards_that_0_1_0_took_from_hints(cli, write):
    guards = {"must_not_include": [HINTED]}
    entry = {"id": "a", "input": "Boots?", "context": POLICY}
    entry["expect"] = {"must_include": ["60 days"], "must_not_include": [HINTED, "my own"]}
    write("golden.jsonl", [entry | {"origin": {"guards": guards, "known_bad": f"{HINTED}."}}])
    checked = cli("golden", "check")
    assert checked.code == 0 and "voucher" in checked.out and "my own" not in checked.out
    assert cli("golden", "edit", "a", "--drop", "voucher").code == 2
    assert cli("golden", "edit", "a", "--drop", HINTED, "--must-not-match", r"\d{3}").code == 0
    assert "voucher" not in cli("golden", "check").out
    assert cli("golden", "edit", "a", "--must-not-match", "(").code == 2


def test_suggestions_are_met_by_the_reference():
    from evaltui.golden.suggesting import suggestions
    from evaltui.records import from_record

    def offered(**case):
        return [s.expect for s in suggestions(from_record(case), [], failed=True)]

    assert offered(reference=["60 days", "two months"]) == []
    assert offered(context=["We have a 60-day window."]) == [{"must_include": ["60"]}]
