"""OpenAI's Batch API: result and error files, joined to their requests on `custom_id`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from rapidfuzz.fuzz import ratio

from evaltui.errors import EvaltuiError
from evaltui.model import Case, RunInfo
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import detect, shapes
from evaltui.readers.tools.disk_groups import DiskGroups
from evaltui.readers.tools.runs import Claims, Found, Runs, each
from evaltui.records.replies import replies_of
from evaltui.records.values import first_of, text_or_none, to_text


def claim(files: Sequence[Path]) -> Claims:
    """All of a folder's result files are one run. Requests are read along with their results."""
    claims: Claims = {}
    for folder in {path.parent for path in files if _part(path) == "results"}:
        parts = _parts(folder)
        given = [path for path in parts["results"] if path in files]
        claims |= dict.fromkeys(path for path in parts["requests"] if path in files)
        if given == parts["results"]:
            claims |= dict.fromkeys(given, (folder.resolve().name, folder))
    return claims


def _part(path: Path) -> str | None:
    if not path.is_file() or not {".jsonl", ".json", ".ndjson"} & set(path.suffixes):
        return None
    try:
        return detect.batch_part(Source(path))
    except (EvaltuiError, OSError):
        return None  # said when that file itself is read


def _parts(folder: Path) -> dict[str | None, list[Path]]:
    parts = defaultdict(list)
    for path in sorted(folder.iterdir()):
        parts[_part(path)].append(path)
    return parts


def read(source: Source, runs: Runs) -> Iterator[Found]:
    if detect.batch_part(source) == "requests":
        if runs.options.need_output:
            raise EvaltuiError(
                f"{source.path.name} holds a batch's requests, and no answers. "
                "Put the output file beside it, and open that or their folder."
            )
        info = RunInfo()
        return each(source, source.records(), lambda row: (info, _question(row)))
    is_folder = source.kind == "folder"
    parts = _parts(source.path if is_folder else source.path.parent)
    results = [source.sibling(path) for path in parts["results"]] if is_folder else [source]
    return _found(results, [source.sibling(path) for path in parts["requests"]], runs)


def _question(row: Record) -> Case:
    case = Case(id=to_text(row["custom_id"]))
    return shapes.fill_exchange(case, shapes.request_turns(row["body"]) or [], None)


def _found(results: list[Source], requests: list[Source], runs: Runs) -> Iterator[Found]:
    with closing(DiskGroups()) as on_disk:
        sizes: Counter[tuple[str, str]] = Counter()
        reused = False  # ids such as `request-1` in several batches of one folder
        for part in requests:
            for row in part.records():
                with part.guard:
                    key = to_text(row["custom_id"])
                    reused |= key in on_disk
                    on_disk.add(key, (part.path.stem, row["body"]))
                    sizes[part.path.stem, to_text(row["body"].get("model") or "")] += 1
        for part in results:
            for row in part.records():
                with part.guard:
                    name, request = _request(on_disk, row, part.path.stem)
                    model = to_text(request.get("model") or "")
                    config = model, name if reused else ""
                    if config not in runs.infos:
                        runs.add(config, _info(name, request), *config)
                    info = runs.infos[config]
                    if size := sizes.pop((name, model), 0):  # each request file counts once
                        info.planned_cases = (info.planned_cases or 0) + size
                    for case in _cases(row, request):
                        yield info, case


def _info(name: str, request: Record) -> RunInfo:
    lack = "no prompts: no request file beside it has them"
    return RunInfo(
        mapping=f"prompts from {name}" if name else lack,
        model=text_or_none(request.get("model")),
        max_tokens=shapes.token_limit(request),
        settings=shapes.settings(request),
    )


def _request(on_disk: DiskGroups, row: Record, results: str) -> tuple[str, Record]:
    """Of several requests with this id, the one for the same model in the likeliest-named file."""
    answered = str(first_of(first_of(row.get("response"), "body"), "model"))

    def fit(entry: tuple[str, Record]) -> tuple[int, float]:
        asked = str(entry[1].get("model"))
        return len(asked) * answered.startswith(asked), ratio(entry[0], results)

    entries: list[tuple[str, Record]] = on_disk.get(to_text(row["custom_id"]))
    return entries[0] if len(entries) == 1 else max(entries, key=fit, default=("", {}))


def _cases(row: Record, request: Record) -> Iterator[Case]:
    response = row.get("response") or {}
    body, status = response.get("body") or {}, response.get("status_code", 200)
    error = shapes.error_text(row.get("error") or body.get("error"))
    if status != 200:
        error = f"{status} {error or 'error'}"
    replies = [] if error else replies_of(body)
    if not replies and not error:
        raise ValueError("neither a chat completion nor a response")
    asked = shapes.request_turns(request) or []
    for n, reply in enumerate(replies or [None], 1):
        case = Case(
            id=to_text(row["custom_id"]),
            repeat=n if len(replies) > 1 else 0,
            error=error,
            timestamp=shapes.moment(first_of(body, "created", "created_at")),
            max_tokens=shapes.token_limit(request),
            meta=dict(request.get("metadata") or {}),
        )
        shapes.fill_exchange(case, asked, reply)
        if n > 1:  # the usage is for all of a request's answers together
            case.input_tokens = case.output_tokens = None
        yield case
