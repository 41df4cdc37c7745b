"""Time features/main.go as a compiled program, as a cell under Jupyter, and under rulelab run, and measure its memory."""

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


def peak_megabytes(program: Path, name: str) -> str:
    """Do one feature at each scale, each time in a new process."""
    peaks = []
    for scale in [1, 10]:
        only = {**os.environ, "ONLY": f"{scale} {name}"}
        status = subprocess.check_output([program], env=only, text=True, stderr=subprocess.DEVNULL)
        kilobytes = int(status.split("VmHWM:")[1].split()[0])
        peaks.append(f"{kilobytes / 1024:,.0f}")
    return " / ".join(peaks)


def main() -> None:
    notebook = v4.new_notebook(cells=[v4.new_code_cell((PROGRAM / "main.go").read_text())])
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "features")
        subprocess.run(["go", "build", "-o", program], cwd=PROGRAM, check=True)
        library = subprocess.check_output([program], text=True, stderr=subprocess.DEVNULL)
        peaks = {name: peak_megabytes(program, name) for name in times(library)}
        nbformat.write(notebook, Path(folder, "features.ipynb"))
        run = subprocess.check_output(["rulelab", "run", "features.ipynb"], cwd=folder, text=True, stderr=subprocess.DEVNULL)
        os.environ["JUPYTER_DATA_DIR"] = folder
        subprocess.run(["rulelab", "install"], check=True, capture_output=True)
        NotebookClient(notebook, kernel_name="rulelab").execute()
    cell = "".join(output.get("text", "") for output in notebook.cells[0].outputs)

    print("Milliseconds and megabytes on the usual items / on ten times as many.\n")
    print("| Feature | Library | Cell | `rulelab run` | Peak MB |\n|---|--:|--:|--:|--:|")
    for name in times(library):
        print(f"| {name} | {' | '.join(times(output)[name] for output in (library, cell, run))} | {peaks[name]} |")


if __name__ == "__main__":
    main()
