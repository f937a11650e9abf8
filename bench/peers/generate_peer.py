"""transformers' greedy `generate` in float32. Usage: generate_peer.py MODEL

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
    model = AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])

    def generate(line: str) -> tuple[list[int], list[int]]:
        request = json.loads(line)
        prompt = [tokenizer.bos_token_id, *tokenizer.encode(request["text"], add_special_tokens=False)]
        prompt = prompt[: request["length"]]
        ids = torch.tensor([prompt])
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
