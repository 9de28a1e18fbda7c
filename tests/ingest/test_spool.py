import os
import threading

import pytest

from evaltui.ingest.spool import spooled


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_two_pipes_of_one_name_are_both_kept(tmp_path):
    pipes = [tmp_path / folder / "results" for folder in "ab"]
    for pipe in pipes:
        pipe.parent.mkdir()
        os.mkfifo(pipe)
        threading.Thread(target=pipe.write_text, args=[pipe.parent.name], daemon=True).start()
    with spooled([str(pipe) for pipe in pipes]) as paths:
        assert [path.read_text() for path in paths] == ["a", "b"]
