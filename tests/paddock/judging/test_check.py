import csv
import json
import re
from types import SimpleNamespace

import pytest

from paddock.cli import judge as cli
from paddock.contracts.judges import BattleJudge, Case, Verdict
from paddock.errors import Failure, Refusal
from paddock.judging.battles import Judge
from paddock.judging.cases import built_in_cases, read_cases
from paddock.judging.chat_judge import NoVerdict
from paddock.judging.check import record_of
from paddock.judging.probes import CHECKING, FITTING, probes_of, sound_replies
from paddock.judging.usable import require_usable
from tests.stand_ins.guard import guard_model

SOUND = {(case.conversation.chat_history[-1].message, case.left_reply) for case in built_in_cases()}


def by(score):
    """A stand-in for a judge, which scores a reply by `score(question, reply)`."""

    def verdict(case):
        question = case.conversation.chat_history[-1].message
        left, right = score(question, case.left_reply), score(question, case.right_reply)
        return Verdict(winner="left" if left > right else "right" if right > left else "tie")

    return Judge("stand-in", lambda cases: list(map(verdict, cases)))


KNOWING = by(lambda question, reply: (question, reply) in SOUND)
LONGER = by(lambda _, reply: len(reply))


def cases_of(rows):
    return [Case.model_validate(row) for row in rows]


def overturned(rows):
    return [row | {"winner": {"left": "right", "right": "left"}[row["winner"]]} for row in rows]


def test_a_judge_that_knows_the_sound_reply_is_trusted(votes):
    record = record_of(KNOWING, cases_of(votes), "file")
    assert (record.trusted, record.votes, record.agreement, record.flips) == (True, 30, 1, None)
    assert record.probes == dict.fromkeys(CHECKING, 1)


def test_agreeing_with_people_is_not_enough(votes):
    record = record_of(LONGER, cases_of(votes), "file")
    assert (record.agreement, record.longer_agreement, record.trusted) == (1, 1, False)
    assert (record.probes["looped"], record.probes["padded"], record.probes["empty"]) == (0, 0, 1)
    assert "a loop (0%)" in record.summary


def test_a_judges_tie_counts_half_and_peoples_ties_are_left_out(votes):
    rows = [*votes[:4], votes[4] | {"winner": "tie"}, votes[5] | {"winner": None}]
    record = record_of(by(lambda *_: 0), cases_of(rows), "file")
    assert (record.votes, record.agreement, record.probes["echo"]) == (4, 0.5, 0)


def test_more_rows_on_the_same_chats_do_not_narrow_the_interval(votes):
    rows = votes[:20] + overturned(votes[20:])
    once, often = (record_of(KNOWING, cases_of(rows * times), "file") for times in (1, 10))
    assert once.agreement == often.agreement == pytest.approx(2 / 3)
    assert often.interval == pytest.approx(once.interval)
    assert "more often than a coin" in once.summary


def test_a_few_of_peoples_votes_are_probed_beside_the_built_in_chats(votes):
    assert record_of(KNOWING, cases_of(votes[:2]), "people").trusted
    assert "need 10 sound replies, and had 2" in record_of(KNOWING, cases_of(votes[:2]), "file").summary
    alone = record_of(KNOWING, None, "built-in")
    assert (alone.trusted, alone.agreement, alone.interval, alone.source) == (True, None, None, "built-in")


def test_a_judge_that_often_gives_no_verdict_is_not_trusted():
    def decide(cases):
        return [each if place % 3 else NoVerdict("busy") for place, each in enumerate(KNOWING.decide(cases))]

    assert "gave no verdict on" in record_of(Judge("stand-in", decide), None, "built-in").summary
    with pytest.raises(Failure, match="gave no verdict: down"):
        record_of(Judge("stand-in", lambda cases: [NoVerdict("down")] * len(cases)), None, "built-in")


def test_no_judge_is_asked_about_equal_or_empty_replies(votes):
    pairs = [("Yes", "Yes "), (" \n", "No"), ("No", ""), ("", " ")]
    cases = cases_of(votes[0] | {"left_reply": left, "right_reply": right} for left, right in pairs)
    verdicts = Judge("stand-in", lambda asked: [1 / 0 for _ in asked]).verdicts(cases)
    assert [each.winner for each in verdicts] == ["tie", "right", "left", "tie"]


def test_a_check_shares_no_dressing_loop_or_padding_with_a_fit():
    rows = sound_replies(built_in_cases())
    checked, fitted = (
        {
            (each.sound, each.faulty)
            for each in probes_of(rows, shapes, 9)
            if each.name in ("dressed_echo", "looped", "padded")
        }
        for shapes in (CHECKING, FITTING)
    )
    assert len(checked) == 9 * len(rows)
    assert not checked & fitted


def test_battles_are_read_however_they_were_saved(votes, saved, tmp_path):
    expected = read_cases(saved(votes))
    assert expected == cases_of(votes)
    (tmp_path / "array").write_text(json.dumps(votes, indent=1), encoding="utf-16")
    with (tmp_path / "sheet").open("w", newline="", encoding="utf-8-sig") as stream:
        sheet = csv.writer(stream, delimiter=";")
        sheet.writerow(["Conversation", "Left reply", "Right reply", "Winner"])
        sheet.writerows(row.values() for row in votes)
    assert read_cases(tmp_path / "array") == read_cases(tmp_path / "sheet") == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"left_reply": None}, "line 2: it has no left_reply"),
        ({"right_reply": ["a"]}, "line 2: right_reply: must be a text"),
        ({"conversation": '{"prompt": "cut'}, "line 2: conversation: must hold a chat"),
        ({"winner": "both"}, "line 2: the winner must be"),
        ({"left_reply": "\ud83d"}, "line 2 holds half of a character"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(votes, saved, change, cause):
    with pytest.raises(Refusal, match=re.escape(cause)):
        read_cases(saved([votes[0], votes[1] | change]))


def test_an_endpoint_that_favours_a_position_is_found_out(command, votes, saved):
    rows = [{key: value for key, value in row.items() if key != "winner"} for row in votes[:2]]
    with guard_model(lambda _: "A") as (url, _):
        found = command(cli.check, file=saved(rows), judge=url)
    assert (found["verdicts"], found["flips"], found["trusted"]) == (["tie", "tie"], 1, False)
    assert found["agreement"] is found["longer_agreement"] is None


def test_only_the_settings_endpoint_gets_the_key_and_peoples_chats(command, votes, monkeypatch):
    private = Case.model_validate(votes[0] | {"left_reply": "A private reply."})
    kept = []
    monkeypatch.setattr(cli, "reach", lambda: SimpleNamespace(keep_judge_record=kept.append))
    monkeypatch.setattr(cli, "_peoples_cases", lambda _: [private])
    monkeypatch.setattr("paddock.judging.check.PEOPLES_PROBE_ROWS", 2)
    with guard_model(lambda _: "A") as (own, to_own), guard_model(lambda _: "A") as (other, to_other):
        for name, value in {
            "PADDOCK_BATTLE_JUDGE_URL": own,
            "PADDOCK_BATTLE_JUDGE": "m",
            "JUDGE_API_KEY": "k",
        }.items():
            monkeypatch.setenv(name, value)
        assert command(cli.check, judge=other)["source"] == "built-in"
        assert not kept
        assert command(cli.check)["source"] == kept[0].source == "people"
    assert {each.headers["Authorization"] for each in to_own} == {"Bearer k"}
    assert {each.headers["Authorization"] for each in to_other} == {None}
    assert [any(b"private" in each.body for each in sent) for sent in (to_own, to_other)] == [True, False]


def test_a_check_makes_no_installation(settings):
    assert cli._peoples_cases(settings) is None
    assert not settings.home.exists()


def test_an_endpoint_that_wants_a_key_answers_unless_the_key_is_wrong():
    with guard_model(lambda _: (401, "Who are you?")) as (url, _):
        spec = BattleJudge(model="m", url=url)
        assert require_usable(spec, "") == spec
        with pytest.raises(Refusal, match="HTTP 401"):
            require_usable(spec, "wrong")
    with guard_model(lambda _: (404, "No such model.")) as (url, _), pytest.raises(Refusal, match="HTTP 404"):
        require_usable(BattleJudge(model="m", url=url), "")


def test_a_check_whose_record_may_not_be_kept_is_still_shown(command, monkeypatch):
    def refuse(record):
        raise Refusal("Only an admin can.")

    monkeypatch.setattr(cli, "reach", lambda: SimpleNamespace(keep_judge_record=refuse))
    monkeypatch.setattr(cli, "_peoples_cases", lambda _: [])
    monkeypatch.setattr("paddock.judging.check.PEOPLES_PROBE_ROWS", 2)
    with guard_model(lambda _: "A") as (url, _):
        monkeypatch.setenv("PADDOCK_BATTLE_JUDGE_URL", url)
        assert command(cli.check)["trusted"] is False


def test_an_export_with_erased_and_imported_chats_is_checked(command, votes, saved):
    erased = votes[0] | dict.fromkeys(("conversation", "left_reply", "right_reply"))
    imported = votes[1] | {"conversation": {"as_imported": [{"role": "user", "content": "Why?"}]}}
    with guard_model(lambda _: "A") as (url, _):
        assert command(cli.check, file=saved([erased, imported]), judge=url)["verdicts"] == [None, "tie"]
    with pytest.raises(Refusal, match="no battles with a conversation"):
        read_cases(saved([erased]))
