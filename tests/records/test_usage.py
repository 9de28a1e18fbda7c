import pytest

from evaltui.records.replies import tokens


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 420, "completion_tokens": 5, "total_tokens": 515},
        {"input_tokens": 20, "input_tokens_cache_read": 400, "output_tokens": 95},
        {"input": 20, "input_cached_tokens": 400, "output": 5, "output_reasoning_tokens": 90},
        {"input": 420, "input_cached_tokens": 400, "output": 95, "total": 515},
    ],
)
def test_cached_tokens_and_thinking_count_once(usage):
    assert tokens(usage) == (420, 95)
