"""JUnit XML, which CI systems show as a list of tests."""

import re
import shutil
import tempfile
from codecs import StreamWriter
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Literal, NamedTuple
from xml.etree import ElementTree

from evaltui.outputs import FileKind, starts_with
from evaltui.text.safe import visible

Status = Literal["passed", "failure", "error", "skipped"]
_NOT_IN_XML = re.compile("[\ufffe\uffff]")
JUNIT = FileKind(
    "a JUnit report", (".xml", ""), starts_with(rb'<\?xml.*\s+<testsuites name="evaltui gate"')
)


class Test(NamedTuple):
    name: str
    status: Status = "passed"
    message: str = ""
    details: str = ""
    seconds: float | None = None


class Suite(NamedTuple):
    name: str
    tests: Iterable[Test]


class _Totals:
    def __init__(self) -> None:
        self.counts: Counter[Status] = Counter()
        self.seconds = 0.0

    def add(self, test: Test) -> None:
        self.counts[test.status] += 1
        self.seconds += test.seconds or 0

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


def write(suites: Iterable[Suite], out: StreamWriter) -> None:
    """The totals come before the tests that they count, so those wait in temporary files."""
    everything = _Totals()
    with _spool() as body:
        for suite in suites:
            own, classname = _Totals(), _text(suite.name)
            with _spool() as spool:
                for test in _named_apart(suite.tests):
                    own.add(test)
                    everything.add(test)
                    spool.write(f"    {_test(test, classname)}\n")
                body.write(f"  {own.start_tag('testsuite', suite.name)}\n")
                _copy(spool, body)
            body.write("  </testsuite>\n")
        out.write('<?xml version="1.0" encoding="utf-8"?>\n')
        out.write(f"{everything.start_tag('testsuites', 'evaltui gate')}\n")
        _copy(body, out)
    out.write("</testsuites>\n")


def _spool() -> IO[str]:
    return tempfile.TemporaryFile("w+", encoding="utf-8", newline="")


def _copy(spool: IO[str], out: IO[str] | StreamWriter) -> None:
    spool.seek(0)
    shutil.copyfileobj(spool, out)


def _named_apart(tests: Iterable[Test]) -> Iterator[Test]:
    """Some systems show only the first of several tests with one name."""
    seen: Counter[str] = Counter()
    for test in tests:
        seen[test.name] += 1
        times = seen[test.name]
        yield test if times == 1 else test._replace(name=f"{test.name} ({times})")


def _test(test: Test, classname: str) -> str:
    element = ElementTree.Element("testcase", classname=classname, name=_text(test.name))
    if test.seconds is not None:
        element.set("time", f"{test.seconds:.3f}")
    if test.status != "passed":
        outcome = ElementTree.SubElement(element, test.status, message=_text(test.message))
        outcome.text = _text(test.details or test.message)
        element.text, outcome.tail = "\n      ", "\n    "
    return ElementTree.tostring(element, "unicode")


def _text(text: str) -> str:
    # Jenkins and GitLab take "[[ATTACHMENT|path]]" for an order to attach that file.
    return _NOT_IN_XML.sub("\ufffd", visible(text)).replace("[[ATTACHMENT|", "[ [ATTACHMENT|")
