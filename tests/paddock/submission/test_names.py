import re

from hypothesis import given
from hypothesis import strategies as st

from paddock.submission.names import Names


def test_a_repo_is_named_as_chaiverse_names_it():
    names = Names.of("Sao10K/MN-12B-Vespa-x2")
    assert names.submission_id(1) == "sao10k-mn-12b-vespa-x2_v1"
    assert names.service_name(2) == "sao10k-mn-12b-vespa-x2-v2"


def test_a_long_name_is_cut_and_told_apart_by_a_hash():
    first, second = (
        Names.of(f"ChaiML/0925_tl_zl_dummy_data_sft_{end}").submission_id(2) for end in ("full", "lite")
    )
    assert re.fullmatch(r"chaiml-0925-tl-zl-dummy_\d{5}_v2", first)
    assert first != second


@given(st.text(max_size=200), st.integers(1, 9999))
def test_every_service_name_suits_kserve_with_room_for_a_profiler(location, version):
    assert re.fullmatch(r"[a-z][a-z0-9-]{1,47}", Names.of(location).service_name(version) + "-profiler")


def test_a_long_namespace_shortens_a_services_name_and_leaves_the_id():
    roomy, tight = (Names.of("Sao10K/MN-12B-Vespa-x2", longest) for longest in (48, 28))
    assert roomy.submission_id(12) == tight.submission_id(12)
    assert len(f"{tight.service_name(12)}-profiler") <= 28
    assert tight.service_name(12) != Names.of("Sao10K/MN-12B-Vespa-x3", 28).service_name(12)
