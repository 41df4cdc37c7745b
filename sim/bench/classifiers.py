"""Time classifiers of Fashion-MNIST beside JAX and PyTorch, in float32 and on all cores.

    python classifiers.py [--quick] [WORD ...]     only the rows whose names hold one of the words

Our rule is typed in a cell, and our time is that of the whole call in a new process: tracing, compiling,
copying the data, and the loss and accuracy on all items before training and after each epoch.
It is the least of a few tries, divided by the epochs. The column "Two records" is the same with only the
first and last record. A peer's time is that of its fastest epoch, without compiling or any record.
The data is Debian's package dataset-fashion-mnist.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import v4

HERE = Path(__file__).parent
DATA = "/usr/share/datasets/fashion-mnist"
RATES = {"sgd": 0.05, "adam": 0.001}  # the peers', for the mean over a batch

LEARN = """
dW1 = rate * E1*X';  db1 = rate * rowsums(E1)
dW2 = rate * E2*A1'; db2 = rate * rowsums(E2)
dW3 = rate * E3*A2'; db3 = rate * rowsums(E3)
"""
RULES = {
    "backprop": """
A1 = H1; A2 = H2
E3 = Y - Yhat
E2 = (H2 > 0) .* (W3'*E3)
E1 = (H1 > 0) .* (W2'*E2)""",
    "feedback": """
state B2 = (2*uniform(W2') - 1) / sqrt(128)
state B3 = (2*uniform(W3') - 1) / sqrt(10)
A1 = H1; A2 = H2
E3 = Y - Yhat
E2 = (H2 > 0) .* (B3*E3)
E1 = (H1 > 0) .* (B2*E2)""",
    "predictive": """
Z = W1*X + b1
V1 = Z
V2 = W2*relu(V1) + b2
repeat 10 {
    E2 = V2 - (W2*relu(V1) + b2)
    E3 = Y - softmax(W3*relu(V2) + b3)
    V1 += 0.1 * ((V1 > 0) .* (W2'*E2) - (V1 - Z))
    V2 += 0.1 * ((V2 > 0) .* (W3'*E3) - E2)
}
A1 = relu(V1); A2 = relu(V2)
E1 = V1 - Z
E2 = V2 - (W2*A1 + b2)
E3 = Y - softmax(W3*A2 + b3)""",
}
NAMES = {"backprop": "backpropagation", "feedback": "feedback alignment", "predictive": "predictive coding"}


@dataclass
class Job:
    """One comparison."""

    rule: str
    optimiser: str
    hidden: str = "256,128"
    batch: int = 64
    offset: float = 0  # added to each pixel

    def name(self) -> str:
        parts = [NAMES[self.rule], {"sgd": "plain steps", "adam": "Adam"}[self.optimiser]]
        if (self.hidden, self.batch) != (Job.hidden, Job.batch):
            parts.append(f"784-{self.hidden.replace(',', '-')}-10 in batches of {self.batch}")
        if self.offset:
            parts.append("no zeros")
        return ", ".join(parts)


@dataclass
class Result:
    """What one side took for an epoch, and the share of the test set that it then gets right."""

    seconds: float
    right: float
    megabytes: float


def jobs() -> Iterator[Job]:
    for rule in RULES:
        for optimiser in RATES:
            yield Job(rule, optimiser)
    yield Job("backprop", "sgd", offset=0.01)
    yield Job("backprop", "adam", offset=0.01)
    yield Job("backprop", "adam", "100,100", 32)
    yield Job("backprop", "adam", "512,256", 128)
    yield Job("backprop", "sgd", "512,512")
    yield Job("backprop", "sgd", batch=256)


def execute(command: list[str], folder: Path) -> Result:
    """Run a command that prints its seconds and its share of right answers."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed:\n{output}")
    seconds, right = re.findall(r"^([\d.]+) ([\d.]+)$", output, re.MULTILINE)[-1]
    return Result(float(seconds), float(right), usage.ru_maxrss / 1024)


def ours(job: Job, epochs: int, every: int, folder: Path) -> Result:
    """Train in a cell, with a record every so many epochs."""
    load = f'train, test, err := dataset.LoadMNIST("{DATA}")\nif err != nil {{ panic(err) }}'
    if job.offset:
        load += f"\nfor _, ds := range []*dataset.Set{{train, test}} {{ floats.AddConst({job.offset}, ds.X.RawMatrix().Data) }}"
    rule, rate = ("rule.Adam(mine)", RATES["adam"]) if job.optimiser == "adam" else ("mine", RATES["sgd"] / job.batch)
    timed = f"""began := time.Now()
run := sim.Train(train, {rule}, sim.Options{{
    Hidden: []int{{{job.hidden}}}, Units: sim.ReLU, Bias: true, Output: sim.Softmax,
    Batch: {job.batch}, Epochs: {epochs}, Every: {every}, Rate: {rate}, Float32: true}})
seconds := time.Since(began).Seconds()
fmt.Println(seconds/{epochs}, metric.Correct(run.On(test)))"""
    sources = [load, "%%rule mine" + RULES[job.rule] + LEARN, timed]
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources]), folder / "bench.ipynb")
    return execute(["rulelab", "run", "bench.ipynb", "-o", "done.ipynb"], folder)


def peer(name: str, job: Job, epochs: int, folder: Path) -> Result:
    options = [f"--{option}={value}" for option, value in vars(job).items()]
    command = [sys.executable, str(HERE / "peers" / "classifier.py"), name, f"--epochs={epochs}", *options]
    return execute(command, folder)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true", help="one try of three epochs, beside JAX alone")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    epochs, tries = (3, 1) if options.quick else (10, 3)
    for name in ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]:  # they would hold the peers back
        os.environ.pop(name, None)

    print(f"Seconds per epoch, over {epochs} epochs on {os.cpu_count()} cores. After a slash is JAX's figure.\n")
    print("| Job | rulelab | Two records | JAX | PyTorch | Speed-up | With two records | Right | Peak MB |")
    print("|---" + "|--:" * 8 + "|")
    for job in jobs():
        if options.words and not any(word in job.name() for word in options.words):
            continue
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            mine, bare = (
                min((ours(job, epochs, every, folder) for _ in range(tries)), key=lambda result: result.seconds)
                for every in [1, epochs]
            )
            jax = peer("jax", job, epochs, folder)
            times = [jax.seconds]
            if job.rule == "backprop" and not options.quick:
                times.append(peer("torch", job, 3, folder).seconds)
        torch = f"{times[1]:.3f}" if times[1:] else ""
        print(
            f"| {job.name()} | {mine.seconds:.3f} | {bare.seconds:.3f} | {jax.seconds:.3f} | {torch} |"
            f" {min(times) / mine.seconds:.1f}× | {min(times) / bare.seconds:.1f}× |"
            f" {mine.right:.1%} / {jax.right:.1%} | {mine.megabytes:.0f} / {jax.megabytes:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
