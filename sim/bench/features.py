"""Time features/main.go as a compiled program, as a cell under Jupyter, and under rulelab run."""

import os
import subprocess
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import v4

PROGRAM = Path(__file__).parent / "features"


def times(output: str) -> dict[str, str]:
    rows = [line.split("\t") for line in output.splitlines() if "\t" in line]
    return {name: " / ".join(f"{1e3 * float(s):,.0f}" for s in seconds) for name, *seconds in rows}


def main() -> None:
    notebook = v4.new_notebook(cells=[v4.new_code_cell((PROGRAM / "main.go").read_text())])
    library = subprocess.check_output(["go", "run", "."], cwd=PROGRAM, text=True)
    with tempfile.TemporaryDirectory() as folder:
        nbformat.write(notebook, Path(folder, "features.ipynb"))
        run = subprocess.check_output(["rulelab", "run", "features.ipynb"], cwd=folder, text=True, stderr=subprocess.DEVNULL)
        os.environ["JUPYTER_DATA_DIR"] = folder
        subprocess.run(["rulelab", "install"], check=True, capture_output=True)
        NotebookClient(notebook, kernel_name="rulelab").execute()
    cell = "".join(output.get("text", "") for output in notebook.cells[0].outputs)

    print("Milliseconds at the size named / at ten times that.\n")
    print("| Feature | Library | Cell | `rulelab run` |\n|---|--:|--:|--:|")
    for name in times(library):
        print(f"| {name} | {' | '.join(times(output)[name] for output in (library, cell, run))} |")


if __name__ == "__main__":
    main()
