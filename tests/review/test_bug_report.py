from evaltui.review.bug_report import bug_report


def report_of(ws, load, **case):
    return bug_report(ws, ws.case(load([case]).rows[0]))


def test_a_name_that_only_the_metadata_gives_away_is_removed(ws, load):
    report = report_of(
        ws, load, output="Thanks, Okonkwo. It ships.", customer_name="Ifeoma Okonkwo"
    )
    assert "It ships." in report and "Okonkwo" not in report


def test_a_finding_does_not_quote_part_of_a_removed_detail(ws, load):
    context = ["Refunds go to card 4111 1111 1111 1111 within 5 days."]
    report = report_of(ws, load, output="Refunds go to card 4112 within 5 days.", context=context)
    assert "unsupported number" in report and "4111" not in report


def test_findings_are_given_in_full_where_nothing_is_personal(ws, load):
    report = report_of(ws, load, output="Within 90 days.", context=["Within 60 days."])
    assert '"90 days" is in no source' in report
