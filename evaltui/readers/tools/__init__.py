"""The result files of other tools. A format's module is imported only once a file matches it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from evaltui.errors import EvaltuiError
from evaltui.model import Case, RunInfo
from evaltui.readers.options import ReadOptions
from evaltui.readers.source import ODD_RECORD, Source
from evaltui.readers.tools import detect

_TRACES = (detect.otlp, detect.langfuse, detect.langsmith)


class Format(NamedTuple):
    name: str
    matches: Callable[[Source], bool]  # named after the module that reads the format
    is_plain: bool = False  # its records can also be read by their columns, which `--map` asks for

    def read(self, source: Source, options: ReadOptions) -> Iterator[RunInfo | Case]:
        reader = import_module(f"{__name__}.{self.matches.__name__}")
        from evaltui.readers.tools.runs import Runs

        runs = Runs(options, traced=self.matches in _TRACES)
        try:
            yield from runs.stream(reader.read(source, runs))
        except ODD_RECORD as error:  # in what describes the whole file; an odd case is only skipped
            raise EvaltuiError(
                f"{source.path.name} looks like a file of {self.name}, "
                f"but has unexpected content: {error}."
            ) from None


FORMATS = (
    Format("promptfoo", detect.promptfoo),
    Format("promptfoo CSV", detect.promptfoo_csv),
    Format("Inspect", detect.inspect),
    Format("DeepEval", detect.deepeval),
    Format("lm-evaluation-harness", detect.lm_eval),
    Format("pydantic-evals", detect.pydantic_evals),
    Format("OpenTelemetry", detect.otlp),
    Format("llm", detect.llm_logs),
    Format("OpenAI Batch", detect.openai_batch),
    Format("OpenAI Evals", detect.openai_evals),
    Format("Langfuse", detect.langfuse),
    Format("LangSmith", detect.langsmith),
    Format("Ragas", detect.ragas),
    Format("tau-bench", detect.tau_bench, is_plain=True),
    Format("ADK", detect.adk),
    Format("coding agent", detect.coding_agents),
    Format("chat fine-tuning", detect.fine_tuning),
)


def recognise(source: Source) -> Format | None:
    if detect.garak(source):
        raise EvaltuiError(
            f"{source.path.name} is a garak report, which is not read: it lists each attempt "
            "several times, and a detector's 1 is a fail. Write its attempts of status 2 in the "
            "case format."
        )
    for tool in FORMATS:
        with suppress(*ODD_RECORD):
            if tool.matches(source):
                return tool
    return None
