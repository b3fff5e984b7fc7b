from paddock.contracts.artifacts import FileEntry


def add_file(store, name, file, *, move=False):
    entry = FileEntry.of_file(file)
    store.put(name, file, move=move, sha256=entry.sha256)
    return entry
