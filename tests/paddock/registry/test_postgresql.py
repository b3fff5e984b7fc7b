"""What PostgreSQL refuses and SQLite takes, and the registry behind a real PgBouncer."""

import math
import os
import shutil
import subprocess

import pytest
from sqlalchemy import make_url

from paddock.contracts.status import Pool
from paddock.registry import battles
from paddock.registry.database import Registry
from paddock.registry.exchange import export_rows, import_rows
from paddock.registry.records import read_record
from paddock.services.local import is_port_free
from tests.paddock.web.site import eventually
from tests.servers.running import free_ports

only_postgresql = pytest.mark.parametrize("database", ["postgresql"], indirect=True)


@pytest.fixture
def pooled(database, tmp_path):
    """The database's URL behind PgBouncer in transaction mode, as Airflow's Helm chart runs it."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("needs PgBouncer")
    url, port = make_url(database), free_ports(1)
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={url.host} port={url.port} user={url.username} password={url.password}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 1\n"
    )
    unprivileged = [] if os.geteuid() else ["unshare", "--map-user=65534", "--map-group=65534"]
    with subprocess.Popen([*unprivileged, program, "-q", tmp_path / "pgbouncer.ini"]) as process:
        try:
            eventually(lambda: not is_port_free(port))
            yield url.set(port=port).render_as_string(hide_password=False)
        finally:
            process.kill()


@only_postgresql
def test_processes_that_share_one_pooled_connection_migrate_write_and_read(pooled):
    one, other = Registry(pooled), Registry(pooled)
    one.upgrade()
    for number, registry in enumerate([one, other] * 10, 1):  # The driver would prepare a query's sixth run.
        with registry.transaction() as session:
            battles.decide(battles.add(session, "single", Pool.PEOPLE, ("a", "b"), {}), "left", "me")
        with registry.reading() as session:
            assert battles.count(session, "single", Pool.PEOPLE) == number
            session.commit()


def test_a_chat_with_a_nan_or_a_nul_is_imported_once(registry):
    chat = {"memory": math.nan, "prompt": "a\0b", "chat_history": [{"time": math.inf}]}
    rows = [{"left": "a", "right": "b", "winner": "left", "battle_id": 1, "conversation": chat}]
    assert [import_rows(registry, rows, None, Pool.PEOPLE).added for _ in range(2)] == [1, 0]
    (row,) = export_rows(registry, None, None)
    assert row["conversation"] == {"memory": None, "prompt": "a\0b", "chat_history": [{"time": None}]}


def test_any_document_is_stored_with_null_for_a_nan(either_site):
    model = either_site.add(retirement={"figures": {"rating": math.nan}})
    assert read_record(either_site.registry, model).retirement == {"figures": {"rating": None}}
