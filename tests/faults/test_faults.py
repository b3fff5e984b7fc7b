"""Every fault at every stage, in both modes. With `-s`, it prints how each ended."""

import pytest

from paddock.chats.stress import stress_chats
from paddock.serving.http.client import ServiceClient
from tests.faults.drill import BUILDING, FAULTS, LAUNCHING, Drill
from tests.faults.subjects import deploy
from tests.tiny_models import save_chat_model

pytestmark = pytest.mark.faults

EVERYWHERE = (*BUILDING, "admit", *LAUNCHING, "score", "profile", "battle", "remove_services")
CASTS = {"local": EVERYWHERE, "kubernetes": (*EVERYWHERE, "deploy_profiler")}


@pytest.fixture(scope="module", params=CASTS)
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def site(open_site, mode):
    with open_site(mode) as site:
        yield site


@pytest.fixture(scope="module")
def live(site, tiny):
    return deploy(site, tiny, 2)


@pytest.fixture(scope="module")
def model_for(site, tiny, tmp_path_factory):
    """To S3, only a file of more than 16 MiB goes in parts."""
    large = save_chat_model(tmp_path_factory.mktemp("large"), intermediate_size=49152)
    return lambda stage: large if site.on_cluster and stage in ("quantize", "upload") else tiny


@pytest.mark.parametrize("fault", FAULTS)
def test_after_a_fault_and_one_reconcile_nothing_is_untrue_or_left(site, mode, live, model_for, fault):
    drill = Drill(site, live, model_for)
    try:
        drill.hold(CASTS[mode])
        FAULTS[fault](drill)
        found, endings = drill.recover(), drill.endings()
        lines = [*(f"{stage}: {ending}" for stage, ending in endings.items()), *found]
        print(f"\n{mode}, {fault}:", *lines, sep="\n  ")
        assert not (breaches := site.breaches()), "\n".join(breaches)
        for stage, ending in endings.items():
            assert ending.startswith(allowed(fault, stage, mode)), (stage, ending)
        for name in live:
            with ServiceClient(site.record(name)["predict_url"], 120) as client:
                assert client.reply(stress_chats(1)[0]).input_tokens
    except AssertionError as error:
        print(error)  # Now, since the rest takes long.
        raise
    finally:
        drill.clear_away()
    assert site.breaches() == []


def allowed(fault, stage, mode):
    """How it may end."""
    if (fault, stage, mode) == ("kill_the_stage", "wait_ready", "local"):
        return "failed at wait_ready"  # Most likely it ran out of memory, and would again.
    if fault in ("kill_the_stage", "kill_airflow") or stage in ("settle", "remove_services"):
        return "finished"
    if fault == "mark_failed":
        return ("kept", "finished") if stage == "battle" else ("failed",)
    return "finished", "failed", "kept"
