from paddock.system import logs


def test_a_full_log_is_set_aside_and_its_writer_carries_on(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 10)
    log = tmp_path / "scheduler.log"
    with log.open("ab", buffering=0) as writer:
        for number in range(7):
            writer.write(b"line %d\n" % number)
            logs.rotate(log)
    kept = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert kept == {"scheduler.log.1": "line 4\nline 5\n", "scheduler.log": "line 6\n"}
