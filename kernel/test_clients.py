"""The programs that people run kernels with."""

import subprocess
import sys

import jupyter_kernel_test
import nbclient
import nbformat
import pexpect
import pytest


class TestConformance(jupyter_kernel_test.KernelTests):
    kernel_name = "rulelab"
    language_name = "go"
    file_extension = ".go"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "oh")'
    completion_samples = ({"text": "math.Sqr", "matches": {"Sqrt", "Sqrt2", "SqrtE", "SqrtPi", "SqrtPhi"}},)
    complete_code_samples = ("1", "x := 1", "func f() {\n}\n")
    incomplete_code_samples = ("func f() {", "x := []int{1,", "s := `a")
    invalid_code_samples = ("1 +* )",)
    code_generate_error = 'panic("oh")'
    code_execute_result = ({"code": "6 * 7", "result": "42"}, {"code": "math.Sqrt(2.25)", "result": "1.5"})
    code_display_data = (
        {"code": 'display.HTML("<b>a</b>")', "mime": "text/html"},
        {"code": 'display.Markdown("*a*")', "mime": "text/markdown"},
        {"code": "display.Show(fig.Line([]float64{0, 1}, []float64{0, 1}))", "mime": "image/png"},
    )
    code_history_pattern = "6 ? 7"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "math.Sqrt"
    code_clear_output = "display.Clear()"
    test_pager = None  # the protocol has deprecated payloads


class TestWelcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "rulelab"
    support_iopub_welcome = True


def test_nbclient(write_notebook):
    nb = nbformat.read(write_notebook("h := display.NewHandle(1)", "h.Show(2); 3", "missing", "4"), 4)
    with pytest.raises(nbclient.exceptions.CellExecutionError, match="missing"):
        nbclient.NotebookClient(nb, timeout=30).execute()
    nbformat.validate(nb)
    assert [c.outputs[0].data["text/plain"] for c in nb.cells[:2]] == ["2", "3"]
    assert nb.cells[3].outputs == []


def test_papermill(write_notebook, tmp_path):
    source = write_notebook('// defaults\nepochs, rate, name, bias := 10, 0.1, "a", false', "fmt.Print(epochs, rate, name, bias)")

    def printed(*options):
        out = tmp_path / "out.ipynb"
        subprocess.run([sys.executable, "-m", "papermill", source, out, *options], check=True, timeout=60)
        return nbformat.read(out, 4).cells[-1].outputs[0].text

    assert printed() == "10 0.1afalse"
    # papermill has no Go, but what it writes for C# is Go too.
    options = "-l .net-csharp -p epochs 500 -p rate 0.25 -p name η -p bias True"
    assert printed(*options.split()) == "500 0.25ηtrue"


def test_jupyter_console():
    arguments = ["-m", "jupyter_console", "--kernel=rulelab", "--simple-prompt", "--no-confirm-exit"]
    with pexpect.spawn(sys.executable, arguments, encoding="utf-8", timeout=60) as console:
        console.expect(r"In \[1\]")
        console.sendline("x := 6")
        console.expect(r"In \[2\]")
        console.sendline("x * 7")
        console.expect(r"Out\[2\]: .*42")
        console.expect(r"In \[3\]")
        console.sendline('name := display.Input("Who" + "? "); fmt.Println("hello", name)')
        console.expect(r"Who\? ")
        console.sendline("Ada")
        console.expect("hello Ada")
        console.expect(r"In \[4\]")
        console.sendeof()
        console.expect(pexpect.EOF)
