from hypothesis import given
from hypothesis import strategies as st

from paddock.contracts.status import StageState, Status
from paddock.errors import Diagnosis
from paddock.registry import submissions, timeline
from paddock.submission.names import Names
from paddock.web.pages.plots import Scale


def test_only_those_who_may_change_a_model_get_its_buttons(site, visit):
    path = f"/submissions/{site.add('ada')}"
    buttons = {
        name: set(visit(name).open(path).all("button", "value")) for name in ("ada", "admin", "bob", "vic")
    }
    assert buttons["ada"] == buttons["admin"] == {"promote", "pin", "deactivate", "teardown", "annotate"}
    assert buttons["bob"] == buttons["vic"] == set()
    assert (visit("bob").press(path, "teardown").status, site.airflow.runs) == (403, [])


def test_buttons_act_and_the_page_follows(site, ada):
    live, resting = (f"/submissions/{site.add(status=each)}" for each in (Status.DEPLOYED, Status.INACTIVE))
    for button, then in (("pin", "unpin"), ("unpin", "pin"), ("promote", "unname"), ("unname", "deactivate")):
        assert ada.press(live, button, name="production").location == f"/paddock{live}"
        assert then in ada.open(live).all("button", "value")
    assert "lower-case letters, digits and hyphens, start" in ada.press(live, "promote", name="No!").text

    ada.press(live, "deactivate")
    ada.press(resting, "redeploy")
    assert [run["dag"] for run in site.airflow.runs] == ["deactivate_model", "redeploy_model"]
    assert "readmit waiting for its run to start" in ada.open(resting).text
    with site.registry.transaction() as session:
        stage = timeline.begin(submissions.get(session, resting.split("/")[-1]), "redeploy")
        diagnosis = Diagnosis(fault="platform", message="No GPU.", advice="Add one.")
        timeline.finish(stage, StageState.FAILED, failure=diagnosis)
    text = ada.open(resting).text
    assert "redeploy failed: the platform's fault No GPU. What to do: Add one." in text


def test_a_model_that_is_down_or_kept_says_so_wherever_it_is_shown(site, ada):
    down = site.add(down={"reason": "Its service exited with code 1."})
    kept = site.add(status=Status.INACTIVE, kept={"reason": "Its folder is gone."})
    assert "Its service exited with code 1." in ada.open(f"/submissions/{down}").text.partition("Settings")[0]
    assert "Kept Its folder is gone." in ada.open(f"/submissions/{kept}").text
    for path in ("/submissions", "/", f"/submissions/{down}"):
        assert "deployed down" in ada.open(path).text


def test_a_refusal_advises_a_button_where_the_api_advises_a_command(site, ada):
    model = site.add()
    ada.press(f"/submissions/{model}", "promote", name="production")
    for button in ("deactivate", "teardown", "unpin"):
        assert "or press Remove production." in ada.press(f"/submissions/{model}", button).text
    assert "There is no submission x. Submissions lists them all." in ada.open("/submissions/x").text
    assert "`paddock promote --as production" in site.client("ada").post(f"/models/{model}/teardown").text


def test_one_that_airflow_refused_has_a_page_too(site, ada):
    with site.registry.transaction() as session:
        row = submissions.add(session, Names.of(""), None, "ada", "manual__1+00:00")
        diagnosis = Diagnosis(fault="submitter", message="model_repo: is required", advice="Correct it.")
        timeline.fail(session, row, "register", diagnosis, "ada")
    shown = ada.open(f"/submissions/{row.id}")
    assert shown.text.index("Failed at register: the submitter's fault") < shown.text.index("Stages")
    assert "/dags/submit_model/runs/manual__1%2B00%3A00" in shown.all("a", "href")
    assert ada.open("/compare", id=[row.id, site.add()]).status == ada.open("/submissions").status == 200


@given(st.lists(st.floats(-1e4, 1e4), min_size=1), st.booleans())
def test_an_axis_holds_its_values_and_has_a_few_ticks(values, is_time):
    values = [1.8e9 + 1000 * value for value in values] if is_time else [round(value, 4) for value in values]
    scale = Scale.around(values, 0, 100, is_time=is_time)
    assert all(0 <= at <= 100 for at in [*map(scale, values), *(at for at, _ in scale.ticks())])
    assert 1 <= len(scale.ticks()) <= 7


def test_the_replies_of_a_stress_check_that_failed_can_be_read(site, ada):
    model = site.add(status=Status.FAILED)
    with site.registry.transaction() as session:
        timeline.begin(submissions.get(session, model), "stress_check").metrics = {
            "replies": ["<|im_end|>", " "]
        }
    assert "Replies in the stress check <|im_end|> (an empty reply)" in ada.open(f"/submissions/{model}").text


def test_tags_and_notes_are_edited_and_a_refusal_keeps_what_was_typed(site, ada, visit):
    path = f"/submissions/{(model := site.add(fields={'tags': 'run=1, lr=high', 'notes': 'Old'}))}"
    assert ada.open(path).form.items() >= {"tags": "run=1, lr=high", "notes": "Old"}.items()
    ada.press(path, "annotate", tags="run=2", notes="Two\r\nlines")
    refused = ada.press(path, "annotate", tags="no sign", notes="Typed")
    assert (refused.status, refused.form["tags"], refused.form["notes"]) == (422, "no sign", "Typed")
    assert visit("bob").press(path, "annotate").status == 403
    record = site.client("ada").get(f"/models/{model}").json()
    assert (record["tags"], record["notes"]) == ({"run": "2"}, "Two\nlines")
    assert model in ada.open("/submissions", q="two LINES", tag="run=2").text
    assert model not in ada.open("/submissions", tag="lr").text


def test_a_checkpoints_step_and_losses_are_shown(site, ada):
    inspection = {
        "source": {"name": "team/model", "version": "1"},
        "architecture": "Llama",
        "num_parameters": 1,
    }
    inspection |= {"weight_bytes": 2, "context_length": 8, "formatter": "chat_template", "end_tokens": []}
    inspection |= {
        "reward": None,
        "warnings": [],
        "training": {"step": 12000, "loss": 0.0, "eval_loss": 1.23456},
    }
    text = ada.open(f"/submissions/{site.add(inspection=inspection)}").text
    assert "Training step 12,000, training loss 0, evaluation loss 1.235" in text
