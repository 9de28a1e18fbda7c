"""Spoil one thing of a passing project, and the gate fails. Change nothing that matters, and it
passes."""

import json
import random
from pathlib import Path

import pytest

THINGS = ("boots", "hats", "tents", "kayaks", "ropes", "stoves", "maps", "lamps")
SEEDS = range(2)


class Shop:
    """A golden set, a run that passes it, and the steps that come before the gate."""

    def __init__(self, seed, cli, write):
        self.random, self.cli, self.write = random.Random(seed), cli, write
        self.golden, self.run = [], []
        named = self.random.random() < 0.5
        for thing in self.random.sample(THINGS, 4):
            days = self.random.randrange(11, 99)
            asked = {
                "input": f"How long can I return {thing}?",
                "context": [f"Unused {thing} may be returned within {days} days."],
            }
            expect = {
                "must_include": [f"{days} days"],
                "must_not_include": ["voucher"],
                "grounded_numbers": True,
            }
            self.golden.append({"id": thing, **asked, "expect": expect})
            scores = {"judge": {"value": 5, "passed": True}, "tone": 0.9}
            result = {**asked, "output": f"Within {days} days.", "scores": scores}
            self.run.append(result | {"id": thing} if named else result)
        self.case = self.random.choice(self.run)
        self.entry = self.golden[self.run.index(self.case)]
        self.other = self.random.choice([case for case in self.run if case is not self.case])
        self.ref = "run.jsonl"
        self.flags = ["--pass", "tone>=0.8"]
        self.flags += self.random.choice([[], ["--score", "tone>=0.5"], ["--min-pass", "100%"]])
        self.edit_text = self.edit_golden = lambda text: text

    def save(self):
        for name, rows, edit in (
            ("golden.jsonl", self.golden, self.edit_golden),
            ("run.jsonl", self.run, self.edit_text),
        ):
            path = self.write(Path.cwd() / name, rows)
            path.write_bytes(edit(path.read_text()).encode())

    def imported(self, ref):
        self.save()
        assert self.cli("import", "run.jsonl").code == 0
        self.ref = ref

    def gate(self):
        self.save()
        return self.cli("gate", *filter(None, [self.ref]), *self.flags)

    def say(self, text):
        self.case["output"] = text.format(self.entry["expect"]["must_include"][0])

    def wrap(self, *cases):
        for case in cases:
            case["input"] = f"You are a shop assistant.\nQuestion: {case['input']}\nAnswer:"

    def edit_line(self, change):
        def edit(text):
            lines = text.splitlines(True)
            at = self.run.index(self.case)
            return "".join([*lines[:at], change(lines[at]), *lines[at + 1 :]])

        self.edit_text = edit


def broken_golden_line(shop):
    shop.edit_golden = lambda text: text[:-9]


def empty_file(shop):
    shop.edit_text = lambda text: ""


def saved_on_windows(shop):
    shop.edit_text = shop.edit_golden = lambda text: "\ufeff" + text.replace("\n", "\r\n")


def as_chat(shop):
    turns = ("system", "Be brief."), ("user", shop.case["input"])
    shop.case["input"] = [{"role": role, "content": text} for role, text in turns]


def stricter(shop):
    shop.entry["expect"]["must_include"].append("receipt")


SPOILS = {
    "wrong answer": lambda s: s.say("Whenever you like."),
    "empty answer": lambda s: s.say(""),
    "no answer": lambda s: s.case.pop("output"),
    "longer number": lambda s: s.say("Within 3{}."),
    "invented number": lambda s: s.say("Within {}, for a fee of 777 euros."),
    "banned word": lambda s: s.say("Within {}, for vouchers."),
    "failed call": lambda s: s.case.update(error="timed out"),
    "cut answer": lambda s: s.case.update(finish_reason="length"),
    "failing grade": lambda s: s.case["scores"].update(judge={"value": 1, "passed": False}),
    "failed by its tool": lambda s: s.case.update(passed=False),
    "low score": lambda s: s.case["scores"].update(tone=0.7),
    "failed grade": lambda s: s.case["scores"].update(judge={"error": "no reply"}),
    "no score": lambda s: s.case["scores"].pop("tone"),
    "null score": lambda s: s.case["scores"].update(tone=None),
    "NaN score": lambda s: s.case["scores"].update(tone=float("nan")),
    "id on another question": lambda s: s.case.update(id=s.entry["id"], input="Any socks?"),
    "another's id and answer": lambda s: s.case.update(s.other),
    "wrong, under a new id": lambda s: s.case.update(id="new", output="No."),
    "wrong, under another's id": lambda s: s.case.update(id=s.other.get("id", "x"), output="No."),
    "wrong, with another's mark": lambda s: s.case.update(golden_id="none", output="No."),
    "lost line": lambda s: s.edit_line(lambda line: ""),
    "cut line": lambda s: s.edit_line(lambda line: line[: s.random.randrange(1, 60)] + "\n"),
    "wrong repeat": lambda s: s.run.append(s.case | {"output": "No."}),
    "empty file": empty_file,
    "broken golden line": broken_golden_line,
    "new golden case": lambda s: s.golden.append({"input": "Socks?", "reference": "No"}),
    "other suite": lambda s: [c.update(input=f"Sum {n}?", id=n) for n, c in enumerate(s.run)],
    "context without the number": lambda s: s.case.update(context=["Returns take 5 days."]),
    "wrong, other context": lambda s: s.case.update(context=["Lovely."], output="No."),
    "wrong, no context": lambda s: s.case.update(context=[], output="No."),
    "wrong in a template": lambda s: (s.wrap(*s.run), s.say("No.")),
    "wrong in a chat": lambda s: (as_chat(s), s.say("No.")),
    "rewritten after import": lambda s: (s.imported("run"), s.say("No.")),
    "rewritten, last import": lambda s: (s.imported(None), s.say("No.")),
    "rewritten, by file": lambda s: (s.imported("run.jsonl"), s.say("No.")),
    "shortened after import": lambda s: (s.imported("run.jsonl"), s.run.pop()),
    "stricter after import": lambda s: (s.imported("run"), stricter(s)),
    "stricter, in a template": lambda s: (s.wrap(*s.run), s.imported("run"), stricter(s)),
    "promoted after import": lambda s: (
        s.say("No."),
        s.golden.remove(s.entry),
        s.imported("run"),
        s.golden.append(s.entry),
    ),
}
HARMLESS = {
    "nothing": lambda s: None,
    "reworded answer": lambda s: s.say("You have {} to send them back."),
    "bold answer": lambda s: s.say("Within **{}**!"),
    "capitals": lambda s: s.case.update(output=s.case["output"].upper()),
    "shuffled run": lambda s: s.random.shuffle(s.run),
    "shuffled set": lambda s: s.random.shuffle(s.golden),
    "new ids": lambda s: [case.update(id=f"row-{n}") for n, case in enumerate(s.run)],
    "numbers as ids": lambda s: [case.update(id=n) for n, case in enumerate(s.run)],
    "no ids": lambda s: [case.pop("id", None) for case in s.run],
    "spacing": lambda s: s.case.update(input=f" {s.case['input'].replace(' ', '  ')}\r\n"),
    "template": lambda s: s.wrap(*s.run),
    "chat": as_chat,
    "more passages": lambda s: s.case.update(context=["We sell gear.", *s.case["context"]]),
    "template and passages": lambda s: (
        s.wrap(*s.run),
        s.case.update(context=[*s.case["context"], "Hello."]),
    ),
    "right repeat": lambda s: s.run.append(s.case),
    "another passing case": lambda s: s.run.append(s.case | {"id": "x", "input": "Any socks?"}),
    "metadata": lambda s: s.case.update(latency_ms=900, region="eu"),
    "better score": lambda s: s.case["scores"].update(tone=1),
    "blank line": lambda s: s.edit_line(lambda line: f"\n{line}\n"),
    "sorted keys": lambda s: s.edit_line(
        lambda t: json.dumps(json.loads(t), sort_keys=True) + "\n"
    ),
    "saved on Windows": saved_on_windows,
    "note on an entry": lambda s: s.entry.update(note="From support."),
    "entry removed": lambda s: s.golden.remove(s.entry),
    "imported first": lambda s: s.imported(s.random.choice(["run", "run.jsonl", None])),
    "imported twice": lambda s: (s.imported("run"), s.imported("run")),
    "mended after import": lambda s: (s.say("No."), s.imported("run.jsonl"), s.say("In {}.")),
    "relaxed after import": lambda s: (
        stricter(s),
        s.imported("run"),
        s.entry["expect"]["must_include"].pop(),
    ),
}


@pytest.fixture
def shops(cli, write, project, monkeypatch):
    """The same change in several projects, each in a folder of its own."""

    def each(name):
        for seed in SEEDS:
            (project / str(seed)).mkdir()
            monkeypatch.chdir(project / str(seed))
            yield Shop(f"{name} {seed}", cli, write)

    return each


@pytest.mark.parametrize("name", SPOILS)
def test_one_spoilt_thing_never_passes(shops, name):
    for shop in shops(name):
        SPOILS[name](shop)
        ran = shop.gate()
        assert ran.code == (2 if name == "broken golden line" else 1), ran


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_change_never_fails(shops, name):
    for shop in shops(name):
        HARMLESS[name](shop)
        ran = shop.gate()
        assert ran.code == 0, ran
