from evaltui.checks.source_cache import cached_by_source, make_room


def test_a_source_is_read_again_only_after_a_whole_group_without_it():
    read = []
    recall = cached_by_source(read.append)
    for group in (["a", "b", "a"], ["a"], ["a", "b"]):
        make_room()
        for text in group:
            recall(text)
    assert read == ["a", "b", "b"]
