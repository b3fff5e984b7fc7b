"""The wheel and its extras. tests/end_to_end runs on the wheel's `local` extra."""

import subprocess
import zipfile

import pytest

from docs.list_settings import page
from tests.command import Command
from tests.stand_ins.http import serving
from tests.wheel import ROOT, install

PLACES = {
    "include/paddock": "paddock",
    "include/quantizer": "quantizer",
    "include/templates": "paddock/templates",
    "plugins/paddock_airflow": "paddock_airflow",
    "dags": "paddock_airflow/dags",
}


def test_the_wheel_holds_every_file_of_the_product_and_the_licence(wheel):
    wanted = {
        f"{place}/{file.relative_to(ROOT / folder)}"
        for folder, place in PLACES.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    held = zipfile.ZipFile(wheel).namelist()
    assert {name for name in held if ".dist-info/" not in name} == wanted
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in held)


def test_a_plain_install_is_a_client_and_names_the_extra_that_more_needs(wheel, settings, tiny, tmp_path):
    paddock = Command().installed_in(install(wheel, tmp_path / "venv"))
    assert paddock.json("list") == []
    assert paddock.json("rate", "-", stdin="left,right,winner\na,b,left\n")[0]["name"] == "a"
    assert "`local` extra" in paddock.run("up", code=1).stderr
    assert "`stages` extra" in paddock.run("check", tiny, code=1).stderr
    with serving(lambda _: (503, {}, b"")) as url:
        paddock.environment |= {"PADDOCK_URL": url, "PADDOCK_TOKEN": "token"}
        assert "503" in paddock.run("list", code=1).stderr


def test_the_quantize_extra_quantizes_without_torch(wheel, tiny, tmp_path):
    paddock = Command().installed_in(install(wheel, tmp_path / "venv", "quantize"))
    report = paddock.json("quantize", tiny, tmp_path / "out")
    assert 0 < report["bytes_out"] < report["bytes_in"]
    assert "`stages` extra" in paddock.run("quantize", tiny, tmp_path / "again", "--verify", code=1).stderr


@pytest.mark.parametrize(
    ("extra", "packages", "unwanted"),
    [
        ("serving", ["paddock.stages", "paddock.serving", "quantizer"], ["airflow"]),
        ("cluster", ["paddock_airflow", "paddock.web"], ["torch", "transformers", "numba"]),
    ],
)
def test_an_image_has_all_that_its_job_imports_and_not_the_others_bulk(
    wheel, settings, tmp_path, extra, packages, unwanted
):
    code = f"""
import importlib, importlib.util, pkgutil
assert not any(map(importlib.util.find_spec, {unwanted}))
for name in {packages}:
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, name + "."):
        importlib.import_module(module.name)
"""
    paddock = Command(AIRFLOW_HOME=tmp_path).installed_in(install(wheel, tmp_path / "venv", extra))
    subprocess.run([paddock.scripts / "python", "-P", "-c", code], env=paddock.environment, check=True)


def test_the_page_of_settings_is_current():
    assert (ROOT / "docs/settings.md").read_text() == f"{page()}\n", "run `make docs/settings.md`"
