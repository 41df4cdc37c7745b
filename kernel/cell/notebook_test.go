package cell_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"rulelab/kernel/cell"
	"rulelab/stdlib/display/displaytest"
)

// timeLimit is far more than any cell here needs.
const timeLimit = time.Minute

// A notebook is a session under test.
type notebook struct {
	testing.TB
	session *cell.Session
	count   int
}

func newNotebook(t testing.TB) *notebook {
	t.Helper()
	s, err := cell.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return &notebook{TB: t, session: s}
}

// try runs a cell. One that writes "interrupt me" to standard error is interrupted a moment later.
func (n *notebook) try(code string) (*displaytest.Recorder, *cell.Error) {
	n.Helper()
	ctx, cancel := context.WithTimeout(n.Context(), timeLimit)
	defer cancel()
	n.count++
	n.session.SetCount(n.count)
	out := &displaytest.Recorder{Answers: []string{"12 apples", "second line"}}
	err := n.session.Execute(ctx, code, interrupter{out, cancel})
	failure, ok := errors.AsType[*cell.Error](err)
	if err != nil && !ok {
		n.Fatalf("the error is a %T", err)
	}
	return out, failure
}

const interruptMe = `print("interrupt me")`

type interrupter struct {
	*displaytest.Recorder
	interrupt func()
}

func (i interrupter) Stderr() io.Writer { return i }

func (i interrupter) Write(p []byte) (int, error) {
	if string(p) == "interrupt me" {
		time.AfterFunc(30*time.Millisecond, i.interrupt)
	}
	return i.Recorder.Stderr().Write(p)
}

// must runs a cell that has to succeed, and returns what it prints and displays.
func (n *notebook) must(code string) string {
	n.Helper()
	out, err := n.try(code)
	if err != nil {
		n.Fatalf("%s\n%s", code, strings.Join(err.Traceback, "\n"))
	}
	return out.Text("stdout", "result")
}

// TestReferenceCells runs cases in which yaegi by itself goes wrong.
func TestReferenceCells(t *testing.T) {
	data, err := os.ReadFile("testdata/cells.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name      string
		Cells     []string
		Stdout    string `json:"expect_stdout"`
		Fails     bool   `json:"expect_error"`
		Interrupt *int   `json:"interrupt_cell"`
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate) // one case sets it
			n, last := newNotebook(t), len(c.Cells)-1
			for i, code := range c.Cells[:last] {
				if c.Interrupt != nil && *c.Interrupt == i {
					code = interruptMe + ";" + code
				}
				if _, err := n.try(code); err != nil {
					t.Log(strings.Join(err.Traceback, "\n"))
				}
			}
			out, err := n.try(c.Cells[last])
			if (err != nil) != c.Fails || out.Text("stdout") != c.Stdout {
				t.Errorf("printed %q with error %v, want %q", out.Text("stdout"), err, c.Stdout)
			}
		})
	}
}
