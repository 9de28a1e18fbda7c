"""JUnit XML, which CI systems show as a list of tests."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Literal, NamedTuple
from xml.etree import ElementTree

from evaltui.text.safe import visible

Status = Literal["passed", "failure", "error", "skipped"]
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


class Check(NamedTuple):
    name: str
    status: Status = "passed"
    message: str = ""
    details: str = ""
    seconds: float | None = None


class Suite(NamedTuple):
    name: str
    checks: Iterable[Check]


class _Totals:
    def __init__(self) -> None:
        self.counts: Counter[Status] = Counter()
        self.seconds = 0.0

    def add(self, check: Check) -> None:
        self.counts[check.status] += 1
        self.seconds += check.seconds or 0

    def start_tag(self, tag: str, name: str) -> str:
        attributes = {
            "name": _text(name),
            "tests": str(self.counts.total()),
            "failures": str(self.counts["failure"]),
            "errors": str(self.counts["error"]),
            "skipped": str(self.counts["skipped"]),
            "time": f"{self.seconds:.3f}",
        }
        if tag == "testsuites":
            del attributes["skipped"]  # the schema that Jenkins validates against lacks it here
        empty = ElementTree.tostring(ElementTree.Element(tag, attributes), "unicode")
        return f"{empty.removesuffix(' />')}>"


def write(suites: Iterable[Suite], out: IO[str]) -> None:
    """The totals come before the tests that they count, so those wait in temporary files."""
    everything = _Totals()
    with _spool() as body:
        for suite in suites:
            own, classname = _Totals(), _text(suite.name)
            with _spool() as tests:
                for check in _named_apart(suite.checks):
                    own.add(check)
                    everything.add(check)
                    tests.write(f"    {_test(check, classname)}\n")
                body.write(f"  {own.start_tag('testsuite', suite.name)}\n")
                _copy(tests, body)
            body.write("  </testsuite>\n")
        out.write('<?xml version="1.0" encoding="utf-8"?>\n')
        out.write(f"{everything.start_tag('testsuites', 'evaltui gate')}\n")
        _copy(body, out)
    out.write("</testsuites>\n")


def _spool() -> IO[str]:
    return tempfile.TemporaryFile("w+", encoding="utf-8", newline="")


def _copy(spool: IO[str], out: IO[str]) -> None:
    spool.seek(0)
    shutil.copyfileobj(spool, out)


def _named_apart(checks: Iterable[Check]) -> Iterator[Check]:
    """Some systems show only the first of several tests with one name."""
    seen: Counter[str] = Counter()
    for check in checks:
        seen[check.name] += 1
        times = seen[check.name]
        yield check if times == 1 else check._replace(name=f"{check.name} ({times})")


def _test(check: Check, classname: str) -> str:
    test = ElementTree.Element("testcase", classname=classname, name=_text(check.name))
    if check.seconds is not None:
        test.set("time", f"{check.seconds:.3f}")
    if check.status != "passed":
        outcome = ElementTree.SubElement(test, check.status, message=_text(check.message))
        outcome.text = _text(check.details or check.message)
        # `ElementTree.indent` leaves a cycle at each call, and the gate runs with no collector.
        test.text, outcome.tail = "\n      ", "\n    "
    return ElementTree.tostring(test, "unicode")


def _text(text: str) -> str:
    # Jenkins and GitLab take "[[ATTACHMENT|path]]" for an order to attach that file.
    return _NOT_IN_XML.sub("\ufffd", visible(text)).replace("[[ATTACHMENT|", "[ [ATTACHMENT|")
