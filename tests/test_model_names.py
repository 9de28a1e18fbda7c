import re
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_no_doc_or_help_names_a_model_that_the_sdk_lists_as_retiring():
    source = Path(find_spec("openai").origin).with_name("types") / "shared" / "chat_model.py"
    notes = source.read_text().partition("Deprecated values:")[2] if source.exists() else ""
    if not (retiring := set(re.findall(r'"([\w.-]+)"', notes))):
        pytest.skip("this SDK lists no retiring models")
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("evaltui/cli/*.py")]
    for page in [*pages, *ROOT.glob("evaltui/tui/**/*.py"), *ROOT.glob("evaltui/llm/*.py")]:
        assert not retiring & set(re.findall(r"\w[\w.-]*\w", page.read_text("utf-8"))), page.name
