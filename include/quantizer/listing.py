"""Which of the files in a folder, under a prefix or in a repo can belong to its model."""

TEMPLATE_FOLDER = "additional_chat_templates/"


def is_of_model(file: str) -> bool:
    """Take the top level and the named chat templates. Other subfolders hold exports and checkpoints."""
    name = file.removeprefix(TEMPLATE_FOLDER)
    return "/" not in name and (name == file or name.endswith(".jinja"))
