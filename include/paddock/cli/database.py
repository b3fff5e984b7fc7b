"""`db upgrade`."""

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
