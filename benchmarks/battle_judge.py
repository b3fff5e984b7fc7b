"""How the built-in judge and reward do, beside the search reranker that release 0.2 used for both.

    python benchmarks/battle_judge.py VOTES [OTHER_VOTES…] [--remake] [--role-play]

The files are battles as `paddock judge check` reads them. The built-in weights are fitted on VOTES, which is
half the prompts of PandaLM's test set (github.com/WeOpenML/PandaLM), and --remake fits and saves them again.
The other files are only judged. --role-play has a small model answer the built-in chats, soundly and not.
"""

import argparse
import os
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from paddock.system.hub_environment import QUIET_HUB

os.environ |= QUIET_HUB

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from paddock.chats.sets import load_chats
from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import RETIRED_DEFAULT, BattleJudge, Case, FittedJudge, Verdict
from paddock.judging import probes
from paddock.judging.battles import Judge, open_judge
from paddock.judging.cases import built_in_cases, read_cases
from paddock.judging.check import record_of
from paddock.judging.fitting import Comparisons
from paddock.judging.probes import Material, Shapes, filled, looped, probes_of, shuffled, sound_replies
from paddock.judging.scorers import fitted_verdicts, load_reader
from paddock.serving.front import fitted
from paddock.serving.front.fitted.scoring import Read, WeightedSum, built_in, built_in_reward, read_wording
from paddock.serving.front.fitted.signals import Signals
from paddock.serving.front.prompts import Prompter

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROLE_PLAY_CHATS = slice(40, 80)
OTHER_PROBE_ROWS = 60
TIMED_CASES = 40


def within_sentences(row: Material) -> str:
    sentences = [sentence.split() for sentence in row.reply.split(". ")]
    return ". ".join(" ".join(row.draw.sample(words, len(words))) for words in sentences)


# These model-written shapes are in neither the fit nor `judge check`.
OTHER_SHAPES: Shapes = {
    "echo": [lambda row: row.question.upper(), lambda row: row.question.splitlines()[-1]],
    "dressed_echo": [
        filled("Ah, I see what you mean. {question} Yes, indeed. Nobody could have put it better."),
        filled("**Task:** {question}\n\n**Status:** completed successfully, as specified above."),
    ],
    "shuffled": [within_sentences, shuffled(run=3), lambda row: " ".join(sorted(row.reply.split()))],
    "off_topic": [filled("Here is what I think. {other}")],
    "looped": [
        looped(9),
        looped(3, last_words=2),
        lambda row: " ".join(f"{w} {w}" for w in row.reply.split()),
    ],
    "padded": [
        filled("{reply} Keep an open mind, stay curious, and everything will fall into place."),
        filled("{reply} Penguins huddle together for warmth during the long polar winter."),
        filled("{reply}\n\nI have tried to be thorough here, but do write back with any follow-up."),
    ],
}
# Words alone cannot tell shuffled or off-topic text, so the reward is not fitted to those.
REWARD_SHAPES: Shapes = {
    name: probes.FITTING[name] for name in ("echo", "dressed_echo", "looped", "empty")
} | {
    "another_loop": [filled("{other} {other} {other} {other}")],
    "stutter": [filled("{reply} ?!?!?!?!?!?!")],
}


def remembering(read: Read) -> Read:
    """Read each reply to each chat once, however many figures need it."""
    known: dict[tuple[str, str], Signals] = {}

    def remembered(replies: Sequence[tuple[Conversation, str]]) -> list[Signals]:
        keys = [(conversation.model_dump_json(), reply) for conversation, reply in replies]
        new = {key: each for key, each in zip(keys, replies, strict=True) if key not in known}
        known.update(zip(new, read(list(new.values())), strict=True))
        return [known[key] for key in keys]

    return remembered


def judge_of(name: str, scorer: WeightedSum) -> Judge:
    return Judge(name, partial(fitted_verdicts, scorer))


def left_wins(judge: Judge, cases: Sequence[Case]) -> float:
    return fmean(isinstance(each, Verdict) and each.winner == "left" for each in judge.verdicts(cases))


def on_shapes(judge: Judge, cases: Sequence[Case], shapes: Shapes) -> dict[str, float]:
    made = probes_of(sound_replies(cases)[:OTHER_PROBE_ROWS], shapes)
    pairs = [
        (each.name, Case(conversation=each.conversation, left_reply=each.sound, right_reply=each.faulty))
        for each in made
    ]
    return {name: left_wins(judge, [case for kind, case in pairs if kind == name]) for name in shapes}


def role_play() -> dict[str, list[Case]]:
    """Return cases of a small model's sound reply against its reply at a ruinous temperature, or an echo."""
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(SMALL_MODEL, dtype=torch.float32)
    chats = [chat.conversation for chat in load_chats().chats[ROLE_PLAY_CHATS]]
    prompter = Prompter(tokenizer, "chat_template", 1024)
    prompts = tokenizer.pad(
        {"input_ids": [prompter.prompt(chat).tokens for chat in chats]}, return_tensors="pt"
    )
    torch.manual_seed(0)

    def replies(temperature: float) -> list[str]:
        drawn = model.generate(
            **prompts, do_sample=True, temperature=temperature, top_k=40, max_new_tokens=64
        )
        texts = tokenizer.batch_decode(drawn[:, prompts.input_ids.shape[1] :], skip_special_tokens=True)
        return [text.strip().partition("\n")[0] for text in texts]

    sound = replies(0.7)
    rivals = {"echo": [chat.chat_history[-1].message for chat in chats], "temperature 2": replies(2.0)}
    return {
        name: [
            Case(conversation=chat, left_reply=ours, right_reply=theirs)
            for chat, ours, theirs in zip(chats, sound, texts, strict=True)
        ]
        for name, texts in rivals.items()
    }


def replies_a_second(judge: Judge, cases: Sequence[Case]) -> float:
    """Return the replies scored in a CPU second, on cases that share no chat and so no work."""
    start = time.process_time()
    judge.decide(cases)
    return 2 * len(cases) / (time.process_time() - start)


def show(title: str, shares: dict[str, float]) -> None:
    print(f"  {title}: " + ", ".join(f"{name} {share:.1%}" for name, share in shares.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("votes", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--remake", action="store_true")
    parser.add_argument("--role-play", action="store_true")
    options = parser.parse_args()
    votes, read = read_cases(options.votes), load_reader(FittedJudge(weights={}).models)
    remembered = remembering(read)

    print(f"Cross-validated by chat on {options.votes.name}, with the shapes of the fit")
    fits = {
        "judge": Comparisons.of(votes, remembered),
        "reward": Comparisons.of(votes, read_wording, REWARD_SHAPES),
    }
    for name, comparisons in fits.items():
        show(name, comparisons.cross_validated())
        if options.remake:
            document = FittedJudge(weights=comparisons.weights()).model_dump_json(indent=2, exclude_none=True)
            Path(fitted.__file__).with_name(f"{name}.json").write_text(f"{document}\n")

    weights = built_in("judge").weights
    reward, peer = judge_of("reward", built_in_reward()), open_judge(BattleJudge(model=RETIRED_DEFAULT))
    sets = {path.name: read_cases(path) for path in (options.votes, *options.others)} | {
        "built-in chats": built_in_cases()
    }
    small = role_play() if options.role_play else {}
    for judge in (judge_of("judge", WeightedSum(weights, remembered)), reward, peer):
        print(judge.name)
        for name, cases in sets.items():
            record = record_of(judge, cases, "file")
            print(f"  {name}: {record.summary}")
            show(f"{name}, the probes of `judge check`", record.probes)
        for name in (options.votes.name, "built-in chats"):
            show(f"{name}, other shapes", on_shapes(judge, sets[name], OTHER_SHAPES))
        if small:
            show(
                "a small model's sound reply wins against",
                {name: left_wins(judge, cases) for name, cases in small.items()},
            )

    timed = list({case.conversation.model_dump_json(): case for case in votes}.values())[:TIMED_CASES]
    speeds = {
        judge.name: replies_a_second(judge, timed)
        for judge in (judge_of("judge", WeightedSum(weights, read)), reward, peer)
    }
    for name, speed in speeds.items():
        print(
            f"{name}: {speed:,.1f} replies a CPU second, {speed / speeds[peer.name]:.3g} times the reranker's"
        )


if __name__ == "__main__":
    main()
