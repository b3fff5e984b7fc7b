"""Whole tournaments, from the action to what is served in the end."""

import io
import json
import shutil

import pytest

from paddock.actions.callers import Forbidden
from paddock.contracts.reports import Outcome
from paddock.contracts.status import Status
from paddock.errors import Conflict, Diagnosis, Failure, Refusal
from paddock.pipeline.core.step import Wait
from paddock.pipeline.core.subject import Skip
from paddock.pipeline.play_entrants import Play
from paddock.pipeline.run_battles.pair import Pair
from paddock.pipeline.run_tournament.steps import Register
from paddock.pipeline.submit_model.build import Inspect
from paddock.pipeline.submit_model.launch import Admit
from paddock.registry import tournaments
from paddock.registry.database import open_registry
from paddock.stages import play
from tests.paddock.pipeline.runs import Run, perform
from tests.paddock.pipeline.tournaments import Engines, Ring
from tests.stand_ins.http import serving
from tests.tiny_runs import save_run

CHATS = 20


@pytest.fixture(scope="module")
def adapters(models):
    return save_run(models / "cup" / "a", 4)


@pytest.fixture(scope="module")
def whole(models):
    return save_run(models / "cup" / "w", 3, adapters=False)


@pytest.fixture
def ring(settings, monkeypatch):
    settings.max_services, settings.verify, settings.measure, settings.stress_requests = 1, False, [], 1
    monkeypatch.setattr(play, "FIRST_PAUSE", 0)
    with serving(engines := Engines(settings)) as url:
        yield Ring(settings, monkeypatch, engines, url)


@pytest.fixture
def cup(ring):
    """Makes the document of a tournament that the checks decide."""
    lines = "".join(json.dumps({"prompt": f"Question {number}"}) + "\n" for number in range(CHATS))
    chats = ring.me().upload_chats(lambda: io.BytesIO(lines.encode())).chats
    usual = {"name": "cup", "chats": chats, "checks": [{"not_matching": "#"}], "keep": 1}
    usual["submission"] = {"quantization": "none", "best_of": 1}
    return lambda *models, **changes: usual | {"models": [*map(str, models)]} | changes


def ends(tournament):
    return {each.step: (each.outcome, each.status) for each in tournament.standings}


def repeated(ring):
    return [key for key, count in ring.engines.asked.items() if count > 1 and key[1].startswith("Question")]


def test_adapters_play_on_one_load_and_only_the_soundest_is_checked_and_served(database, ring, cup, adapters):
    done = ring.run(**cup(adapters[0].parent))
    assert (done.state, done.engine_loads, ring.held()) == ("finished", 1, [done.kept])
    assert ends(done) == {100: ("kept", "deployed")} | dict.fromkeys(
        (200, 300, 400), ("eliminated", "inactive")
    )
    assert ring.engines.serving() == {ring.me().get(done.kept[0]).service_name}
    assert (ring.count("inspect"), ring.count("play"), ring.count("stress_check")) == ([4], [1], [1])
    assert done.replies == sum(each.answered for each in done.standings)
    assert not any(each.folder_needed for each in done.standings)
    assert not any(run.failures for run in ring.runs.values())

    grid = ring.me("vic").tournament_replies("cup", 0, 5)
    assert (grid.total, [len(row.replies) for row in grid.rows]) == (CHATS, [4] * 5)
    worst = next(each.seat for each in done.standings if each.step == 400)
    assert {reply.failed_checks[0] for row in grid.rows for reply in row.replies if reply.seat == worst} == {
        "matches #"
    }


def test_whole_checkpoints_take_turns_on_one_slot_and_the_next_is_built_meanwhile(ring, cup, whole):
    ring.me().run_tournament(cup(whole[0].parent, keep=2))
    ring.play(until=lambda: ring.count("play"))
    assert len(ring.count("upload")) == 2

    ring.play()
    done = ring.me().tournament("cup")
    assert [ends(done)[step] for step in (100, 200, 300)] == [
        ("kept", "deployed"),
        ("kept", "inactive"),
        ("eliminated", "inactive"),
    ]
    assert (ring.most_engines, ring.held(), repeated(ring)) == (1, [done.kept[:1]], [])
    assert "no room" in done.standings[1].reason
    assert sum(ring.count("stress_check")) == 2
    assert done.engine_loads == len(ring.count("deploy")) <= 5


def test_it_uses_all_the_room_that_is_free_and_evicts_no_outsider(ring, cup, whole, settings, live):
    settings.max_services, outsider = 3, live()
    done = ring.run(**cup(*whole, keep=3))
    assert [each.status for each in done.standings] == ["deployed", "deployed", "inactive"]
    assert (ring.most_engines, outsider.record.status) == (3, "deployed")


@pytest.mark.parametrize(("first_step", "waiting"), [("build", "first"), ("deploy", "second")])
def test_two_loads_take_turns_with_the_judges_gpu(ring, cup, whole, settings, first_step, waiting):
    """The second load comes to `play` while the first is still at `first_step`."""
    settings.max_services = 2
    ring.me().run_tournament(cup(*whole[:2]))
    ring.play(until=lambda: len(ring.runs) == 3)
    with open_registry(settings).transaction() as session:
        tournament = tournaments.get(session, "cup")
        tournament.judge, (first, second) = {"gpus": 1}, tournament.loads
        first.step = first_step
        for load in (first, second):
            load.seats = []  # So that nothing else is waited for.
    may_play = {}
    for name, load in (("second", second), ("first", first)):
        (step := Play(settings, load.id)).begin()
        may_play[name] = step.poll()
    assert may_play == {"first": True, "second": True} | {waiting: False}


def test_it_refuses_at_once_if_no_room_can_come_free(ring, cup, whole, settings, live):
    settings.max_services, outsider = 1, live()
    for start in (ring.me().run_tournament, ring.me().start_comparison):
        with pytest.raises(Conflict, match=f"none of {outsider.id} is due to leave"):
            start(cup(*whole[:2]))
    assert (ring.me().tournaments(), ring.airflow.runs, len(ring.me().models())) == ([], [], 1)


def test_a_winner_that_fails_its_stress_check_gives_its_place_to_the_next(ring, cup, adapters):
    ring.engines.says = lambda name, chat: "" if "100" in name and not chat.startswith("Question") else None
    done = ring.run(**cup(*adapters[:3]))
    assert [ends(done)[step] for step in (100, 200)] == [("failed", "failed"), ("kept", "deployed")]
    assert "an empty reply" in done.standings[-1].reason
    assert ring.held() == [done.kept]


def test_a_winner_that_scores_too_low_gives_its_place_to_the_next(ring, cup, adapters, settings, monkeypatch):
    settings.measure, settings.min_family_friendly_score = ["score"], 0.9

    def conclude(step, _):
        with step.subject.while_wanted() as (_, row):
            row.score = {"family_friendly_score": 0.5 if "100" in row.id else 1.0}
        return type(step).__mro__[1].conclude(step, None)

    monkeypatch.setattr("paddock.pipeline.score_family_friendly.Score.request", lambda _: None)
    monkeypatch.setattr("paddock.pipeline.score_family_friendly.Score.conclude", conclude)
    done = ring.run(**cup(*adapters[:3]))
    assert [ends(done)[step] for step in (100, 200)] == [("failed", "inactive"), ("kept", "deployed")]
    assert "family_friendly_score<0.9" in done.standings[-1].reason
    assert sum(run.dag == "score_family_friendly" for run in ring.runs.values()) == 2


def test_entrants_that_vanish_crash_their_stage_or_stay_silent_fail_alone(ring, cup, models):
    run = save_run(models / "cup" / "mishaps", 4)
    ring.me().run_tournament(cup(*run))
    shutil.rmtree(run[3])
    ring.engines.says = lambda name, chat: 500 if "200" in name else None

    def crash(request):
        if request.stage == "upload_adapter" and "300" in request.parts[0].subject:
            raise Failure("platform", "It ran out of memory.", "", transient=True)

    ring.before_stage = crash
    ring.play()
    done = ring.me().tournament("cup")
    reasons = {each.step: each.reason for each in done.standings if each.outcome == "failed"}
    assert "HTTP 500" in reasons[200]
    assert "out of memory" in reasons[300]
    assert "checkpoint-400" in reasons[400]
    assert (done.state, ends(done)[100], ring.held()) == ("finished", ("kept", "deployed"), [done.kept])


def test_add_plays_only_the_newcomer_which_takes_the_place_of_the_winner(ring, cup, whole):
    first = ring.run(**cup(*whole[1:]))
    assert ends(first)[200] == ("kept", "deployed")
    assert ring.run(**cup(*whole[1:])).run_id == first.run_id  # Nothing is new.

    added = ring.me().add_to_tournament("cup", [str(whole[0].parent)])
    assert [each.step for each in added.standings if each.folder_needed] == [100]
    ring.play()
    done = ring.me().tournament("cup")
    assert (ends(done)[100], ends(done)[200]) == (("kept", "deployed"), ("eliminated", "inactive"))
    assert (done.engine_loads, repeated(ring)) == (first.engine_loads + 1, [])


def test_a_baseline_and_a_pinned_entrant_are_left_as_they_are(ring, cup, adapters, settings, live):
    settings.max_services, baseline = 2, live()
    baseline.change(service_url=ring.me().services.state(baseline.record.service_name).url)
    before = baseline.record
    first = ring.run(**cup(adapters[2], baseline=baseline.id))
    ring.me().pin(first.kept[0])
    ring.me().add_to_tournament("cup", [str(adapters[1])])
    ring.play()
    done = ring.me().tournament("cup")
    assert (ends(done)[200], ends(done)[300]) == (("kept", "deployed"), ("eliminated", "deployed"))
    assert next(each for each in done.standings if each.step == 200).against_baseline
    assert (baseline.record, done.engine_loads) == (before, 1)


def test_a_killed_stage_and_a_deleted_run_make_no_stored_reply_again(ring, cup, adapters, monkeypatch):
    judge, calls = play._Referee.judge, []

    def killed_once(referee, meetings):
        if not calls:
            calls.append(meetings)
            raise KeyboardInterrupt
        judge(referee, meetings)

    monkeypatch.setattr(play._Referee, "judge", killed_once)
    ring.me().run_tournament(cup(*adapters[:3]))
    with pytest.raises(KeyboardInterrupt):
        ring.play()
    stored = len(ring.engines.asked)
    ring.runs.clear()
    ring.airflow.runs.clear()
    ring.start("reconcile", "mending", {}, "admin")
    ring.play()
    assert (ring.me().tournament("cup").state, ring.held(), ring.engines.serving()) == ("failed", [], set())

    done = ring.run(**cup(*adapters[:3]))
    assert (done.state, ends(done)[100], repeated(ring)) == ("finished", ("kept", "deployed"), [])
    assert done.replies > stored >= CHATS


def test_cancel_frees_all_and_only_the_owner_may(ring, cup, whole):
    ring.me().run_tournament(cup(*whole))
    ring.play(until=lambda: ring.count("deploy"))
    with pytest.raises(Forbidden, match="belongs to ada"):
        ring.me("bob").cancel_tournament("cup")
    assert ring.me().cancel_tournament("cup").state == "cancelled"
    ring.play()
    done = ring.me().tournament("cup")
    assert (done.state, done.reason, ring.held()) == ("cancelled", "ada cancelled it.", [])
    assert {each.status for each in done.standings} == {Status.INACTIVE, Status.FAILED}
    assert not ring.engines.serving()
    assert not any(run.left or run.failures for run in ring.runs.values())

    ring.me().add_to_tournament("cup", [])
    ring.play()
    assert ends(ring.me().tournament("cup"))[100] == ("kept", "deployed")


def test_only_those_that_are_loaded_count_against_the_quota(ring, cup, adapters, settings):
    settings.max_live_per_user, settings.max_pending_per_user, loaded = 2, 1, []
    ring.me().run_tournament(cup(*adapters))
    with pytest.raises(Conflict, match="1 tournament"):
        ring.me().run_tournament(cup(*adapters, name="another"))
    ring.play(until=lambda: loaded.append(sum(map(len, ring.held()))))
    assert (ends(ring.me().tournament("cup"))[100], max(loaded)) == (("kept", "deployed"), 2)


def test_a_comparison_plays_every_chat_and_keeps_nobody(ring, cup, adapters):
    for name, pair, outcome in (
        ("up", (0, 3), "better"),
        ("down", (3, 0), "worse"),
        ("same", (1, 1), "undecided"),
    ):
        ring.me().start_comparison(cup(*(adapters[each] for each in pair), name=name))
        ring.play()
        done = ring.me().tournament(name)
        assert (done.comparison.outcome, done.comparison.chats, done.replies) == (outcome, CHATS, 2 * CHATS)
        assert ring.held() == ring.count("stress_check") == []


def test_a_judge_decides_where_the_checks_do_not_and_its_outage_voids_nothing(
    ring, cup, adapters, judge, monkeypatch
):
    def outage(request):
        failure = Diagnosis(fault="platform", message="The judge is away.", advice="")
        return Outcome(seconds=0, failure=failure) if request.stage == "play" else None

    monkeypatch.setattr("paddock.pipeline.run_tournament.entries.try_judge", lambda judge, _: judge)
    monkeypatch.setattr("paddock.judging.check.PEOPLES_PROBE_ROWS", 1)
    ring.before_stage = outage
    failed = ring.run(**cup(*adapters[:2], checks=[]))
    assert (failed.state, failed.reason, ring.held()) == ("failed", "The judge is away.", [])

    ring.before_stage = lambda request: None
    done = ring.run(**cup(*adapters[:2], checks=[]))
    assert (ends(done)[100], done.judge, done.judge_record.judge) == (("kept", "deployed"), judge, judge)
    reasons = [each.reason for row in ring.me().tournament_replies("cup").rows for each in row.verdicts]
    assert any("I look for the word good" in reason for reason in reasons)


def test_a_conf_starts_one_too_and_scheduled_battles_leave_its_group_alone(ring, cup, adapters, settings):
    as_typed = {"vary": '{"temperature": [0.5, 1]}', "checks": '[{"not_matching": "#"}]', "keep": "2"}
    going = ring.start("run_tournament", "by-hand", cup(adapters[0], name=None, judge=None, **as_typed))
    Register.of_run(settings, going.run)  # A try that was killed.
    ring.play()
    (done,) = ring.me().tournaments()
    assert [(each.varied, each.status) for each in done.standings] == [
        ({"temperature": temperature}, "deployed") for temperature in (0.5, 1)
    ]
    with pytest.raises(Skip, match="No ranking group"):
        perform(settings, Pair)


def test_a_dry_run_inspects_and_starts_nothing(ring, cup, adapters, whole, settings):
    me = ring.me("admin")
    me.caller = me.caller.__class__("admin", me.caller.role, is_local=True)
    planned = me.plan_tournament(cup(*adapters[:2], whole[0], vary={"max_output_tokens": [8, 4096]}))
    failed = [each for each in planned.standings if each.outcome]
    assert [each.varied for each in failed] == [{"max_output_tokens": 4096}] * 3
    assert (planned.state, planned.engine_loads, planned.replies) == ("planned", 2, 3 * CHATS)
    assert planned.estimate.seconds > 0
    assert me.tournaments() == me.models() == ring.airflow.runs == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"judge": "http://judge.example/v1"}, "PADDOCK_ALLOWED_JUDGE_URLS"),
        ({"judge": "/elsewhere/judge"}, "judge: .* not under PADDOCK_MODEL_ROOTS"),
        ({"chats": "/elsewhere/chats.jsonl"}, "chats: .* not under PADDOCK_MODEL_ROOTS"),
        ({"chats": "sha256:0000000000000000"}, "Upload the file again"),
        ({"checks": ["equals_reference"]}, "20 of the 20 chats have none"),
        ({"name": "single"}, "ranking group that has models"),
        ({"name": "a/b"}, "no slash"),
        ({"kept": 2}, "did you mean keep"),
        ({"submission": {"ranking_group": "x"}}, "Set `name` instead"),
        ({"submission": {"on_behalf_of": "bob"}}, "on_behalf_of"),
    ],
)
def test_a_bad_tournament_is_refused_and_leaves_nothing(ring, cup, adapters, changes, cause):
    with pytest.raises(Refusal, match=cause):
        ring.me().run_tournament(cup(adapters[0], **changes))
    assert ring.me().tournaments() == ring.me().models() == ring.airflow.runs == []


def test_a_name_belongs_to_its_owner_and_its_settings_and_no_token_is_kept(ring, cup, adapters):
    with_token = cup(adapters[0], submission={"hf_token": "hf_secret"})
    started = ring.me().run_tournament(with_token)
    assert "hf_secret" not in started.model_dump_json() + str(ring.airflow.runs)
    with pytest.raises(Conflict, match="belongs to ada"):
        ring.me("bob").run_tournament(with_token)
    with pytest.raises(Conflict, match="differs in keep"):
        ring.me().run_tournament(with_token | {"keep": 2})
    with pytest.raises(Forbidden):
        ring.me("vic").run_tournament(with_token)
    names = [ring.me().run_tournament(cup(adapters[0], name=None), idempotency_key=key).name for key in "aab"]
    assert names[0] == names[1] != names[2]


def test_it_fails_and_keeps_its_winner_live_if_the_room_would_go_to_an_outsider(
    ring, cup, whole, settings, tiny
):
    first = ring.run(**cup(whole[1]))
    with pytest.raises(Wait):
        Run(settings, "outsider", tiny, quantization="none")(Inspect, Admit)
    done = ring.run(**cup(whole[0]))
    assert (done.state, ends(done)[200][1], ring.held()) == ("failed", "deployed", [first.kept])
    assert "none will come free" in done.reason


def test_a_failed_load_leaves_an_earlier_tournaments_entrant_inactive(ring, cup, adapters, settings):
    settings.max_services = 2
    winner, loser = (each.submission_id for each in ring.run(**cup(*adapters[:2])).standings)
    ring.engines.says = lambda name, chat: 500 if "200" in name else None
    done = ring.run(**cup(winner, loser, name="again"))
    assert (done.standings[-1].outcome, ring.me().get(loser).status) == ("failed", "inactive")


def test_the_quota_is_checked_for_the_first_entrant_that_must_be_loaded(ring, cup, adapters, settings):
    (winner,) = ring.run(**cup(adapters[0])).kept
    settings.max_services, settings.max_live_per_user = 2, 1
    with pytest.raises(Conflict, match="1 live"):
        ring.me().start_comparison(cup(winner, adapters[1], name="versus"))


def test_tidying_a_run_enters_no_checkpoint_again(ring, cup, models):
    run = save_run(models / "cup" / "tidied", 2)
    (run[0] / "optimizer.pt").write_bytes(b"state")
    first = ring.run(**cup(*run))
    (run[0] / "optimizer.pt").unlink()
    for file in run[0].iterdir():
        file.chmod(0o444)
    shutil.rmtree(run[1])
    assert ring.run(**cup(*run)).standings == first.standings
