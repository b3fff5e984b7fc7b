import pytest

from paddock.errors import Refusal
from paddock.formats.documents import parse_document
from paddock.submission.formatter import CHAT_TEMPLATE, CHATML, PYGMALION, VICUNA
from paddock.submission.parsing import parse_submission
from paddock.submission.stopping import default_words, markers_of, with_names


def words_of(text):
    document = {"model_repo": "a/b", "stopping_words": text}
    return parse_submission(document, []).submission.generation_params.stopping_words


def test_of_the_stock_formatters_only_those_without_an_end_marker_stop_at_a_line_break():
    stock = (PYGMALION, VICUNA, CHATML, CHAT_TEMPLATE)
    assert list(map(default_words, stock)) == [["\n"], ["\n"], [], []]


@pytest.mark.parametrize(
    ("bot", "user", "words", "markers"),
    [
        ("[{bot_name}] {message}\n", "[{user_name}] {message}\n", ["\n"], []),
        ("### Response:\n{message} \n\n", "### Instruction:\n{message}\n\n", ["\n"], []),
        ("\n{bot_name}: {message}", "\n{user_name}: {message}", ["\n"], []),
        ("ASSISTANT: {message}</s>\n", "USER: {message}\n", [], ["</s>"]),
        ("{message}\n<|end|>\n", "<|user|>\n{message}\n<|end|>\n", [], ["<|end|>", "<|user|>"]),
        (" {message} </s>", "[INST] {message} [/INST]", [], ["</s>", "[INST]"]),
        ("<|model|>{message}", "<|user|>{message}", [], ["<|user|>"]),
        ("{bot_name}: {message} ", "{user_name}: {message} ", [], [" {user_name}:"]),
        ('{bot_name}: "{message}"\n', '{user_name}: "{message}"\n', [], ['"\n']),
        ("{message}{{end}}\n", "{message}\n", [], ["{end}\n"]),
        ("{message}", "{message}", [], []),
    ],
)
def test_own_templates_end_a_turn_with_a_line_break_or_with_markers(bot, user, words, markers):
    templates = PYGMALION.model_copy(update={"bot_template": bot, "user_template": user})
    assert (default_words(templates), markers_of(templates)) == (words, markers)


@pytest.mark.parametrize(
    "text",
    [
        r'["\n", "Ann:"]',
        r' ["\n", "Ann:",] ',
        r"['\n', 'Ann:']",
        r"('\n', 'Ann:')",
        r'"\n", "Ann:"',
        '["\n", "Ann:"]',
        "['\n', 'Ann:']",
        "[\n  '\\n',\n  'Ann:',\n]",
    ],
)
def test_a_list_that_is_typed_as_text_is_read_as_a_list(text):
    assert words_of(text) == ["\n", "Ann:"]


def test_a_typed_list_may_be_empty_or_have_no_quotes():
    assert (words_of("[]"), words_of("[</s>, Ann:]")) == ([], ["</s>", "Ann:"])


@pytest.mark.parametrize("word", ["\n", "[INST]", "[", '"', "(aside)", "\nAnn: ", ",", "{{user}}:"])
def test_any_other_text_is_one_word(word):
    assert words_of(word) == [word]


@pytest.mark.parametrize("text", ['["Ann:", "##"', '["Ann:", ##]', '[##, "Ann:"]', "[\u201cAnn:\u201d]"])
def test_a_list_that_cannot_be_read_is_refused(text):
    with pytest.raises(Refusal, match="stopping_words: looks like a list"):
        words_of(text)


@pytest.mark.parametrize("text", ["You:, </s>", "You:\n</s>"])
def test_text_that_may_be_one_word_or_several_is_refused(text):
    with pytest.raises(Refusal, match="stopping_words: may be one word or several"):
        words_of(text)


def test_names_stay_text_and_other_braces_stay_too():
    words = ["{user_name}:", "{{Char}}:", "{message}", "{", "{bot_name.__class__}"]
    named = with_names(words, user_name=r"{bot_name}\1", bot_name="{{user}}")
    assert named == [r"{bot_name}\1:", "{{user}}:", *words[2:], "{{Char}}:"]


def test_a_word_that_an_empty_name_leaves_empty_stops_nothing():
    assert with_names(["{user_name}"], user_name="", bot_name="Ann") == []


def test_a_word_that_yaml_reads_as_a_key_is_refused_with_a_hint_to_quote_it():
    with pytest.raises(Refusal, match='put it in quotes, as in - "You:"'):
        parse_submission(parse_document("model_repo: a/b\nstopping_words:\n- You:\n- </s>"), [])
