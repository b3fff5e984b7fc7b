"""What this machine's Hugging Face cache holds of a pinned repo."""

from contextlib import suppress

from huggingface_hub import constants, errors, scan_cache_dir, try_to_load_from_cache

from paddock.store.artifacts import Pinned


def is_cached(source: Pinned, file: str) -> bool:
    with suppress(errors.HFValidationError):  # A folder, or a prefix.
        return isinstance(try_to_load_from_cache(source.name, file, revision=source.version), str)
    return False


def evict(source: Pinned) -> None:
    """Delete that commit's files, but for those that another commit shares."""
    with suppress(errors.CacheNotFound):
        cache = scan_cache_dir(constants.HF_HUB_CACHE)
        held = {
            each.commit_hash for repo in cache.repos if repo.repo_id == source.name for each in repo.revisions
        }
        if source.version in held:
            cache.delete_revisions(source.version).execute()
