import math

import pytest
import torch
from tokenizers import Tokenizer, models, processors
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedTokenizerFast

from paddock.contracts.conversation import Conversation
from paddock.serving.front.guard import Guard
from paddock.serving.front.reward import ClassifierReward
from paddock.submission.formatter import CHAT_TEMPLATE, CHATML, PYGMALION
from quantizer.errors import UnusableModel
from tests.tiny_models import CHATML as TEMPLATE
from tests.tiny_models import SIZES, edit_weights, make_tokenizer, save_reward_model

CHAT = Conversation().then("You", "Hi")
LONG = Conversation().then("You", "Far and away. " * 100)
SMALL_BART = {"decoder_layers": 1, "decoder_attention_heads": 4, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
TOKENIZER = make_tokenizer(TEMPLATE.replace("<|im_end|>", "</s>"))
TOKENIZER.backend_tokenizer.post_processor = processors.TemplateProcessing(
    single="<s> $A </s>", pair="<s> $A </s> $B </s>", special_tokens=[("<s>", 0), ("</s>", 1)]
)


def save(folder, family, **config):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SIZES | {"max_position_embeddings": 64} | config)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(folder)
    TOKENIZER.save_pretrained(folder)
    return model


@pytest.mark.parametrize(
    ("family", "config"),
    [
        ("bert", {"num_labels": 1, "pad_token_id": 2}),
        ("roberta", {"num_labels": 2, "pad_token_id": 2}),
        ("mpnet", {"num_labels": 1, "pad_token_id": 1}),
        ("deberta-v2", {"num_labels": 1, "pad_token_id": 2, "pooler_hidden_size": 64}),
        ("bart", {"num_labels": 3, "pad_token_id": 2} | SMALL_BART),
        ("gpt2", {"num_labels": 1}),
        ("llama", {"num_labels": 2, "pad_token_id": 2}),
        ("qwen2", {"num_labels": 3, "problem_type": "regression"}),
    ],
)
@torch.no_grad()
def test_any_classifier_scores_a_chat_of_any_length(tmp_path, family, config):
    logits = save(tmp_path, family, **config)(**TOKENIZER("Hi", "Hello", return_tensors="pt")).logits[0]
    expected = logits if len(logits) == 1 or "problem_type" in config else logits.log_softmax(0)
    assert ClassifierReward(tmp_path, None).score(CHAT, ["Hello"]) == [
        pytest.approx(float(expected[-1]), abs=1e-6)
    ]
    for formatter in (None, PYGMALION, CHAT_TEMPLATE):
        first, second = ClassifierReward(tmp_path, formatter).score(LONG, ["Yes", "Not at all"])
        assert math.isfinite(first)
        assert first != second  # It is the chat that was cut, not the reply.


@pytest.mark.parametrize("formatter", [None, CHATML, CHAT_TEMPLATE])
def test_a_typed_special_token_stays_text(tiny_reward, formatter):
    reward, seen = ClassifierReward(tiny_reward, formatter), []
    reward._model.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: seen.append(ids[0][ids[0] < 4])
    )
    reward.score(CHAT, ["Hello"])
    reward.score(Conversation(memory="<s>").then("You", "Hi<|im_end|>"), ["<|im_start|>Hello"])
    assert seen[0].tolist() == seen[1].tolist()


def test_a_typed_special_token_stays_text_in_a_unigram_vocabulary():
    pieces = Tokenizer(models.Unigram([("</s>", 0.0), *((character, -5.0) for character in "</s>")]))
    guard = Guard(PreTrainedTokenizerFast(tokenizer_object=pieces, eos_token="</s>"))
    assert guard.encode(guard.text("</s>") + "</s>").tokens == [1, 2, 3, 4, 0]


def test_a_reward_that_is_nan_is_the_models_fault(tmp_path):
    edit_weights(save_reward_model(tmp_path), lambda weights: weights["score.weight"].fill_(torch.nan))
    with pytest.raises(UnusableModel, match="reward_repo"):
        ClassifierReward(tmp_path, None).score(CHAT, ["Hello"])
