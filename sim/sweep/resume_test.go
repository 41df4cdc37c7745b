package sweep_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/rule"
	"rulelab/sim/sweep"
)

func TestKilledAtRandomAndResumed(t *testing.T) {
	dir := t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	kills := 0
	for ; kills < 12 && records(dir) < studyRuns; kills++ {
		target, cmd := records(dir)+1+random.IntN(100), child(dir)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		eventually(t, "some runs are kept", func() bool { return records(dir) >= target })
		_ = cmd.Process.Kill() // it may have finished
		_ = cmd.Wait()
	}
	t.Logf("%d kills left %d of %d records", kills, records(dir), 2*studyRuns)
	wantSame(t, must(study(dir, nil)), must(study("", nil)))
	// A kill between a run's two records is all that can repeat one.
	if extra := records(dir) - 2*studyRuns; extra < 0 || extra > kills*runtime.GOMAXPROCS(0) {
		t.Errorf("%d records were written twice", extra)
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs ulimit")
	}
	dir := t.TempDir()
	out, err := exec.Command("sh", append([]string{"-c", `ulimit -f 17 && exec "$@"`, "sh"}, child(dir).Args...)...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "cannot keep finished work") || !strings.Contains(string(out), "file too large") {
		t.Fatalf("error %v, output:\n%s", err, out)
	}
	before := records(dir)
	resumed := must(study(dir, nil))
	wantSame(t, resumed, must(study("", nil)))
	if extra := records(dir) - 2*studyRuns; before == 0 || extra > runtime.GOMAXPROCS(0) {
		t.Errorf("%d records were kept, and %d written twice", before, extra)
	}
}

func TestTornFileIsReported(t *testing.T) {
	dir := t.TempDir()
	o := sweep.Options{Train: quick, Dir: dir}
	want := must(sweep.Grid(tree, space, o, gammas, etas))
	path := recordFiles(dir)[0]
	if err := os.Truncate(path, must(os.Stat(path)).Size()-5); err != nil {
		t.Fatal(err)
	}
	got := must(sweep.Grid(tree, space, o, gammas, etas))
	wantSame(t, got, want)
	if len(got.Notes) != 1 || !strings.Contains(got.Notes[0], filepath.Base(path)) || records(dir) != 6 {
		t.Errorf("%d records, and notes %q", records(dir), got.Notes)
	}
}

func TestOnlyWhatChangedIsTrained(t *testing.T) {
	hebb := func(strength float64) *rule.Rule {
		return rule.New("mine", func(n *rule.Net) {
			n.Learn(1, "hebb", n.Const(strength).Mul(n.Param("gamma", 0).Add(n.Param("eta", 0))).Mul(n.W(1)))
		})
	}
	type call struct {
		ds   *dataset.Set
		r    *rule.Rule
		o    sweep.Options
		axes []sweep.Axis
	}
	dir := t.TempDir()
	for _, step := range []struct {
		name   string
		change func(*call)
		want   int
	}{
		{"first", func(*call) {}, 6},
		{"again", func(*call) {}, 0},
		{"axes swapped", func(c *call) { c.axes = []sweep.Axis{etas, gammas} }, 0},
		{"a value more", func(c *call) { c.axes[1] = sweep.Over("eta", 0.01, 0.02) }, 3},
		{"a seed more", func(c *call) { c.o.Seeds = 2 }, 6},
		{"the second seed alone", func(c *call) { c.o.Train.Seed++ }, 0},
		{"another seed", func(c *call) { c.o.Train.Seed = 99 }, 6},
		{"rule edited", func(c *call) { c.r = hebb(0.002) }, 6},
		{"data edited", func(c *call) { c.ds.Y.Set(0, 0, 0.5) }, 6},
		{"option edited", func(c *call) { c.o.Train.Units = sim.Tanh }, 6},
		{"one axis", func(c *call) { c.axes = c.axes[:1] }, 3},
		{"fixed parameter edited", func(c *call) { c.axes, c.r = c.axes[:1], c.r.With("eta", 1) }, 3},
		{"metric edited", func(c *call) { c.o.Stamp, c.o.Metrics["m"] = "2", midway }, 6},
	} {
		c := call{tree.Clone(), hebb(0.001), sweep.Options{Train: quick, Stamp: "1", Metrics: sweep.Metrics{"m": firstWeight}}, []sweep.Axis{gammas, etas}}
		step.change(&c)
		want := must(sweep.Grid(c.ds, c.r, c.o, c.axes...))
		before := records(dir)
		c.o.Dir = dir
		wantSame(t, must(sweep.Grid(c.ds, c.r, c.o, c.axes...)), want)
		if trained := (records(dir) - before) / 2; trained != step.want {
			t.Errorf("%s: trained %d runs, want %d", step.name, trained, step.want)
		}
	}
}
