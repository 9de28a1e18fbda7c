"""A reply in the place of an output keeps the digest that release 0.1.0 gave it."""

from evaltui import records

SAID = {"role": "assistant", "content": "Hi"}


def digest(output):
    return records.digest(records.from_record({"input": "q", "output": output}))


def test_a_reply_is_its_text():
    assert digest({"choices": [{"message": SAID}]}) == digest("Hi") == "1:a4da7528220ef5493ca16ae6"


def test_an_object_that_only_resembles_one_stays_whole():
    assert digest(SAID | {"usage": "12"}) == "1:9cfb1a179b723349384b0e28"
