"""Time rules typed in a cell beside JAX and Numba, on all cores.

    python compare.py [WORD ...]     only the rows whose names hold one of the words

Our time is that of the whole call in the cell, with tracing, compiling, records
and metrics. A peer's leaves out its compiling, and it records only its last error.
Each side's time is the least of its tries.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat
import numpy as np
from nbformat import v4
from numpy.typing import NDArray

HERE = Path(__file__).parent
TRIES = 3
Matrix = NDArray[np.float64]


@dataclass
class Row:
    """One comparison. The matrices have a column per item."""

    name: str
    rule: str  # a variable of rules.txt
    x: Matrix
    y: Matrix
    hidden: int
    networks: int
    epochs: int
    rate: float = 0.005
    depth: int = 0  # if set, the row is the peer script's own job
    batch: int = 0

    def one_hot(self) -> bool:
        return np.array_equal(self.x, np.eye(len(self.x)))

    def flops(self) -> float:
        """Count the dense products that one epoch cannot do without."""
        # Feedback takes two more, with the targets' nonzero elements; inference takes two a step.
        products = 3 + {"space": 2 * np.count_nonzero(self.y) / self.y.size, "alignment": 0, "predictive": 2 * 20}[self.rule]
        inputs = 0 if self.one_hot() else 2 * len(self.x)
        if self.rule != "space" and not self.batch and self.x.shape[1] <= len(self.x):  # the dual form
            inputs = min(inputs, self.x.shape[1])
        return float(2 * self.hidden * self.x.shape[1] * (products * len(self.y) + inputs))


def tree(*branching: int) -> Matrix:
    items = np.arange(np.prod(branching))
    groups = np.cumprod([1, *branching])
    return np.array([items // (len(items) // n) == k for n in groups for k in range(n)], float)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def dense(units: int, items: int) -> Matrix:
        return rng.normal(scale=1 / np.sqrt(units), size=(units, items))

    def orthonormal(units: int, items: int) -> Matrix:
        """Dense inputs that a linear network can fit, without which feedback makes it diverge."""
        return np.asarray(np.linalg.qr(dense(units, items)).Q, float)

    def binary(depth: int, hidden: int, networks: int, epochs: int, rate: float = 0.005) -> Row:
        name = f"tree of {2**depth}, {hidden} hidden"
        return Row(name, "space", np.eye(2**depth), tree(*[2] * depth), hidden, networks, epochs, rate, depth * (rate == 0.005))

    yield binary(2, 32, 256, 10000)
    yield binary(3, 32, 128, 10000)
    yield Row("tree of 8, 32 hidden, dense inputs", "space", orthonormal(8, 8), tree(2, 2, 2), 32, 128, 10000)
    yield binary(4, 64, 64, 2000)
    yield Row("tree of 27, 37 hidden", "space", np.eye(27), tree(3, 3, 3), 37, 64, 3000)
    yield binary(5, 128, 32, 500)
    yield binary(6, 256, 16, 300)
    yield Row("tree of 105, 113 hidden, 111 dense inputs", "space", orthonormal(111, 105), tree(3, 5, 7), 113, 16, 500, 0.001)
    yield Row("61 items, 99 hidden, 45 dense features", "space", orthonormal(67, 61), dense(45, 61), 99, 32, 1000, 0.001)
    yield binary(9, 64, 16, 100, 0.0005)
    for rule, name in [("alignment", "feedback alignment"), ("predictive", "predictive coding")]:
        slow = 5 if rule == "predictive" else 1
        yield Row(f"{name}, 8-32-15", rule, np.eye(8), tree(2, 2, 2), 32, 64, 5000 // slow)
        for networks, label in [(4, ""), (1, ", one network")]:
            yield Row(f"{name}, 784-256-10, 128 items{label}", rule, dense(784, 128), dense(10, 128), 256, networks, 200, 0.0005)
        x, y = dense(784, 2048), dense(10, 2048)
        for batch, label in [(0, ""), (32, " in batches of 32"), (1, " one at a time")]:
            yield Row(f"{name}, 784-256-10, 2,048 items{label}", rule, x, y, 256, 2, 30, 0.00005, batch=batch)


def seconds_in_a_cell(row: Row, folder: Path) -> float:
    options = f"sim.Options{{Epochs: {row.epochs}, Hidden: []int{{{row.hidden}}}, Rate: {row.rate}, Batch: {row.batch}, Seed: 1}}"
    etas = f"sweep.Linear(-0.002, 0.002, {row.networks // 8})"
    axes = f'sweep.Over("gamma", sweep.Linear(-0.5, 1.5, 8)...), sweep.Over("eta", {etas}...)'
    sweep_options = "Train: o"
    if row.rule != "space":
        options, axes, sweep_options = options[:-1] + ", Units: sim.Tanh}", "", f"Train: o, Seeds: {row.networks}"
    call = f"result := sweep.Grid(ds, {row.rule}, sweep.Options{{{sweep_options}}}, {axes})"
    diverged = "mat.Sum(result.Diverged()) > 0"
    if row.networks == 1:
        call, diverged = f"result := sim.Train(ds, {row.rule}, o)", "result.Diverged"
    timed = (
        f'began := time.Now()\n{call}\nfmt.Println("seconds", time.Since(began).Seconds())\nif {diverged} {{ panic("diverged") }}'
    )
    sources = [(HERE / "rules.txt").read_text(), f'ds := dataset.LoadPair("x.npy", "y.npy")\no := {options}', *[timed] * TRIES]
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources]), folder / "bench.ipynb")
    output = subprocess.check_output(["rulelab", "run", "bench.ipynb", "-o", "done.ipynb"], cwd=folder, text=True)
    return min(float(line.split()[1]) for line in output.splitlines() if line.startswith("seconds"))


def peer_micros(row: Row, peer: str, folder: Path) -> float:
    sizes = [f"--rules={row.networks}", f"--hidden={row.hidden}", f"--epochs={row.epochs}"]
    command = [str(HERE / "peers" / "rule_space.py"), peer, f"--depth={row.depth}"]
    if not row.depth:
        command = [str(HERE / "other_jobs.py"), peer, row.rule, f"--rate={row.rate}", f"--batch={row.batch}"]
    tries: list[float] = []
    while len(tries) < TRIES and sum(tries) * row.networks * row.epochs < 5e6:
        tries.append(float(subprocess.check_output([sys.executable, *command, *sizes], cwd=folder)))
    return min(tries)


def peak_flops() -> float:
    """Measure the arithmetic limit as OpenBLAS's rate on a large product."""
    a = np.ones((2000, 2000))
    best = 0.0
    for _ in range(5):
        start = time.perf_counter()
        np.matmul(a, a)
        best = max(best, 2 * len(a) ** 3 / (time.perf_counter() - start))
    return best


def main() -> None:
    peak = peak_flops()
    print(f"Microseconds per network per epoch, on {os.cpu_count()} cores. The limit is {peak / 1e9:.0f} GFLOP/s.\n")
    print("| Job | rulelab | JAX | Numba | Speed-up | Share of the limit |\n|---|--:|--:|--:|--:|--:|")
    for row in rows():
        if sys.argv[1:] and not any(word in row.name for word in sys.argv[1:]):
            continue
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            np.save(folder / "x.npy", row.x.T)
            np.save(folder / "y.npy", row.y.T)
            ours = seconds_in_a_cell(row, folder) / row.networks / row.epochs * 1e6
            peers = {"jax": peer_micros(row, "jax", folder)}
            if row.rule == "space" and row.one_hot() and len(row.x) <= 64:  # beyond that it takes minutes
                peers["numba"] = peer_micros(row, "numba", folder)
        times = " | ".join(f"{float(f'{t:.4g}'):,g}" if t else "" for t in [ours, peers["jax"], peers.get("numba")])
        share = row.flops() / ours * 1e6 / peak
        shown = f"{share:.0%}" if share <= 1 else ""  # the compiler has found an order with fewer operations
        print(f"| {row.name} | {times} | {min(peers.values()) / ours:.1f}× | {shown} |", flush=True)


if __name__ == "__main__":
    main()
