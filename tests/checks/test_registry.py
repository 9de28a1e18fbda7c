import ast
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

import evaltui
from evaltui.checks import registry
from evaltui.checks.pipeline import assess
from evaltui.checks.registry import CHECKS, Check, check_of
from evaltui.checks.rules import Rules, build_rules
from evaltui.config import Config
from evaltui.model import Case, Expect, Finding, Passage, RunInfo

SOURCE = Path(evaltui.__file__).parent
# "error" and "known_bad" are also keys of a case, and are spelled wherever a case is read.
NAMES = {check.name for check in CHECKS} - set(Case.__struct_fields__)
IN_A_TEXT = re.compile("|".join(rf"\b{name}\b" for name in NAMES if "_" in name))


def is_text(node):
    parts = getattr(node, "elts", [node])
    return any(isinstance(p, ast.Constant) and isinstance(p.value, str) for p in parts)


def is_of_a_finding(node, *fields):
    """Such as `finding.label` or `f.check`."""
    if not isinstance(node, ast.Attribute) or node.attr not in fields:
        return False
    return node.attr == "check" or re.fullmatch(r"f|.*finding.*", ast.unparse(node.value))


def breaks_the_rule(node):
    match node:
        case ast.Constant(str(text)):
            return text in NAMES or IN_A_TEXT.search(text)
        case ast.Call(ast.Name("Finding"), args, keywords):
            return any(map(is_text, args[:1] + [k.value for k in keywords if k.arg == "check"]))
        case ast.Call(ast.Attribute(value, "startswith" | "endswith")):
            return is_of_a_finding(value, "check", "label", "message")
        case ast.Compare(left, _, others):
            sides = [left, *others]
            named = any(is_of_a_finding(s, "check") for s in sides) and any(map(is_text, sides))
            return named or any(is_of_a_finding(side, "label", "message") for side in sides)
    return False


def breaches(code):
    return [node.lineno for node in ast.walk(ast.parse(code)) if breaks_the_rule(node)]


def test_only_the_list_spells_a_name_and_nothing_branches_on_wording():
    files = [path for path in SOURCE.rglob("*.py") if path != Path(registry.__file__)]
    found = [f"{path}:{line}" for path in files for line in breaches(path.read_text("utf-8"))]
    assert files and not found


@pytest.mark.parametrize(
    "code",
    [
        'WANTED = {"cut_off"}',
        'hint = "try check:unsupported_number"',
        'Finding("error", "It failed.")',
        'f.check in ("error", "known_bad")',
        'finding.label.startswith("maybe")',
        '"loop" in finding.message',
    ],
)
def test_a_breach_of_that_rule_is_seen(code):
    assert breaches(code)


def test_names_are_distinct_and_guards_are_expectations():
    assert len(registry.versions()) == len(CHECKS)
    assert {check.guard.key for check in CHECKS if check.guard} <= set(Expect.__struct_fields__)


def honey(subject):
    if (start := subject.output.find("honey")) >= 0:
        yield Finding(
            message="Not vegan.", label="honey", field="output", start=start, end=start + 5
        )


@pytest.fixture
def vegan():
    CHECKS.append(check := Check("vegan", 1, honey, fails="always", optional=True))
    yield check
    CHECKS.pop()


def test_one_record_adds_a_check(vegan):
    case = Case(output="Add honey.")
    result = assess(case, Rules())
    assert (result.verdict, result.reason) == ("fail", "honey")
    assert [finding.key for finding in result.findings] == ["vegan:output:0:4-9"]
    assert check_of(result.findings[0]) is vegan
    off = build_rules(Config({"checks": {"off": ["vegan"]}}), RunInfo(), [])
    assert assess(case, off).verdict == "unchecked"


def test_a_new_version_refreshes_stored_findings(vegan, cli, tmp_path):
    file = tmp_path / "run.jsonl"
    file.write_text('{"id": "a", "input": "A cake?", "output": "Add honey."}\n')
    cli("import", str(file))
    CHECKS[-1] = replace(vegan, find=lambda subject: [])
    assert cli("cases", "--json").rows[0]["verdict"] == "fail"
    CHECKS[-1] = replace(CHECKS[-1], version=2)
    assert cli("cases", "--json").rows[0]["verdict"] == "unchecked"


def test_a_finding_whose_check_is_gone_still_counts_towards_the_order():
    case, stored = Case(output="Fine."), Finding("old_check", "Odd.", "odd", strength=0.7)
    result = assess(case, Rules(), added=[stored])
    assert (result.verdict, result.reason) == ("unchecked", "odd")
    assert result.severity > assess(case, Rules()).severity


def test_what_a_guard_quotes_is_not_given_as_a_reason_again():
    case = Case(
        output="Within 90 days, for $15.",
        context=[Passage("Boots may be returned within 60 days.")],
        expect=Expect(grounded_numbers=True),
    )
    assert assess(case, Rules()).reason == "90 not in the sources, $15 not in the sources"
