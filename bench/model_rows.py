"""Language models and NAMM beside transformers, in float32."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import BIN, LADON, ROOT, Row, Server, Setting, peer, require, run, seconds_between, serve

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The paper's policy, which keeps every token whatever its parameters. So ladon attends to as much as the peer does.
KEEPING_NAMM = ["policy=bam", "selection=topk", "cache_size=null"]
PAPER_SIZES = ["model=smollm2", "update_every=512", "hidden_size=32"]
MEMBERS = 16


def texts(count: int) -> list[str]:
    """Each has more than 1,100 tokens. It starts at another paragraph of prompts.txt, and goes round to that one."""
    paragraphs = (ROOT / "bench/prompts.txt").read_text().strip().split("\n\n")
    return ["\n\n".join(paragraphs[2 * i :] + paragraphs[: 2 * i]) for i in range(count)]


def ask(transformers: Server, text: str, length: int | None, new: int, exactly: bool = False) -> tuple[float, Any]:
    seconds, result = transformers.ask(json.dumps({"text": text, "length": length, "new": new, "exactly": exactly}))
    answer = json.loads(result)
    require(length in (None, len(answer["prompt"])), f"a prompt has {len(answer['prompt'])} tokens, not {length}")
    return seconds, answer


def generate(setting: Setting) -> Iterator[Row]:
    program = [str(BIN / "bench_generate"), "ladon.app=null", "ladon.nprocs=1", *PAPER_SIZES]
    plain = Row("1,100 tokens and 32 new ones on SmolLM2-135M")
    policy = Row("the same with NAMM keeping every token; the peer is ladon without a policy")
    with (
        serve([*peer("generate_peer.py"), SMOLLM2], setting.folder) as transformers,
        serve([*program, "policy=full"], setting.folder) as without,
        serve([*program, *KEEPING_NAMM], setting.folder) as with_namm,
    ):
        for turn in range(1 + setting.rounds):
            theirs, result = ask(transformers, texts(1)[0], 1100, 32, exactly=True)
            request = " ".join(map(str, [32, *result["prompt"]]))
            (ours, tokens), (with_policy, same) = without.ask(request), with_namm.ask(request)
            expected = " ".join(map(str, [1131, *result["new"]]))
            require(tokens == same == expected, f"the tokens differ:\n{expected}\n{tokens}\n{same}")
            if turn > 0:
                plain.pairs.append((theirs, ours))
                policy.pairs.append((ours, with_policy))
    yield from (plain, policy)


@dataclass(frozen=True)
class Work:
    """One generation of 16 members, as a task whose right answers are those of transformers."""

    settings: list[str]
    prompts: list[str]
    length: int | None
    new: int

    def write_task(self, transformers: Server, folder: Path) -> float:
        """Returns the seconds that transformers takes for all prompts, once each."""
        ask(transformers, self.prompts[0], 8, 2)
        answers = [ask(transformers, prompt, self.length, self.new) for prompt in self.prompts]
        records = [{"input": "", "context": each["context"], "answers": [each["answer"]]} for _, each in answers]
        task = folder / "task"
        task.mkdir(exist_ok=True)
        (task / "task.yaml").write_text(f"template: '{{context}}'\nmax_new_tokens: {self.new}\nfirst_line: false\n")
        (task / "test.jsonl").write_text(json.dumps(records[0] | {"context": "A"}) + "\n")
        (task / "train.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return sum(seconds for seconds, _ in answers)

    def run(self, folder: Path, *more: str) -> float:
        """The seconds from asking for the members to having told their fitness. One prompt is held out."""
        short = ["max_iters=0", "normalize_scores=false", "baselines=none", "task_sampler.validation_fraction=0.01"]
        task = ["task=folder", "task_sampler.tasks=[task]", f"evolution_algorithm.pop_size={MEMBERS}"]
        _, log = run([LADON, "-cn", "namm", *KEEPING_NAMM, *self.settings, *task, *short, *more], folder)
        require("Iteration 0: fitness 1.0000" in log, f"ladon's answers are not those of transformers:\n{log}")
        return seconds_between(log, "Validation at iteration 0:", "Iteration 0:")


def beside_transformers(work: Work, model: str, label: str, setting: Setting, rounds: int) -> Row:
    """The peer's calls are alike, so one for each prompt is timed, and counted for every member."""
    row = Row(f"a NAMM generation of {MEMBERS} members and 4 prompts, {label}")
    with serve([*peer("generate_peer.py"), model], setting.folder) as transformers:
        for _ in range(rounds):
            call = work.write_task(transformers, setting.folder) / len(work.prompts)
            row.pairs.append((call * 4 * MEMBERS, work.run(setting.folder, "ladon.nprocs=1")))
    return row


def on_two_ranks(work: Work, label: str, setting: Setting, rounds: int) -> Row:
    row = Row(f"{label} on two ranks of one thread; the peer is one rank")
    for _ in range(rounds):
        one, two = (work.run(setting.folder, "ladon.threads=1", f"ladon.nprocs={count}") for count in (1, 2))
        row.pairs.append((one, two))
    return row


def demo_generation(setting: Setting) -> Iterator[Row]:
    records = map(json.loads, (ROOT / "data/surnames/test.jsonl").read_text().splitlines()[:5])
    work = Work([], [f"{record['context']}\nFull name: {record['input']}" for record in records], None, 4)
    yield beside_transformers(work, str(ROOT / "data/tiny-llama"), "on the demo's model", setting, setting.rounds)
    yield on_two_ranks(work, "that generation", setting, setting.rounds)


# A round of these takes minutes, so they get a third of the rounds.


def generation(setting: Setting) -> Iterator[Row]:
    work = Work([*PAPER_SIZES, "members_together=16"], texts(5), 1100, 32)
    yield beside_transformers(work, SMOLLM2, "of 1,100 tokens on SmolLM2", setting, max(setting.rounds // 3, 1))


def ranks(setting: Setting) -> Iterator[Row]:
    work = Work(PAPER_SIZES, texts(2), 600, 32)
    with serve([*peer("generate_peer.py"), SMOLLM2], setting.folder) as transformers:
        work.write_task(transformers, setting.folder)
    yield on_two_ranks(
        work, "a generation on one prompt of 600 tokens on SmolLM2", setting, max(setting.rounds // 3, 1)
    )
