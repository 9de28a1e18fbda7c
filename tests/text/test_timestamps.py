from datetime import UTC, datetime

import pytest

from evaltui.text.timestamps import day_comes_first, to_epoch

MOMENT = datetime(2026, 3, 14, 23, 30, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14T23:30:00Z",
        "2026-03-14t23:30:00z",
        " 2026-03-14 23:30 ",
        "2026-03-14 23:30:00,000",
        "2026-03-14T23:30:00.000000000Z",
        "2026-03-15T08:30:00+09:00",
        "2026-03-15T05:00:00+0530",
        "2026-03-14 16:30:00-07",
        "2026-03-14 23:30:00 UTC",
        "2026-03-14 16:30:00 PDT",
        "2026-03-15 00:30:00 UTC+1",
        "2026-03-15 00:30:00.000 +0100 CET",
        "2026-03-15 00:30:00 +0100 CET m=+0.001",
        "2026-03-15T00:30:00+01:00[Europe/Paris]",
        "2026-03-14 19:30:00 America/New_York",
        "2026-03-14T23-30-00",
        "2026/03/14 23:30:00",
        "20260314T233000Z",
        "20260314233000",
        "Sat, 14 Mar 2026 18:30:00 -0500",
        "Sat Mar 14 23:30:00 +0000 2026",
        "Sun Mar 15 2026 00:30:00 GMT+0100 (Central European Standard Time)",
        "[15/Mar/2026:01:30:00 +0200]",
        "March 14, 2026 at 11:30 PM",
        "3/14/2026 11:30:00\u202fPM",
        "14/03/26 23:30",
        "14.03.2026 23:30",
        MOMENT,
        int(MOMENT) * 1000,
        int(MOMENT) * 10**6,
        int(MOMENT) * 10**9,
        f"{MOMENT:.0f}000",
        46095 + 23.5 / 24,
    ],
)
def test_spellings_of_one_moment(spelling):
    assert to_epoch(spelling) == pytest.approx(MOMENT, abs=0.01)


@pytest.mark.parametrize(
    "value",
    [
        *(None, "", "soon", "12:30", "Mar 14 23:30", "0001-01-01T00:00:00Z", "2026-02-30"),
        *(0, -1, 17, float("nan"), float("inf"), 10**400, "9" * 500),
        *("2026-03-14 23:30 IST", "2026-03-14 23:30 Mars/Olympus", "03/04/2026"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_no_time_or_could_be_two_is_none(value):
    assert to_epoch(value) is None


def test_other_dates_of_a_log_settle_day_and_month():
    assert day_comes_first(["03/04/2026", "13/04/2026", None]) is True
    assert day_comes_first(["03/04/2026", "3/14/2026 10:00"]) is False
    assert day_comes_first(["03/04/2026"]) is None
    assert day_comes_first(["13/04/2026", "04/13/2026"]) is None
    assert to_epoch("03/04/2026", day_first=True) == to_epoch("2026-04-03")
    assert to_epoch("03/04/2026", day_first=False) == to_epoch("2026-03-04")
    assert to_epoch("03.04.2026") == to_epoch("2026-04-03")
    assert to_epoch("2026/03/04", day_first=True) == to_epoch("2026-03-04")
