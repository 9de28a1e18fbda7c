"""Answer the golden set with a model or a program, and import the answers as a run."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import filelock
from msgspec.structs import replace

from evaltui import golden, records
from evaltui.checks.rules import build_rules
from evaltui.checks.setup_faults import impossible_target
from evaltui.checks.subject import Subject
from evaltui.errors import EvaltuiError
from evaltui.files import replace_file
from evaltui.golden import unfinished
from evaltui.golden.run.targets import Target
from evaltui.ingest import importing
from evaltui.ingest.request import ImportOptions
from evaltui.judge.asking import Asker, JudgeSettings
from evaltui.judge.briefing import Skipped
from evaltui.judge.judge_cases import ScoreWriter, golden_note, judgement_of, question_for
from evaltui.judge.rubrics import Grader, Judgement
from evaltui.judge.team_rubric import grader
from evaltui.llm import concurrency
from evaltui.llm.calls import fingerprint
from evaltui.llm.cost import Spent
from evaltui.model import Case
from evaltui.progress import OnProgress, Progress, silent
from evaltui.redact.door import Door
from evaltui.store import judging
from evaltui.stored import Run
from evaltui.workspace import Workspace


@dataclass(frozen=True)
class RunOptions:
    file: Path | None = None  # another golden file than the project's
    name: str | None = None
    out: Path | None = None
    repeat: int = 1
    concurrency: int = 8
    fresh: bool = False  # do not resume
    rubrics: Sequence[str] = ()
    judge: JudgeSettings | None = None


@dataclass
class _Item:
    case: Case
    key: str
    judgements: dict[str, Judgement] = field(default_factory=dict)


class GoldenRunner:
    """Whatever can be refused is refused here, before anything is paid for."""

    def __init__(self, ws: Workspace, target: Target, options: RunOptions) -> None:
        self.ws, self.target, self.options = ws, target, options
        path = options.file or ws.golden_path
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".txt"):
            raise EvaltuiError(f"{path.name} is no golden file. Try: evaltui golden import {path}")
        cases = golden.load(path)
        if not cases.entries:
            raise EvaltuiError(
                f"{path.name} has no cases. Promote one with g, or use `evaltui golden import`."
            )
        if options.out:
            _check_writable(options.out, [path, ws.golden_path, ws.db_path])
        self.name = options.name or (options.out or path).stem
        self.cases = cases.to_answer(ws.config)
        repeats = range(1, options.repeat + 1) if options.repeat > 1 else [0]
        self._items = [
            _Item(replace(case, repeat=n), fingerprint(case, n))
            for case in self.cases
            for n in repeats
        ]
        for case in self.cases:
            target.preview(case)
        self.info = replace(
            target.info(Door.of(ws.config).out),
            golden_version=cases.version,
            planned_cases=len(self._items),
            started=_now(),
        )
        self._rules = build_rules(ws.config, self.info, [], [])
        self._asker = Asker(ws, options.judge) if options.judge else None
        self._graders: list[Grader] = [
            grader(name, ws.config, options.judge.judge)
            for name in dict.fromkeys(options.rubrics)
            if options.judge
        ]
        self._job = fingerprint(self.name, target.identity(), options.repeat)

    @property
    def total(self) -> int:
        return len(self._items)

    @property
    def judge_spent(self) -> Spent | None:
        return self._asker.meter.spent if self._asker else None

    def impossible(self) -> list[tuple[Case, str]]:
        """The cases that the token limit would not let pass, and why."""
        subjects = (Subject(case, self._rules) for case in self.cases)
        return [(s.case, finding.message) for s in subjects for finding in impossible_target(s)]

    def saved(self) -> dict[str, Case]:
        """What an interrupted start of this same run was answered."""
        if self.options.fresh or not self.ws.db_path.exists():
            return {}
        found = judging.answers(self.ws.db, self._job)
        return {i.key: records.decode(found[i.key]) for i in self._items if i.key in found}

    def run(self, report: OnProgress = silent) -> Run:
        db = self.ws.db
        with self._alone():
            unfinished.begin(self.ws, self.name, self.options.out)
            if self.options.fresh:
                judging.forget_answers(db, self._job)
            saved = self.saved()
            with db.bulk():
                concurrency.complete(self._answer_all(saved, report))
            if self.options.out:
                self._write(self.options.out)
            items: list[records.Item] = [self.info, *(item.case for item in self._items)]
            # With every answer saved, it may be the import that was interrupted.
            options = ImportOptions(fresh=len(saved) < self.total)
            run_id = importing.import_items(self.ws, self.name, items, options, report).runs[0].id
            self._add_scores(self.ws.run(run_id))
            judging.forget_answers(db, self._job)
            unfinished.end(self.ws, self.name, self.options.out)
        return self.ws.run(run_id)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Two equal runs at once would take each other's answers for their own."""
        path = self.ws.db_path.with_name(f"{self.ws.db_path.name}.{self._job[:8]}.lock")
        try:
            with filelock.FileLock(path, blocking=False):
                yield
                with suppress(OSError):
                    path.unlink()
        except filelock.Timeout:
            raise EvaltuiError(
                "The same run is under way elsewhere. Wait for it, or give this one a --name."
            ) from None

    async def _answer_all(self, saved: dict[str, Case], report: OnProgress) -> None:
        done = 0

        async def work(item: _Item) -> None:
            nonlocal done
            item.case = saved.get(item.key) or await self._answer(item)
            await self._judge(item)
            done += 1
            report(Progress("Running", self.name, done, self.total))

        report(Progress("Running", self.name, 0, self.total))
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.target.close)
            if self._asker:
                stack.push_async_callback(self._asker.close)
            await concurrency.each(self._items, work, self.options.concurrency)

    async def _answer(self, item: _Item) -> Case:
        case = await self.target.answer(item.case)
        meta = case.meta | {"golden_version": self.info.golden_version}
        case = replace(case, timestamp=_now(), meta=meta)
        if not case.error:  # A failed call gets another try if the run is resumed.
            judging.save_answer(self.ws.db, self._job, item.key, records.encode(case))
        return case

    async def _judge(self, item: _Item) -> None:
        for rubric in self._graders:
            assert self._asker
            try:
                question = question_for(rubric, item.case, golden_note(item.case))
            except Skipped:
                continue
            if answer := await self._asker.ask(question):
                item.judgements[rubric.name] = judgement_of(rubric, answer)

    def _add_scores(self, run: Run) -> None:
        for rubric in self._graders:
            writer = ScoreWriter(self.ws, rubric)
            for row, item in zip(run.rows, self._items, strict=True):
                if judgement := item.judgements.get(rubric.name):
                    writer.add(row, judgement, {})
            writer.save()

    def _write(self, out: Path) -> None:
        """In one step, so that a gate never reads half a run."""
        lines = []
        for item in self._items:
            scores = {k: v for j in item.judgements.values() for k, v in j.scores.items()}
            lines.append(records.encode(replace(item.case, scores=item.case.scores | scores)))
        try:
            replace_file(out, b"\n".join(lines) + b"\n")
        except OSError as error:
            raise EvaltuiError(
                f"Cannot write {out}: {error.strerror}. The answers are kept: mend that and run "
                "the same command again."
            ) from None


def _check_writable(out: Path, precious: Sequence[Path]) -> None:
    target = out.resolve()
    if any(target == path.resolve() for path in precious):
        raise EvaltuiError(f"--out would overwrite {out.name}. Name another file.")
    if str(out) == "-" or (target.exists() and not target.is_file()):
        raise EvaltuiError(f"--out takes the name of a file, which {out} is not.")
    if not os.access(target.parent, os.W_OK) or not target.parent.is_dir():
        raise EvaltuiError(f"Cannot write {out}: its folder is missing or read-only.")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
