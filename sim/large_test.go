package sim_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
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

// Two sides go from one update to the next without meeting, unless something else must come between.
func TestSidesKeepTheOrderOfUpdates(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow under emulation")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	ds := pictures(t, 500, 5, 120) // too few for codes
	for _, job := range []struct {
		rule  *rule.Rule
		batch int
	}{
		{rule.Adam(rule.Backprop()), 1}, {rule.Backprop(), 1}, {rule.Backprop(), 50},
		{rule.PredictiveCoding(3), 24}, {rule.NodePerturbation(), 24},
	} {
		var weights []*mat.Dense
		for cores := 1; cores <= 2; cores++ {
			runtime.GOMAXPROCS(cores)
			o := sim.Options{Hidden: []int{200}, Units: sim.ReLU, Batch: job.batch, Epochs: 3, Every: 2, Rate: 1e-5}
			weights = append(weights, train(t, ds, job.rule, o).Weights[0])
		}
		if !mat.Equal(weights[0], weights[1]) {
			t.Errorf("%v in batches of %d gives other weights on two cores", job.rule.Name(), job.batch)
		}
	}
}

func TestALargeSetWithFewValuesMustBeFinite(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		ds := pictures(t, 100, 2, 3000)
		ds.X.Set(7, 2500, bad)
		_, err := sim.Train(ds, rule.Backprop(), sim.Options{Epochs: 1})
		if err == nil || !strings.Contains(err.Error(), "X.At(7, 2500)") {
			t.Errorf("with %v among the inputs, the error is %v", bad, err)
		}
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

func TestUpdatesAndGradientsOfManyItems(t *testing.T) {
	const rate = 0.001
	ds := pictures(t, 600, 5, 700) // several blocks of a meter
	run := train(t, ds, rule.Backprop(), sim.Options{Hidden: []int{}, Scale: 0.1, Epochs: 1, Rate: rate})
	first := run.At(0)
	var miss, want mat.Dense
	miss.Mul(first.Weights[0], ds.X)
	miss.Sub(ds.Y, &miss)
	want.Mul(&miss, ds.X.T())

	updates, err := run.Updates(first, 0)
	if err != nil {
		t.Fatal(err)
	}
	updates[0].Scale(1/rate, updates[0])
	gradient := run.Gradient(first)[0]
	gradient.Scale(-1, gradient)
	if update, descent := relativeGap(updates[0], &want), relativeGap(gradient, &want); max(update, descent) > 1e-12 {
		t.Errorf("the update is off by %g, and the gradient by %g", update, descent)
	}
}
