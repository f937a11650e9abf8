"""Language models and NAMM beside transformers and llama.cpp."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import BIN, LADON, ROOT, Row, Server, Setting, peer, require, run, seconds_between, serve

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The paper's policy, which keeps every token whatever its parameters. So ladon attends to as much as the peer does.
KEEPING_NAMM = ["policy=bam", "selection=topk", "cache_size=null"]
# The peer always begins a prompt with BOS.
PAPER_SIZES = ["model=smollm2", "model.add_bos_token=true", "update_every=512", "hidden_size=32"]
MEMBERS = 16
PROMPT_TOKENS, NEW_TOKENS = 1100, 32
ONE_ANSWER = f"{PROMPT_TOKENS:,} tokens and {NEW_TOKENS} new ones on SmolLM2-135M"


@dataclass(frozen=True)
class Place:
    """Where both sides compute, and in which type."""

    device: str = "cpu"
    dtype: str = "float32"
    python: str = sys.executable

    def __str__(self) -> str:
        return f"in {self.dtype}" + ("" if self.device == "cpu" else f" on {self.device}")

    def settings(self) -> list[str]:
        return [f"device={self.device}", f"model.dtype={self.dtype}"]

    def transformers(self, model: str, setting: Setting) -> AbstractContextManager[Server]:
        return serve([*peer("generate_peer.py", self.python), model, self.device, self.dtype], setting.folder)

    def ladon(self, policy: list[str], setting: Setting) -> AbstractContextManager[Server]:
        program = [str(BIN / "bench_generate"), "ladon.app=null", "ladon.nprocs=1"]
        return serve([*program, *PAPER_SIZES, *self.settings(), *policy], setting.folder)


FLOAT32, BFLOAT16 = Place(), Place(dtype="bfloat16")


def cpu_places() -> list[Place]:
    """The fastest comes last. Without instructions for bfloat16, transformers takes minutes in it."""
    return [FLOAT32, BFLOAT16] if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else [FLOAT32]


def leave_out(rows: str, reason: str) -> None:
    print(f"Left out: {rows}, since {reason}.", file=sys.stderr)


def texts(count: int) -> list[str]:
    """Each has more than 1,100 tokens. It starts at another paragraph of prompts.txt, and goes round to that one."""
    paragraphs = (ROOT / "bench/prompts.txt").read_text().strip().split("\n\n")
    return ["\n\n".join(paragraphs[2 * i :] + paragraphs[: 2 * i]) for i in range(count)]


def ask(transformers: Server, text: str, length: int | None, new: int, exactly: bool = False) -> tuple[float, Any]:
    seconds, result = transformers.ask(json.dumps({"text": text, "length": length, "new": new, "exactly": exactly}))
    answer = json.loads(result)
    require(length in (None, len(answer["prompt"])), f"a prompt has {len(answer['prompt'])} tokens, not {length}")
    return seconds, answer


def one_answer(transformers: Server) -> tuple[float, str, list[str]]:
    """Returns the seconds, the same request for bench_generate, and the result that it should give."""
    seconds, result = ask(transformers, texts(1)[0], PROMPT_TOKENS, NEW_TOKENS, exactly=True)
    request = " ".join(map(str, [NEW_TOKENS, *result["prompt"]]))
    return seconds, request, [str(number) for number in (PROMPT_TOKENS + NEW_TOKENS - 1, *result["new"])]


def compare_tokens(result: str, expected: list[str], place: Place) -> str:
    """Returns a row's note. In bfloat16, rounding may choose another token, and the texts then go their own ways."""
    found = result.split()
    same = len(os.path.commonprefix([found, expected])) - 1
    least = NEW_TOKENS if place.dtype == "float32" else 1
    require(same >= least and len(found) == len(expected), f"the tokens differ:\n{found}\n{expected}")
    return "" if same == NEW_TOKENS else f"the first {same} tokens agree"


def generate_in(place: Place, setting: Setting) -> Iterator[Row]:
    plain = Row(f"{ONE_ANSWER} {place}; the peer is transformers")
    policy = Row("the same with NAMM keeping every token; the peer is ladon without a policy")
    with (
        place.transformers(SMOLLM2, setting) as transformers,
        place.ladon(["policy=full"], setting) as without,
        place.ladon(KEEPING_NAMM, setting) as with_namm,
    ):
        for turn in range(1 + setting.rounds):
            theirs, request, expected = one_answer(transformers)
            (ours, tokens), (with_policy, same) = without.ask(request), with_namm.ask(request)
            plain.note, policy.note = (
                compare_tokens(tokens, expected, place),
                compare_tokens(same, tokens.split(), place),
            )
            if turn > 0:
                plain.pairs.append((theirs, ours))
                policy.pairs.append((ours, with_policy))
    yield from (plain, policy)


def ladons_request(setting: Setting) -> str:
    """One for rows in which transformers takes no part."""
    with FLOAT32.transformers(SMOLLM2, setting) as transformers:
        return one_answer(transformers)[1]


def generate(setting: Setting) -> Iterator[Row]:
    for place in cpu_places():
        yield from generate_in(place, setting)
    row = Row(f"{ONE_ANSWER} {BFLOAT16}; the peer is ladon {FLOAT32}")
    request = ladons_request(setting)
    with FLOAT32.ladon(["policy=full"], setting) as wide, BFLOAT16.ladon(["policy=full"], setting) as narrow:
        for turn in range(1 + setting.rounds):
            (theirs, expected), (ours, tokens) = wide.ask(request), narrow.ask(request)
            row.note = compare_tokens(tokens, expected.split(), BFLOAT16)
            if turn > 0:
                row.pairs.append((theirs, ours))
    yield row


def time_llama_cpp(setting: Setting, kind: str, flash: int, *more: str) -> float:
    """llama-bench reads as many tokens as ladon, which never reads the last that it writes."""
    threads = os.environ.get("OMP_NUM_THREADS", str(len(os.sched_getaffinity(0))))
    work = ["-p", "0", "-n", "0", "-pg", f"{PROMPT_TOKENS},{NEW_TOKENS - 1}", "-r", "1", "-t", threads, "-ngl", "0"]
    command = [str(setting.llama_bench), "-m", f"{kind}.gguf", "-fa", str(flash), *work, "-o", "json", *more]
    return float(json.loads(run(command, setting.folder)[1])[0]["avg_ns"]) / 1e9


def llama_cpp(setting: Setting) -> Iterator[Row]:
    """Each side first tries its types, and llama.cpp also its two kinds of attention."""
    if setting.llama_bench is None:
        leave_out("llama.cpp", "--llama-bench was not given")
        return
    run(["env", f"PYTHONPATH={ROOT / '.deps/gguf'}", *peer("write_gguf.py"), SMOLLM2, "."], setting.folder)
    flash = min((0, 1), key=lambda each: time_llama_cpp(setting, "F16", each, "--no-warmup"))
    kind = min(("F32", "F16", "BF16"), key=lambda each: time_llama_cpp(setting, each, flash, "--no-warmup"))
    request = ladons_request(setting)
    with FLOAT32.ladon(["policy=full"], setting) as wide, BFLOAT16.ladon(["policy=full"], setting) as narrow:
        servers = {FLOAT32: wide, BFLOAT16: narrow}
        place = min(servers, key=lambda each: min(servers[each].ask(request)[0] for _ in range(2)))
        row = Row(f"{ONE_ANSWER}, each side in its fastest unquantised type; the peer is llama.cpp")
        row.note = f"ladon {place}; llama.cpp in {kind}, {'with' if flash else 'without'} flash attention"
        for _ in range(setting.rounds):
            row.pairs.append((time_llama_cpp(setting, kind, flash), servers[place].ask(request)[0]))
    yield row


@dataclass(frozen=True)
class Work:
    """One generation of 16 members, as a task whose right answers are those of transformers."""

    settings: list[str]
    prompts: list[str]
    length: int | None
    new: int
    place: Place = FLOAT32

    def write_task(self, transformers: Server, folder: Path) -> float:
        """Returns the seconds that transformers takes for all prompts, once each."""
        ask(transformers, self.prompts[0], 8, 2)
        answers = [ask(transformers, prompt, self.length, self.new) for prompt in self.prompts]
        records = [{"input": "", "context": each["context"], "answers": [each["answer"]]} for _, each in answers]
        task = folder / "task"
        task.mkdir(exist_ok=True)
        rules = {"template": "{context}", "chat_template": False, "max_new_tokens": self.new, "first_line": False}
        (task / "task.yaml").write_text(json.dumps(rules))
        (task / "test.jsonl").write_text(json.dumps(records[0] | {"context": "A"}) + "\n")
        (task / "train.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return sum(seconds for seconds, _ in answers)

    def run(self, folder: Path, *more: str) -> float:
        """The seconds from asking for the members to having told their fitness. One prompt is held out."""
        short = ["max_iters=0", "normalize_scores=false", "baselines=none", "task_sampler.validation_fraction=0.01"]
        task = ["task=folder", "task_sampler.tasks=[task]", f"evolution_algorithm.pop_size={MEMBERS}"]
        settings = [*KEEPING_NAMM, *self.settings, *self.place.settings(), *task, *short, *more]
        _, log = run([LADON, "-cn", "namm", *settings], folder)
        # The fitness is the share of words in common. In bfloat16 an answer may go its own way after some tokens.
        fitness = re.findall(r"Iteration 0: fitness ([\d.]+)", log)
        least = 1 if self.place.dtype == "float32" else 0.5
        require(bool(fitness) and float(fitness[0]) >= least, f"ladon's answers are not those of transformers:\n{log}")
        return seconds_between(log, "Validation at iteration 0:", "Iteration 0:")


def beside_transformers(work: Work, model: str, label: str, setting: Setting, rounds: int) -> Row:
    """The peer's calls are alike, so one for each prompt is timed, and counted for every member."""
    row = Row(f"a NAMM generation of {MEMBERS} members and 4 prompts, {label}")
    with work.place.transformers(model, setting) as transformers:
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


# A round of these takes up to a minute or two, so they get a third of the rounds.


def generation_in(place: Place, setting: Setting) -> Row:
    work = Work([*PAPER_SIZES, "members_together=16"], texts(5), PROMPT_TOKENS, NEW_TOKENS, place)
    label = f"of {PROMPT_TOKENS:,} tokens on SmolLM2 {place}"
    return beside_transformers(work, SMOLLM2, label, setting, max(setting.rounds // 3, 1))


def generation(setting: Setting) -> Iterator[Row]:
    for place in cpu_places():
        yield generation_in(place, setting)


def gpu_fault(setting: Setting) -> str | None:
    if not Path("/dev/nvidiactl").exists():
        return "this machine has none"
    probe = [setting.gpu_python, "-c", "import torch, transformers; assert torch.cuda.is_available()"]
    if not shutil.which(setting.gpu_python) or subprocess.run(probe, capture_output=True).returncode != 0:
        return f"{setting.gpu_python} lacks transformers or PyTorch for CUDA; see --gpu-python"
    _, log = run([LADON, "-cn", "namm", "ladon.nprocs=1", "eval_only=true", "baselines=none"], setting.folder)
    return "ladon is built without CUDA; see LADON_LIBTORCH in docs/install.md" if "GPUs: 0" in log else None


def gpu(setting: Setting) -> Iterator[Row]:
    if fault := gpu_fault(setting):
        leave_out("the rows on a GPU", fault)
        return
    for dtype in ("float32", "bfloat16"):
        place = Place("cuda", dtype, os.path.abspath(shutil.which(setting.gpu_python) or setting.gpu_python))
        yield from generate_in(place, setting)
        yield generation_in(place, setting)


def ranks(setting: Setting) -> Iterator[Row]:
    work = Work(PAPER_SIZES, texts(2), 600, 32)
    with work.place.transformers(SMOLLM2, setting) as transformers:
        work.write_task(transformers, setting.folder)
    yield on_two_ranks(
        work, "a generation on one prompt of 600 tokens on SmolLM2", setting, max(setting.rounds // 3, 1)
    )
