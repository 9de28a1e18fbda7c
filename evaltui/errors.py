"""The failures that are meant for users. Each message names the cause and, if any, the remedy."""


class EvaltuiError(Exception):
    """Shown as one short message, without a traceback. Commands exit 2."""


class BadRecord(EvaltuiError):
    """One record is unusable; the rest of its file still loads."""


class AmbiguousColumns(EvaltuiError):
    """A file's columns can be read in more than one way, so a person has to choose."""


def sentence(cause: str) -> str:
    """A cause that was worded to follow a colon, made to stand alone."""
    return f"{cause[0].upper()}{cause[1:].rstrip('.')}."
