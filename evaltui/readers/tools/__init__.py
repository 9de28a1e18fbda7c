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


class Format(NamedTuple):
    name: str
    module: str
    matches: Callable[[Source], bool]

    def read(self, source: Source, options: ReadOptions) -> Iterator[RunInfo | Case]:
        reader = import_module(f"{__name__}.{self.module}")
        try:
            yield from reader.read(source, options)
        except ODD_RECORD as error:  # in what describes the whole file; an odd case is only skipped
            raise EvaltuiError(
                f"{source.path.name} looks like a file of {self.name}, "
                f"but has unexpected content: {error}."
            ) from None


FORMATS = (
    Format("promptfoo", "promptfoo", detect.promptfoo),
    Format("promptfoo CSV", "promptfoo_csv", detect.promptfoo_csv),
    Format("Inspect", "inspect", detect.inspect),
    Format("DeepEval", "deepeval", detect.deepeval),
    Format("lm-evaluation-harness", "lm_eval", detect.lm_eval),
    Format("pydantic-evals", "pydantic_evals", detect.pydantic_evals),
    Format("OpenInference", "otlp", detect.openinference),
    Format("OpenTelemetry", "otlp", detect.otlp),
    Format("llm", "llm_logs", detect.llm_logs),
    Format("OpenAI Batch", "openai_batch", detect.openai_batch),
    Format("OpenAI Evals", "openai_evals", detect.openai_evals),
    Format("Langfuse", "langfuse", detect.langfuse),
    Format("LangSmith", "langsmith", detect.langsmith),
    Format("Ragas", "ragas", detect.ragas),
    Format("chat fine-tuning", "fine_tuning", detect.fine_tuning),
)


def recognise(source: Source) -> Format | None:
    for tool in FORMATS:
        with suppress(*ODD_RECORD):
            if tool.matches(source):
                return tool
    return None
