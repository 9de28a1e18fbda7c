"""One case as Markdown, to paste into a bug report."""

import re

from evaltui.checks.registry import check_of
from evaltui.checks.scales import describe
from evaltui.model import Assessment
from evaltui.redact.door import Door
from evaltui.store import reviews
from evaltui.stored import StoredCase
from evaltui.text import shown
from evaltui.text.safe import visible
from evaltui.workspace import Workspace


def bug_report(ws: Workspace, stored: StoredCase) -> str:
    """Made to be shared, so personal details are removed. All text is fenced, and stays text."""
    run, said = ws.run(stored.run_id), reviews.on_case(ws.db, stored)
    found = stored.assessment or Assessment()
    findings = [finding for finding in found.findings if not finding.dismissed]
    about = [run.name, [f.message for f in findings], [note.text or "" for note in said.notes]]
    # As one document, so that a name which only the metadata gives away goes from the text too.
    door = Door.of(ws.config)
    door.learn(stored.case, notes=about[-1])
    case, about, replaced = door.case(stored.case, about)
    name, messages, notes = about
    if replaced:  # a message may quote half of a phone number, which is not found as one
        messages = [check_of(finding).words for finding in findings]
    facts = [f"case {case.id} of {name}: {said.verdict or found.verdict}"]
    facts += [f"model {case.model}"] if case.model else []
    facts += [describe(key, score, run.scales) for key, score in case.scores.items()]
    parts = {
        "Case": "\n".join(facts),
        "Input": shown.input_text(case),
        "Context": "\n\n".join(passage.text for passage in case.context),
        "Steps": "\n\n".join(map(shown.message_text, case.steps)),
        "Output": shown.output_text(case),
        "Afterwards": "\n\n".join(map(shown.message_text, case.afterwards)),
        "Error": case.error or "",
        "Reference": shown.reference_text(case),
        "Expected calls": "\n\n".join(map(shown.call_text, case.reference_calls or ())),
        "Findings": "\n".join(messages),
        "Notes": "\n".join(notes),
    }
    parts = door.out(parts)
    page = "\n\n".join(f"**{title}**\n\n{_fenced(text)}" for title, text in parts.items() if text)
    return visible(page) + "\n"


def _fenced(text: str) -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}text\n{text}\n{fence}"
