"""`db upgrade` and `db adopt-store`."""

from paddock.cli.output import AsJson, emit


def upgrade(as_json: AsJson = False) -> None:
    """Create the registry's tables, or bring them to this release's schema. No service is touched."""
    from paddock.registry.database import SCHEMAS, Registry
    from paddock.settings import Settings

    settings = Settings.load()
    settings.prepare()
    registry = Registry(settings.registry_url)
    before, after = registry.schema(), SCHEMAS[-1]
    registry.upgrade()
    change = "already" if before == after else f"now; it was {f'at {before}' if before else 'empty'}"
    emit(as_json, {"from": before, "to": after}, f"The registry is at schema {after} {change}.")


def adopt_store(as_json: AsJson = False) -> None:
    """Take the store that the settings name as the registry's own, after the old one was lost."""
    from paddock.cli.reach import connections_of
    from paddock.registry.database import open_registry
    from paddock.registry.own_store import adopt
    from paddock.settings import Settings
    from paddock.store import open_store

    settings = Settings.load()
    adopt(open_registry(settings), open_store(settings.store_uri, connections_of(settings).s3))
    emit(as_json, {"store": settings.store_uri}, f"The registry's store is now {settings.store_uri}.")
