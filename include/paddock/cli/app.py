"""The list of commands."""

import os
from collections.abc import Callable

import typer

from paddock.cli import (
    battles,
    chat,
    chores,
    classify,
    database,
    doctor,
    installation,
    keys,
    leaderboard,
    lifecycle,
    promotion,
    rate,
    records,
    servers,
    submit,
    tools,
)
from paddock.cli.output import reporting_errors
from paddock.system.collector import collect_rarely
from paddock.system.hub_environment import QUIET_HUB

app = typer.Typer(
    help="From a Hugging Face repo to a served chat endpoint.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "The installation": [
        installation.up,
        installation.down,
        doctor.doctor,
        chores.reconcile,
        servers.gateway,
        servers.supervise,
    ],
    "Submissions": [
        submit.submit,
        submit.resubmit,
        records.show,
        records.list_,
        records.logs,
        chat.chat,
        lifecycle.deactivate,
        lifecycle.redeploy,
        lifecycle.teardown,
    ],
    "The arena": [leaderboard.leaderboard, promotion.promote, promotion.pin, promotion.unpin, chores.retire],
    "Without Airflow": [tools.check, tools.prompt, tools.quantize, classify.classify, rate.rate],
}
for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        app.command(_command.__name__.rstrip("_"), rich_help_panel=_panel)(reporting_errors(_command))

_db = typer.Typer(help="The registry's database.", no_args_is_help=True)
_db.command()(reporting_errors(database.upgrade))
_db.command()(reporting_errors(database.adopt_store))
app.add_typer(_db, name="db", rich_help_panel="The installation")

_battles = typer.Typer(help="Vote on battles, or move them in and out.", no_args_is_help=True)
_BATTLE_COMMANDS: list[Callable[..., None]] = [battles.ask, battles.vote, battles.export, battles.import_]
for _command in _BATTLE_COMMANDS:
    _battles.command(_command.__name__.rstrip("_"))(reporting_errors(_command))
app.add_typer(_battles, name="battles", rich_help_panel="The arena")

_keys = typer.Typer(help="Keys with which apps chat and vote.", no_args_is_help=True)
_KEY_COMMANDS: list[Callable[..., None]] = [keys.create, keys.list_, keys.revoke]
for _command in _KEY_COMMANDS:
    _keys.command(_command.__name__.rstrip("_"))(reporting_errors(_command))
app.add_typer(_keys, name="keys", rich_help_panel="The installation")


def main() -> None:
    collect_rarely()
    for name, value in QUIET_HUB.items():
        os.environ.setdefault(name, value)
    app()
