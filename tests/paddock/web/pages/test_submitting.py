import json

from hypothesis import given
from hypothesis import strategies as st

from paddock.actions import check
from paddock.pipeline.core.dag_run import DagRun
from paddock.pipeline.submit_model.register import Register
from paddock.submission.formatter import CHATML, PYGMALION
from paddock.web.pages.submission_form import escaped, unescaped


@given(st.text(st.sampled_from('\\"nu01a\n\r\t\0 é{')))
def test_a_template_survives_a_field_of_one_line(template):
    assert unescaped(escaped(template)) == template
    assert not {"\n", "\r", "\0"} & set(escaped(template))


def test_resubmit_is_prefilled_changes_only_what_was_edited_and_counts_once(site, ada):
    own = PYGMALION.model_dump() | {"memory_template": ' "{memory}"\\\r\n', "prompt_template": ""}
    params = {"stopping_words": ["\n", "You:"], "top_p": 0.95}
    fields = {"formatter": own, "reward_formatter": "chatml", "revision": "v2", "generation_params": params}
    first = site.add("bob", fields=fields | {"quantization": "int4"})
    form = ada.open("/submit", origin=first).form

    sent = [ada.press("/submit", "insist", form, temperature="0.5").location for _ in range(2)]
    assert sent == ["/paddock/submissions/team-model_v2"] * 2
    (run,) = site.airflow.runs
    assert run["user"] == "ada"
    assert (run["conf"]["formatter"], run["conf"]["reward_formatter"]) == (own, CHATML.model_dump())
    assert (run["conf"]["revision"], run["conf"]["quantization"]) == ("v2", "int4")
    assert run["conf"]["generation_params"].items() >= (params | {"temperature": 0.5}).items()


def test_stopping_words_that_were_left_out_stay_so_through_the_form_and_a_resubmit(site, ada):
    first = site.add(fields={"formatter": "pygmalion", "eos_token_id": [2, 7]})
    form = ada.open("/submit", origin=first).form
    assert form["stopping_words"] == ada.open("/submit").form["stopping_words"] == ""
    ada.press("/submit", "insist", form, formatter="chatml")
    site.client("ada").post(f"/models/{first}/resubmit")
    ada.press("/submit", "insist", ada.open("/submit", origin=first).form, stopping_words="[]")
    sent = [run["conf"]["generation_params"] for run in site.airflow.runs]
    assert [(each.get("stopping_words"), each["eos_token_id"]) for each in sent] == [
        (None, [2, 7]),
        (None, [2, 7]),
        ([], [2, 7]),
    ]


def test_the_preview_follows_a_preset_and_then_ones_own_edits(ada):
    preset = ada.press("/submit", "preview", ada.open("/submit").form, formatter="vicuna")
    assert "### Response: Saffron:" in preset.text
    edited = preset.form | {"formatter": "custom", "formatter.response_template": r"\nOver to {bot_name}"}
    assert "Over to Saffron" in ada.press("/submit", "preview", edited).text
    spoilt = ada.press("/submit", "preview", edited | {"formatter.bot_template": "{bot_name.__class__}"})
    assert "formatter.bot_template: {bot_name.__class__} is not allowed" in spoilt.text


def test_a_paste_fills_the_form_and_drops_its_token(site, ada):
    pasted = json.dumps({"model_url": "team/pasted", "best_of": 3, "hf_token": "hf_Planted"})
    answer = ada.http.post("/submit", data={"do": "paste", "pasted": pasted})
    assert "hf_Planted" not in answer.text
    record = site.client("ada").get(f"/models/{site.add(fields={'best_of': 5, 'formatter': 'vicuna'})}").text
    for text, expected in ((pasted, ("team/pasted", "3", "")), (record, ("team/model", "5", "vicuna"))):
        form = ada.press("/submit", "paste", pasted=text).form
        assert (form["model_repo"], form["best_of"], form["formatter"]) == expected


def test_a_refusal_marks_its_fields_keeps_what_was_typed_and_starts_nothing(site, ada):
    shown = ada.press("/submit", "submit", model_repo="team/model", temperature="hot", best_of="99")
    marked = [attrs["name"] for _, attrs in shown.elements if "aria-invalid" in attrs]
    assert (shown.status, marked, shown.form["temperature"]) == (422, ["temperature", "best_of"], "hot")
    assert site.airflow.runs == []


def test_a_model_that_inspect_turns_away_is_not_submitted(site, ada, models):
    (hollow := models / "team" / "hollow").mkdir(parents=True)
    (hollow / "model.gguf").touch()
    (hollow / "config.json").write_text("{}")
    shown = ada.press("/submit", "submit", model_repo=str(hollow))
    assert (shown.status, site.airflow.runs) == (422, [])
    assert f"{hollow} holds only GGUF" in shown.text
    assert "insist" in shown.all("button", "value")


def test_a_paste_that_was_not_applied_stops_a_submission_and_is_kept(site, ada):
    shown = ada.press("/submit", "insist", model_repo="team/model", pasted="best_of: 2")
    assert ("not in the form yet" in shown.text, "best_of: 2" in shown.text) == (True, True)
    assert (shown.form["model_repo"], site.airflow.runs) == ("team/model", [])


def test_a_paste_with_faults_fills_in_the_rest_and_its_notes_outlast_an_edit(site, ada):
    pasted = (
        "model_url: team/pasted\ntop_p: 7\nbest_of: 3\ntemprature: 0.5\nformatter: ChatML\nquantization: fp9"
    )
    shown = ada.press("/submit", "paste", pasted=pasted)
    filled = [shown.form[name] for name in ("model_repo", "top_p", "best_of", "formatter", "quantization")]
    assert filled == ["team/pasted", "7", "3", "chatml", "fp9"]
    assert [attrs["name"] for _, attrs in shown.elements if "aria-invalid" in attrs] == [
        "quantization",
        "top_p",
    ]
    edited = ada.press("/submit", "preview", shown.form, top_p="0.7", quantization="int8")
    assert "model_url: read as model_repo" in edited.text
    assert "Left out of the form: temprature: unknown key" in edited.text


def test_a_submission_that_register_refused_keeps_its_settings_but_no_secret_and_can_be_resubmitted(
    site, ada
):
    conf = {"model_repo": "team/typo", "top_p": 7, "best_of": 3, "Hf_Token": "Planted", "api_key": "Planted"}
    conf |= {"reward_repo": "https://me:Planted@example.com/a/b", "generation_params": {"token": "Planted"}}
    assert Register.of_run(site.settings, DagRun("run", "ada", conf)).perform().failure
    record = site.client("ada").get("/models/team-typo_v1")
    assert (record.json()["refused"]["top_p"], "Planted" in record.text) == (7, False)
    assert "/paddock/submit?origin=team-typo_v1" in ada.open("/submissions/team-typo_v1").all("a", "href")
    assert "top_p" in site.client("ada").post("/models/team-typo_v1/resubmit").text

    form = ada.open("/submit", origin="team-typo_v1").form
    assert ada.press("/submit", "insist", form, top_p="0.7", reward_repo="").location.endswith("team-typo_v2")
    assert site.airflow.runs[0]["conf"]["generation_params"].items() >= {"top_p": 0.7, "best_of": 3}.items()


def test_a_pasted_record_with_a_fault_keeps_its_good_values(ada):
    record = {"submission_id": "a-b_v1", "model_name": "a-b_v1", "reward_model": "team/reward", "top_p": 7}
    url = "https://huggingface.co/a/b?library=transformers"
    form = ada.press("/submit", "paste", pasted=json.dumps(record | {"model_repo": url})).form
    assert [form[name] for name in ("model_repo", "model_name", "reward_repo")] == [url, "", "team/reward"]


def test_an_assistant_is_sent_with_only_the_parameters_that_were_chosen(site, ada):
    blank = ada.open("/submit").form
    from_roleplay = ada.open("/submit", origin=site.add(fields={"top_k": 7})).form
    from_assistant = ada.open("/submit", origin=site.add(fields={"purpose": "assistant", "best_of": 8})).form
    for form in (blank, from_roleplay, from_assistant):
        ada.press("/submit", "insist", form, model_repo="team/model", purpose="assistant")
    assert [run["conf"]["generation_params"] for run in site.airflow.runs] == [
        {},
        {"top_k": 7},
        {"best_of": 8},
    ]
    for purpose, shown in (("roleplay", "64"), ("assistant", "1024")):
        elements = ada.press("/submit", "preview", blank, purpose=purpose).elements
        assert [each["placeholder"] for _, each in elements if each.get("id") == "max_output_tokens"] == [
            shown
        ]


def test_prompts_tags_and_notes_survive_a_resubmit(site, ada):
    for tags in ({"run": "17", "lr": "a=b"}, {"data": "a, b=c"}, {"{odd": ""}):
        fields = {"tags": tags, "notes": "Two\nlines", "system_prompt": "\nBe brief.\n"}
        fields["chat_template_kwargs"] = {"enable_thinking": False}
        ada.press("/submit", "insist", ada.open("/submit", origin=site.add(fields=fields)).form)
        assert site.airflow.runs[-1]["conf"].items() >= fields.items()


def test_the_other_purpose_is_suggested_and_the_preview_is_what_the_check_finds(site, ada, tiny, monkeypatch):
    # The same inspection runs in this process, which spares starting one that imports torch.
    monkeypatch.setattr(check, "_inspect_apart", lambda request, _: check._inspect_here(request))
    form = ada.open("/submit").form | {"model_repo": str(tiny), "best_of": "1", "max_input_tokens": "256"}
    checked = ada.press("/submit", "check", form, system_prompt="Be brief.")
    assert "Is it an assistant?" in checked.text
    taken = ada.press("/submit", "assistant", checked.form)
    assert (taken.form["purpose"], "Is it" in taken.text, site.airflow.runs) == ("assistant", False, [])

    found, previewed = (
        ada.press("/submit", button, taken.form, formatter="vicuna").text.partition("of a sample chat")[2]
        for button in ("check", "preview")
    )
    assert "Be brief." in previewed
    assert found.endswith(previewed.strip())
