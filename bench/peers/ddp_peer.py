"""One of two ranks of PyTorch's DDP. Usage: ddp_peer.py RANK CHECKPOINT DATA BATCH_SIZE STEPS

Each round trains from the checkpoint for twice STEPS, and gives the seconds of the second half and the last loss.
"""

# mypy: disable-error-code="import-not-found"

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from rounds import report
from safetensors.torch import load_file
from torch.nn import functional


def load_mlp(checkpoint: Path) -> Any:
    weights = load_file(checkpoint / "model.safetensors")
    layers = []
    for i in range(len(weights) // 2):
        layer = torch.nn.Linear(*reversed(weights[f"layers.{i}.weight"].shape))
        layer.load_state_dict({name: weights[f"layers.{i}.{name}"] for name in ("weight", "bias")})
        layers += [layer, torch.nn.ReLU()]
    return torch.nn.Sequential(*layers[:-1])


def load_llama(checkpoint: Path) -> Any:
    from transformers import AutoModelForCausalLM

    return AutoModelForCausalLM.from_pretrained(checkpoint).train()


def mlp_loss(model: Any, rows: Any) -> Any:
    return functional.mse_loss(model(rows[:, :-1]), rows[:, -1:])


def llama_loss(model: Any, rows: Any) -> Any:
    return functional.cross_entropy(model(rows[:, :-1], use_cache=False).logits.flatten(0, 1), rows[:, 1:].flatten())


def read_examples(data: Path, checkpoint: Path) -> Any:
    lines = data.read_text().splitlines()
    if data.suffix == ".csv":
        return torch.tensor([[float(cell) for cell in line.split(",")] for line in lines[1:]])
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    texts = (tokenizer.encode(json.loads(line)["text"], add_special_tokens=False) for line in lines)
    return torch.tensor([[tokenizer.bos_token_id, *text, tokenizer.eos_token_id] for text in texts])


def main() -> None:
    rank, checkpoint, data = int(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])
    batch_size, steps = int(sys.argv[4]), int(sys.argv[5])
    load, loss_of = (load_mlp, mlp_loss) if data.suffix == ".csv" else (load_llama, llama_loss)
    shares = read_examples(data, checkpoint).unflatten(0, (-1, 2, batch_size // 2))[:, rank]
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", init_method=f"file://{data}.store", rank=rank, world_size=2)
    for _ in sys.stdin:
        model = torch.nn.parallel.DistributedDataParallel(
            load(checkpoint), gradient_as_bucket_view=True, broadcast_buffers=False
        )
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, weight_decay=0, fused=True)
        for step in range(2 * steps):
            if step == steps:
                start = time.perf_counter()
            loss = loss_of(model, shares[step % len(shares)])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        report(time.perf_counter() - start, loss.item())


if __name__ == "__main__":
    main()
