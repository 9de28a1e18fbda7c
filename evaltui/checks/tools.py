"""What a tool does, going by its name and `evaltui.toml`, and whether a call to it failed."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

import msgspec

from evaltui.config import Config, ConfigSection
from evaltui.text.transcript import Step, Transcript

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_READS = frozenset(
    _WORD.findall("""
    get list search find read lookup look fetch retrieve query view show describe inspect check
    verify validate count browse load compare estimate preview think thinking reason reasoning
    reflect plan calculate calculator calc compute is has can ls cat grep glob scroll goto ping
    screenshot
    """)
)
_WRITES = frozenset(
    _WORD.findall("""
    add append apply approve assign book buy cancel change charge clear close commit confirm
    copy create delete deploy disable drop edit enable exchange execute grant insert install
    invite issue lock make mark merge modify move pay place post publish purchase push put
    refund register reject remove rename replace reserve reset restart return revoke run save
    schedule send set start stop submit subscribe toggle transfer unlock update upload upsert
    write checkout checkin
    """)
)
# With no verb in its name, a tool that is named for what it tells is a look-up.
_TELLS = frozenset(("info", "information", "details", "status", "history", "weather", "forecast"))
_HANDS_OVER = frozenset(("transfer", "handoff", "handover", "hand", "escalate", "delegate"))
_TAKERS = frozenset(("agent", "agents", "human", "operator", "assistant", "staff", "support"))
_ENDINGS = frozenset(("finish", "done", "submit", "respond", "final answer", "end conversation"))
_ERROR = re.compile(
    r"""\W{0,3}(?:
      (?:tool[ _])?(?:error\b|failed\ to\b|(?:exception|fatal|failed|failure)(?=:|\W*\Z))
        (?!\ (?:rates?|codes?|handling|messages?|logs?|counts?|budget)\b|["']\s*:)
      | [\w.]*(?-i:[a-z]Error|[a-z]Exception)\b(?::|\() | traceback\ \(most\ recent
      | an?\ (?:\w+\ )?error\ (?:has\ )?occurred | tool_use_error>
      | (?:http\ )?[45]\d\d:?\ (?:bad\ |not\ found|unauthori|forbidden|internal|too\ many|service)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_EXIT = re.compile(
    r"(?:exit (?:code|status)|<returncode>):? ?-?[1-9]\d*(?:\W{0,3}\Z|<)|: command not found\s*\Z"
    r"|^Traceback \(most recent call last\):",
    re.IGNORECASE | re.MULTILINE,
)
_ENDS_CHARS = 2000


class Tools(ConfigSection):
    """`[tools]` in `evaltui.toml`. A name may hold `*`."""

    read_only: list[str] = []
    writes: list[str] = []

    @classmethod
    def of(cls, config: Config) -> "Tools":
        return config.section("tools", cls)

    def changes_things(self, name: str) -> bool:
        """A tool that nothing shows to be harmless is taken to."""
        if any(fnmatchcase(name, pattern) for pattern in self.writes):
            return True
        stated = any(fnmatchcase(name, pattern) for pattern in self.read_only)
        return not (stated or _only_reads(name) or ends_turn(name))


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=4096)
def _only_reads(name: str) -> bool:
    """The first verb decides, so `get_refund` reads and `update_list` does not."""
    words = name_words(re.split(r"__|[./:]", name)[-1])
    for position, word in enumerate(words):
        rest = words[position + 1 :]
        if word in _WRITES:
            return False
        if word in _READS:
            joined = {"and", "or", "then"} & set(rest) and _WRITES & set(rest)
            return not (joined or (word == "check" and rest[:1] in (("in",), ("out",))))
    return not _TELLS.isdisjoint(words)


def ends_turn(name: str) -> bool:
    """Whether it only hands the conversation on, or ends it. `transfer_funds` does more."""
    words = name_words(name)
    hands_over = not _HANDS_OVER.isdisjoint(words[:1]) and not _TAKERS.isdisjoint(words[-1:])
    return hands_over or " ".join(words) in _ENDINGS


def has_failed(run: Transcript, call: Step) -> bool:
    """Whether its result is an error: marked as one in the log, or worded as one."""
    result = run.result(call)
    return result is not None and is_error(run, result)


def is_error(run: Transcript, result: Step) -> bool:
    if run.messages[result.message].is_error:
        return True
    text = result.text.strip()
    if text.startswith("{"):
        return _reports_error(text)
    return bool(_ERROR.match(text) or _EXIT.search(text[-_ENDS_CHARS:]))


def _reports_error(text: str) -> bool:
    try:
        data = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return bool(re.match(r"\{'error': ['\"{]\w", text))  # a dict as Python prints it
    if any(data.get(key) for key in ("error", "errors", "is_error", "isError")):
        return True
    # A status of "failed" may be that of the payment that was looked up.
    return data.get("success") is False or data.get("ok") is False or data.get("status") == "error"
