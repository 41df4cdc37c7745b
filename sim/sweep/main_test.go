package sweep_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rulelab/sim"
	"rulelab/sim/sweep"
)

// childCommand makes the test binary run the study below, in a process that a test can kill.
const childCommand = "child-sweep"

// gateVariable names a file. While it exists, the metric "gated" waits at the study's last gamma.
const gateVariable = "RULELAB_TEST_GATE"

var served = sweep.Metrics{
	"gated": func(run *sim.Run) float64 {
		for gate := os.Getenv(gateVariable); run.Params["gamma"] == 1; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(gate); err != nil {
				break
			}
		}
		return midway(run)
	},
	"broken": func(*sim.Run) float64 { panic("no such neuron") },
}

func study(dir string, cluster *sweep.Slurm) (*sweep.Result, error) {
	o := sweep.Options{Train: sim.Options{Epochs: 40, Hidden: []int{3}, Scale: 0.1}, Seeds: 2, Dir: dir, Slurm: cluster, Stamp: "1", Metrics: sweep.Metrics{"gated": served["gated"]}}
	return sweep.Grid(tree, space, o, sweep.Over("gamma", sweep.Linear(-1, 1, 21)...), sweep.Over("eta", sweep.SignedLog(1e-4, 0.5, 10)...))
}

const studyRuns = 2 * 21 * 21

func TestMain(m *testing.M) {
	sweep.Serve(served)
	if len(os.Args) < 3 || os.Args[1] != childCommand {
		os.Exit(m.Run())
	}
	var cluster *sweep.Slurm
	if len(os.Args) > 3 {
		cluster = &sweep.Slurm{Tasks: 2}
	}
	g, err := study(os.Args[2], cluster)
	if fmt.Println(g, err); err != nil {
		os.Exit(1)
	}
}

func child(args ...string) *exec.Cmd {
	return exec.Command(must(os.Executable()), append([]string{childCommand}, args...)...)
}

// eventually waits for a condition, with a limit that only a hang can reach.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(began) > 2*time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func recordFiles(dir string) (paths []string) {
	for _, name := range must(fs.Glob(os.DirFS(dir), "*/*.records")) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// records counts the whole records in dir. The study has two for each run.
func records(dir string) (n int) {
	for _, path := range recordFiles(dir) {
		n += strings.Count(string(must(os.ReadFile(path))), "\n")
	}
	return n
}
