"""A rule typed in a cell gives the authors' weights, on each instruction set that this processor has."""

import json
import os
import subprocess
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbformat import v4

HERE = Path(__file__).parent


def dense(rows):
    return f"mat.NewDense({len(rows)}, {len(rows[0])}, []float64{{{', '.join(map(repr, np.ravel(rows).tolist()))}}})"


@pytest.mark.parametrize("isa", ["go", "avx2", "avx512", "neon"])
def test_a_typed_rule_matches_the_authors(isa, tmp_path):
    env = {**os.environ, "RULELAB_ISA": isa}
    if isa not in subprocess.check_output(["rulelab", "version"], env=env, text=True).split():
        pytest.skip(f"this processor has no {isa}")
    cases = json.loads((HERE / "testdata" / "rule-space.json").read_text())
    sources = [(HERE / "bench" / "rules.txt").read_text()]
    for i, case in enumerate(cases):
        start = ", ".join(map(dense, case["start"]))
        options = f"sim.Options{{Epochs: {case['epochs']}, Rate: {case['rate']}, Start: []*mat.Dense{{{start}}}, Snapshots: -1}}"
        typed = f'space.With("gamma", {case["gamma"]}).With("eta", {case["eta"]})'
        sources.append(f'sim.Train(dataset.New({dense(case["x"])}, {dense(case["y"])}), {typed}, {options}).Save("{i}.npz")')
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources]), tmp_path / "cases.ipynb")
    subprocess.run(["rulelab", "run", "-q", "cases.ipynb"], cwd=tmp_path, env=env, check=True)
    for i, case in enumerate(cases):
        with np.load(tmp_path / f"{i}.npz") as run:
            for name, want in zip(["W1", "W2"], case["end"], strict=True):
                np.testing.assert_allclose(run[name], want, rtol=0, atol=1e-6, err_msg=case["name"])
