package cell_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestScripts runs the notebooks in testdata/*.cells. A line "== name" starts a notebook, and
// "--" its next cell. Within a cell, lines that start with these marks say what is expected:
//
//	>  the next line of its output and result
//	!  some of its traceback, with later lines of "!" following directly; otherwise it succeeds
//	~  some of its standard error or notes
//
// The cell is interrupted a moment after it passes a statement "interrupt()".
func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.cells")
	if err != nil || len(files) == 0 {
		t.Fatal("no scripts:", err)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, script := range strings.Split("\n"+string(data), "\n== ")[1:] {
			name, cells, _ := strings.Cut(script, "\n")
			t.Run(name, func(t *testing.T) {
				n := newNotebook(t)
				for text := range strings.SplitSeq(cells, "\n--\n") {
					n.expect(text)
				}
			})
		}
	}
}

func (n *notebook) expect(text string) {
	marked := map[string][]string{}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		mark, rest, _ := strings.Cut(line, " ")
		if len(mark) != 1 || !strings.Contains(">!~", mark) {
			mark, rest = "", line
		}
		marked[mark] = append(marked[mark], rest)
	}
	part := func(mark string) string { return strings.Join(marked[mark], "\n") }
	code := strings.ReplaceAll(part(""), "interrupt()", interruptMe)
	out, err := n.try(code)
	traceback := ""
	if err != nil {
		traceback = strings.Join(err.Traceback, "\n")
	}
	if (err != nil) != (marked["!"] != nil) || !strings.Contains(traceback, part("!")) || strings.Contains(traceback, "ǃ") {
		n.Fatalf("%s\nfailed with:\n%s\nwant:\n%s", part(""), traceback, part("!"))
	}
	if got := strings.TrimSuffix(out.Text("stdout", "result"), "\n"); got != part(">") {
		n.Fatalf("%s\ngave:\n%s\nwant:\n%s", part(""), got, part(">"))
	}
	if got := out.Text("stderr", "display"); !strings.Contains(got, part("~")) {
		n.Fatalf("%s\nwrote to standard error:\n%s\nwant:\n%s", part(""), got, part("~"))
	}
}
