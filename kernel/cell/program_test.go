package cell_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestPrograms pastes each program of testdata/programs, and compares its output with that of "go run".
func TestPrograms(t *testing.T) {
	files, err := filepath.Glob("testdata/programs/*.go")
	if err != nil || len(files) == 0 {
		t.Fatal("no programs:", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			compiled, err := exec.CommandContext(t.Context(), "go", "run", file).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, compiled)
			}
			out, failure := newNotebook(t).try(string(source))
			if failure != nil {
				t.Error(strings.Join(failure.Traceback, "\n"))
			}
			got, want := strings.Split(out.Text("stdout"), "\n"), strings.Split(string(compiled), "\n")
			if len(got) != len(want) {
				t.Errorf("got %d lines, want %d", len(got), len(want))
			}
			for i := range min(len(got), len(want)) {
				if got[i] != want[i] {
					t.Errorf("line %d\n got: %s\nwant: %s", i+1, got[i], want[i])
				}
			}
		})
	}
}
