"""What peft, transformers and TorchScript make of ladon's files. Each command prints a JSON object of numbers."""

import json
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file


def recorded(run):
    return load_file(f"{run}/inputs.safetensors")["inputs"], load_file(f"{run}/outputs.safetensors")["outputs"]


def distance(left, right):
    return (left - right).abs().max().item()


@torch.no_grad()
def adapters(*runs):
    """Each run has an adapter and a merged model, and RUN-seen what ladon computes with the adapter."""
    from peft import AutoPeftModelForCausalLM
    from transformers import AutoModelForCausalLM

    found = {}
    for run in runs:
        tokens, logits = recorded(f"{run}-seen")
        model = AutoPeftModelForCausalLM.from_pretrained(f"{run}/checkpoints/last").eval()
        found[f"{run}/peft"] = distance(model(tokens).logits, logits)
        with model.disable_adapter():
            found[f"{run}/base"] = distance(model(tokens).logits, logits)
        merged = AutoModelForCausalLM.from_pretrained(f"{run}/merged").eval()
        found[f"{run}/merged"] = distance(merged(tokens).logits, logits)
        model.save_pretrained(f"{run}-saved")
    return found


@torch.no_grad()
def resnet(run):
    """Compares with transformers' ResNet, which has the same arithmetic under other names."""
    import re

    from huggingface_hub import hf_hub_download
    from transformers import ResNetConfig, ResNetModel

    published = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    del published["fc.weight"], published["fc.bias"]
    rules = [
        (r"^conv1", "embedder.embedder.convolution"),
        (r"^bn1", "embedder.embedder.normalization"),
        (r"^layer(\d)", lambda match: f"encoder.stages.{int(match[1]) - 1}.layers"),
        (r"conv(\d)", lambda match: f"layer.{int(match[1]) - 1}.convolution"),
        (r"bn(\d)", lambda match: f"layer.{int(match[1]) - 1}.normalization"),
        (r"downsample\.0", "shortcut.convolution"),
        (r"downsample\.1", "shortcut.normalization"),
    ]
    renamed = published
    for pattern, replacement in rules:
        renamed = {re.sub(pattern, replacement, name): tensor for name, tensor in renamed.items()}
    model = ResNetModel(ResNetConfig(layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512])).eval()
    model.load_state_dict(renamed)
    images, features = recorded(f"{run}-seen")
    trained = load_file(f"{run}/checkpoints/last/model.safetensors")
    return {
        "features": distance(model(images).pooler_output.flatten(1), features),
        "largest": features.max().item(),
        "trunk": max(distance(trained["trunk." + name], tensor) for name, tensor in published.items()),
    }


class Net(torch.nn.Module):
    def __init__(self, dropout):
        super().__init__()
        self.hidden = torch.nn.Sequential(
            torch.nn.Linear(5, 8), torch.nn.BatchNorm1d(8), torch.nn.GELU(), torch.nn.Dropout(dropout)
        )
        self.head = torch.nn.Linear(8, 3)
        self.register_buffer("centre", torch.zeros(8))

    def forward(self, rows):
        hidden = self.hidden(rows)
        outputs = self.head(hidden * (1 + self.centre))
        if self.training:
            self.centre = 0.9 * self.centre + 0.1 * hidden.detach().mean(0)
        return outputs


class Counting(torch.nn.Linear):
    def __init__(self):
        super().__init__(5, 3)
        self.calls = 0

    def forward(self, rows):
        self.calls += 1
        return torch.nn.functional.linear(rows, self.weight, self.bias)


class Masking(torch.nn.Linear):
    def __init__(self):
        super().__init__(2, 1, bias=False)

    def forward(self, rows, targets: torch.Tensor | None = None, mask: torch.Tensor | None = None):
        assert targets is None
        return torch.nn.functional.linear(rows if mask is None else rows * mask, self.weight)


def scripts():
    torch.jit.script(Masking()).save("masking.pt")
    torch.manual_seed(0)
    torch.jit.script(Net(0.3).eval()).save("dropping.pt")
    torch.jit.script(Net(0.0)).save("plain.pt")
    torch.jit.script(Counting()).save("counting.pt")
    rows = torch.randn(4, 5)
    torch.jit.trace(Net(0.3).eval(), rows).save("traced_eval.pt")
    torch.jit.trace(Net(0.3).hidden, rows, check_trace=False).save("traced_train.pt")
    torch.save(Net(0.0).state_dict(), "pickled.pt")
    save_file({f"module.{name}": tensor for name, tensor in Net(0.0).state_dict().items()}, "wrapped.safetensors")

    # Steps on a table that is one batch, and then the loss on it in evaluation mode.
    classes = torch.arange(12) % 3
    rows = torch.randn(12, 5) + classes[:, None]
    lines = [",".join(map(repr, row.tolist())) + f",{label}" for row, label in zip(rows, classes.tolist(), strict=True)]
    Path("rows.csv").write_text("\n".join(["a,b,c,d,e,label", *lines]) + "\n")
    rows = (rows - rows.mean(0)) / rows.std(0, correction=0)
    model = Net(0.0)
    model.load_state_dict(torch.jit.load("plain.pt").state_dict())
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(8):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(rows), classes)
        loss.backward()
        optimizer.step()
    return {"loss": loss.item(), "test_loss": torch.nn.functional.cross_entropy(model.eval()(rows), classes).item()}


if __name__ == "__main__":
    print(json.dumps({"adapters": adapters, "resnet": resnet, "scripts": scripts}[sys.argv[1]](*sys.argv[2:])))
