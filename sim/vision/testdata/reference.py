"""Write weights files with torchvision, and train its networks as package vision should.

    python reference.py DIR [RESNET]

DIR holds trials.safetensors, from the Go test. RESNET is a file of pretrained
weights to use in place of random ones.
"""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torchvision import models

Taps = Callable[[models.AlexNet | models.ResNet, Tensor], Iterator[Tensor]]


def alexnet_taps(net: models.AlexNet, x: Tensor) -> Iterator[Tensor]:
    for layer in net.features:
        x = layer(x)
        if not isinstance(layer, nn.Conv2d):
            yield x


def resnet_taps(net: models.ResNet, x: Tensor) -> Iterator[Tensor]:
    x = net.relu(net.bn1(net.conv1(x)))
    yield x
    for stage in (net.maxpool, net.layer1, net.layer2, net.layer3, net.layer4):
        x = stage(x)
        yield x


def train(name: str, net: nn.Module, taps: Taps, trials: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the first trial's features and gradients, each trial's loss, and the last weights."""
    net.eval()
    learned = {
        f"{layer}.{part}": p
        for layer, module in net.named_modules()
        if isinstance(module, nn.Conv2d)
        for part, p in module.named_parameters()
    }
    learned["readout"] = nn.Parameter(trials[f"{name}.readout"].clone())
    optimiser = torch.optim.SGD(learned.values(), 1e-4, momentum=0.9)
    results: dict[str, Tensor] = {}
    losses: list[Tensor] = []
    for target, label in zip(trials["targets"], trials["labels"], strict=True):
        pair = torch.stack([target, trials["reference"]])[:, None].expand(-1, 3, -1, -1)
        features = torch.cat([tap.flatten(1) for tap in taps(net, pair)], 1)
        loss = F.binary_cross_entropy_with_logits((learned["readout"] * (features[0] - features[1])).sum(), label)
        optimiser.zero_grad()
        loss.backward()
        if not losses:
            results = {f"gradient.{key}": p.grad.clone() for key, p in learned.items() if p.grad is not None}
            results["features"] = features[0].detach()
        losses.append(loss.detach())
        optimiser.step()
    return results | {key: p.detach() for key, p in learned.items()} | {"losses": torch.stack(losses)}


class Intruder:
    """Makes a folder if it is ever unpickled."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Callable[[str], None], tuple[str]]:
        return os.mkdir, (str(self.path),)


def write_variants(folder: Path, alexnet: models.AlexNet, resnet: models.ResNet) -> None:
    """Write AlexNet's convolutions as people save them, and files that must be refused."""
    convs = {key: w for key, w in alexnet.state_dict().items() if key.startswith("features")}
    save_file(convs, folder / "plain.safetensors")
    torch.save(convs, folder / "plain.pth")
    torch.save(convs, folder / "legacy.pth", _use_new_zipfile_serialization=False)
    torch.save({key: nn.Parameter(w.double()) for key, w in convs.items()}, folder / "parameters.pth")
    torch.save({"epoch": 3, "state_dict": {f"module.{key}": w for key, w in convs.items()}}, folder / "checkpoint.pth")
    strided = {key: w.contiguous(memory_format=torch.channels_last) if w.dim() == 4 else w for key, w in convs.items()}
    torch.save(strided, folder / "strided.pth")
    for kind, dtype in (("half", torch.float16), ("bfloat", torch.bfloat16)):
        rounded = {key: w.to(dtype) for key, w in convs.items()}
        save_file(rounded, folder / f"{kind}.safetensors")
        torch.save(rounded, folder / f"{kind}.pth")

    torch.save(alexnet.features, folder / "module.pth")
    torch.save(convs | {"extra": Intruder(folder / "intruded")}, folder / "intruder.pth")
    torch.save(models.squeezenet1_1().state_dict(), folder / "squeezenet.pth")
    torch.save(nn.Linear(3, 3).state_dict(), folder / "linear.pth")
    save_file(resnet.state_dict() | {"layer1.2.conv1.weight": torch.zeros(64, 64, 3, 3)}, folder / "deeper.safetensors")


def main(folder: Path, pretrained: str | None = None) -> None:
    torch.manual_seed(1)
    torch.set_num_threads(1)
    alexnet, resnet = models.alexnet(), models.resnet18()
    for module in resnet.modules():
        if isinstance(module, nn.BatchNorm2d):
            for scale in (module.weight, module.running_var):
                nn.init.uniform_(torch.as_tensor(scale), 0.5, 1.2)
            for shift in (module.bias, module.running_mean):
                nn.init.normal_(torch.as_tensor(shift), 0, 0.1)
    if pretrained:
        resnet.load_state_dict(load_file(pretrained))
    write_variants(folder, alexnet, resnet)
    trials = load_file(folder / "trials.safetensors")
    for name, net, taps in (("alexnet", alexnet, alexnet_taps), ("resnet18", resnet, resnet_taps)):
        torch.save(net.state_dict(), folder / f"{name}.pth")
        save_file(train(name, net, taps, trials), folder / f"{name}.results")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
