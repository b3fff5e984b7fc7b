from paddock.system.kubernetes.log_cursor import LogCursor


def log(*lines):
    return "".join(f"2026-01-01T13:00:{second:012.9f}+01:00 {text}\n" for second, text in lines)


def test_lines_that_share_a_stamp_or_a_second_are_each_copied_once():
    new, cursor = LogCursor().advance(log((1.1, "a"), (1.5, "b")), ended=False)
    assert (new, cursor.query["sinceTime"]) == (["a", "b"], "2026-01-01T12:00:01Z")
    more = log((1.1, "a"), (1.5, "b"), (1.5, "b"), (1.4, "from stderr"), (2, ""))
    new, cursor = cursor.advance(more, ended=False)
    assert new == ["b", "from stderr", ""]
    assert cursor.advance(log((2, "")), ended=False) == ([], cursor)


def test_a_rotated_log_is_copied_from_its_first_line():
    _, cursor = LogCursor().advance(log((1, "a"), (2, "b"), (3, "c")), ended=False)
    assert cursor.advance(log((3.5, "d"), (4, "e")), ended=False)[0] == ["d", "e"]


def test_an_unfinished_line_waits_for_the_containers_end():
    text = log((1, "a"), (2, "half")).rstrip()
    new, cursor = LogCursor().advance(text, ended=False)
    assert (new, cursor.advance(text, ended=True)[0]) == (["a"], ["half"])


def test_a_count_that_the_last_release_kept_is_carried_on_from():
    cursor = LogCursor.model_validate_json('{"copied_lines": 2, "eviction": null}')
    assert cursor.advance(log((1, "a"), (2, "b"), (3, "c")), ended=False)[0] == ["c"]
