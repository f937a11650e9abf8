"""transformers' greedy `generate`. Usage: generate_peer.py MODEL DEVICE DTYPE

A request is JSON: {"text": ..., "length": tokens of the prompt or null, "new": the most new tokens, "exactly": bool}.
"""

# mypy: disable-error-code="import-not-found"

import json
import sys
from typing import Any

import torch
from rounds import serve_rounds
from transformers import AutoModelForCausalLM, AutoTokenizer


def main() -> None:
    name, device, dtype = sys.argv[1:]
    model = AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, dtype)).to(device)
    tokenizer = AutoTokenizer.from_pretrained(name)

    def generate(line: str) -> tuple[list[int], list[int]]:
        request = json.loads(line)
        prompt = [tokenizer.bos_token_id, *tokenizer.encode(request["text"], add_special_tokens=False)]
        prompt = prompt[: request["length"]]
        ids = torch.tensor([prompt], device=device)
        ending: dict[str, Any] = {"eos_token_id": []} if request["exactly"] else {}
        output = model.generate(
            ids, attention_mask=torch.ones_like(ids), do_sample=False, max_new_tokens=request["new"], **ending
        )
        return prompt, output[0, len(prompt) :].tolist()

    def describe(tokens: tuple[list[int], list[int]]) -> str:
        context, answer = (tokenizer.decode(part, skip_special_tokens=True) for part in tokens)
        return json.dumps({"prompt": tokens[0], "new": tokens[1], "context": context, "answer": answer})

    serve_rounds(generate, describe)


if __name__ == "__main__":
    main()
