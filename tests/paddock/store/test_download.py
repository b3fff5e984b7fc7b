import pytest

from paddock.store import open_store
from paddock.store.download import main


def test_it_copies_a_prefix_with_its_folders_and_none_of_its_neighbours(s3, tmp_path):
    store = open_store(f"s3://{s3}")
    store.prepare()
    for *place, name in (("x_v1", "config.json"), ("x_v1", "reader", "vocab.txt"), ("x_v10", "other.json")):
        store.at(*place).write(name, name.encode())
    main([f"s3://{s3}/x_v1/", str(tmp_path)])
    copied = {str(file.relative_to(tmp_path)): file.read_text() for file in tmp_path.rglob("*.*")}
    assert copied == {"config.json": "config.json", "reader/vocab.txt": "vocab.txt"}
    with pytest.raises(SystemExit, match=f"There are no files at s3://{s3}/x_v2"):
        main([f"s3://{s3}/x_v2/", str(tmp_path)])
