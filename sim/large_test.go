package sim_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/rule"
)

// pictures returns items of which most inputs are zero, each in the class of its largest among the first few.
func pictures(t *testing.T, inputs, classes, items int) *dataset.Set {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(inputs, items, nil), mat.NewDense(classes, items, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return max(0, float64(rng.IntN(200)-120)/80) }, x)
	for j := range items {
		y.Set(floats.MaxIdx(mat.Col(nil, j, x)[:classes]), j, 1)
	}
	ds, err := dataset.New(x, y)
	if err != nil {
		t.Fatal(err)
	}
	return ds
}

func TestALargeClassifierIsTheSameOnAnyCores(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow under emulation")
	}
	ds := pictures(t, 500, 5, 1300)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first *sim.Run
	for _, cores := range []int{1, 2, 5} {
		runtime.GOMAXPROCS(cores)
		run := train(t, ds, rule.Adam(rule.Backprop()), sim.Options{
			Hidden: []int{150}, Units: sim.ReLU, Output: sim.Softmax, Batch: 48, Epochs: 2, Rate: 0.001, Float32: true,
		})
		if first == nil {
			first = run
		}
		if !mat.Equal(run.Weights[0], first.Weights[0]) || !slices.Equal(run.Loss, first.Loss) {
			t.Errorf("on %d cores the losses are %v, and on one %v", cores, run.Loss, first.Loss)
		}
	}

	var hidden, drive mat.Dense
	hidden.Mul(first.Weights[0], ds.X)
	hidden.Apply(func(_, _ int, x float64) float64 { return max(0, x) }, &hidden)
	drive.Mul(first.Weights[1], &hidden)
	want := 0.0
	for j := range drive.RawMatrix().Cols {
		want += floats.LogSumExp(mat.Col(nil, j, &drive)) - mat.Dot(drive.ColView(j), ds.Y.ColView(j))
	}
	if got := first.Loss[2]; math.Abs(got-want) > 1e-5*want || got >= first.Loss[0] {
		t.Errorf("the losses are %v, and the last must be lower and %v", first.Loss, want)
	}
}

func TestAPlainFunctionSeesEachBatchOfALargeNetwork(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const batch = 48
	ds := pictures(t, 500, 5, 2*batch)
	addFirstItem := rule.Func("first item", nil, func(v *rule.Values) []*mat.Dense {
		change := mat.NewDense(150, 500, nil)
		change.SetRow(0, mat.Col(nil, 0, v.X))
		return []*mat.Dense{change, mat.NewDense(5, 150, nil)}
	})
	run := train(t, ds, addFirstItem, sim.Options{Hidden: []int{150}, Units: sim.ReLU, Batch: batch, Epochs: 1, InOrder: true})
	want := mat.Row(nil, 0, run.Snapshots[0].Weights[0])
	floats.Add(want, mat.Col(nil, 0, ds.X))
	floats.Add(want, mat.Col(nil, batch, ds.X))
	if !floats.EqualApprox(run.Weights[0].RawRowView(0), want, 1e-14) {
		t.Error("the weights did not gain the first item of each batch")
	}
}
