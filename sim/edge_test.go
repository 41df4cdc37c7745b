package sim_test

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/rule"
)

func TestAPlainFunctionMayOverwriteWhatItIsGiven(t *testing.T) {
	inPlace := rule.Func("in place", nil, func(v *rule.Values) []*mat.Dense {
		var out mat.Dense
		out.Mul(v.W[0], v.X)
		v.Y.Sub(v.Y, &out)
		v.X.Scale(v.Rate, v.X)
		v.W[0].Mul(v.Y, v.X.T())
		return v.W
	})
	ds, o := dataset.Tree(2), sim.Options{Epochs: 50, Hidden: []int{}, Scale: 0.1}
	got, want := train(t, ds, inPlace, o), train(t, ds, rule.Backprop(), o)
	if _, err := got.Updates(got.Last(), 0); err != nil {
		t.Fatal(err)
	}
	if !mat.EqualApprox(got.Weights[0], want.Weights[0], 1e-12) || !mat.Equal(got.Data.Y, ds.Y) {
		t.Error("the function's work reached the run")
	}
}

func TestAPlainFunctionSeesOnlyFiniteWeights(t *testing.T) {
	double := rule.Func("double", nil, func(v *rule.Values) []*mat.Dense {
		if math.IsInf(v.W[0].At(0, 0), 0) {
			t.Fatal("the function was given an infinite weight")
		}
		return v.W
	})
	one := mat.NewDense(1, 1, []float64{1})
	if run := train(t, &dataset.Set{X: one, Y: one}, double, sim.Options{Start: []*mat.Dense{one}, Every: 5000}); run.DivergedAt != 512 {
		t.Error(run)
	}
}

func TestAContinuedRunKnowsItsEarlierSettings(t *testing.T) {
	first := train(t, dataset.Tree(2), rule.Backprop(), sim.Options{Epochs: 20, Scale: 0.1})
	run := first
	for _, o := range []sim.Options{{}, {Rate: 0.001}, {Batch: 2}, {}} {
		var err error
		if run, err = run.Continue(nil, o); err != nil {
			t.Fatal(err)
		}
	}
	var loaded sim.Run
	saved, err := run.MarshalBinary()
	if err = errors.Join(err, loaded.UnmarshalBinary(saved)); err != nil {
		t.Fatal(err)
	}
	for _, r := range []*sim.Run{run, &loaded} {
		for epoch, rate := range map[int]float64{0: 0.005, 30: 0.005, 40: 0.001, 50: 0.001} {
			want := r.Gradient(r.At(epoch))[0]
			want.Scale(-rate, want)
			if got, err := r.Updates(r.At(epoch), 0); err != nil || !mat.EqualApprox(got[0], want, 1e-14) {
				t.Errorf("the update at epoch %d is not that of the rate %g (%v)", epoch, rate, err)
			}
		}
	}
}

func TestContinuingStaysInTheLastPhase(t *testing.T) {
	ds, other := dataset.Tree(2), dataset.Tree(2).Orthonormal(1)
	lasting := func(epochs int) *sim.Run {
		return train(t, ds, rule.Backprop(), sim.Options{Scale: 0.1, Phases: []sim.Phase{{ds, 20}, {other, epochs}}})
	}
	if joined, err := lasting(10).Continue(nil, sim.Options{Epochs: 30}); err != nil || !sameMatrices(joined.Weights, lasting(40).Weights) {
		t.Errorf("the continued run differs from one longer run (%v)", err)
	}
}

func TestChangingAFixedStateLeavesTheRecords(t *testing.T) {
	run := train(t, dataset.Tree(2), rule.FeedbackAlignment(), sim.Options{Epochs: 20})
	if run.State["B1"].Zero(); mat.Norm(run.At(0).State["B1"], 2) == 0 {
		t.Error("a lesion of the last network reached the first")
	}
}

func TestTheRarestRecordsKeepBothEnds(t *testing.T) {
	if run := train(t, dataset.Tree(1), rule.Backprop(), sim.Options{Epochs: 20, Every: math.MaxInt}); len(run.Snapshots) != 2 {
		t.Errorf("%d snapshots", len(run.Snapshots))
	}
}

func TestWhatCannotTrainIsAnError(t *testing.T) {
	wide := &dataset.Set{X: mat.NewDense(1, 20_000, nil), Y: mat.NewDense(1, 20_000, nil)}
	fickle := rule.New("fickle", func(n *rule.Net) {
		n.Include(rule.Backprop())
		if n.Items() == 4 {
			n.Learn(1, "pull", n.State("anchor", n.W(1)))
		}
	})
	few := &dataset.Set{X: mat.NewDense(4, 2, nil), Y: mat.NewDense(7, 2, nil)}
	for want, attempt := range map[string]func() (*sim.Run, error){
		"cannot be 10000×20000": func() (*sim.Run, error) {
			return sim.Train(wide, rule.Backprop(), sim.Options{Hidden: []int{10_000}})
		},
		"has 8 inputs and 15 features": func() (*sim.Run, error) {
			return train(t, few, rule.Backprop(), sim.Options{Epochs: 1}).Continue(dataset.Tree(3), sim.Options{})
		},
		"keeps its network": func() (*sim.Run, error) {
			return train(t, few, rule.Backprop(), sim.Options{Epochs: 1}).Continue(nil, sim.Options{Hidden: []int{3}})
		},
		"state anchor": func() (*sim.Run, error) {
			return sim.Train(few, fickle, sim.Options{Phases: []sim.Phase{{few, 1}, {dataset.Tree(2), 1}}})
		},
	} {
		t.Run(want, func(t *testing.T) {
			if _, err := attempt(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestADamagedSetupIsRefused(t *testing.T) {
	r := rule.Sum(busy(), rule.KolenPollack())
	run, err := train(t, dataset.Tree(3), r, busyOptions).Continue(nil, sim.Options{Epochs: 2})
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(run.Setup)
	for old, damage := range map[string]string{
		`"Name":"param decay"`: `"Name":"param decoy"`, `"Name":"time"`: `"Name":"tame"`, `"Name":"X"`: `"Name":"x"`,
		`"Name":"noise 2"`: `"Name":"noise 1"`, `"Name":"trace"`: `"Name":"other"`,
		`"FirstEpoch":95`: `"FirstEpoch":-95`, `"weight W2":{`: `"weight W9":{`, `"state gain":{"Rows":7,"Cols":8`: `"state gain":{"Rows":8,"Cols":7`,
	} {
		if !strings.Contains(string(text), old) {
			t.Fatal("the stored setup lacks", old)
		}
		if err := json.Unmarshal([]byte(strings.Replace(string(text), old, damage, 1)), new(sim.Setup)); err == nil {
			t.Errorf("%s was read as if it were whole", damage)
		}
	}
}

func TestARunSaysWhyItDidNotLearn(t *testing.T) {
	shallow, _ := rule.Parse("", "dW1 = rate * delta1 * X'")
	undefined, _ := rule.Parse("", "dW1 = rate * log(W1)")
	for want, run := range map[string]*sim.Run{
		"no term for W2, W3":  train(t, dataset.Tree(2), shallow, sim.Options{Epochs: 5, Hidden: []int{4, 4}}),
		"diverged at epoch 8": train(t, dataset.Tree(2), rule.Backprop(), sim.Options{Rate: 10, Epochs: 8, Scale: 1e-10}),
		"divide by zero":      train(t, dataset.Tree(2), undefined, sim.Options{Epochs: 5}),
		"still near zero":     train(t, dataset.Tree(2), rule.Backprop(), sim.Options{Epochs: 100}),
		"Float32's rounding":  train(t, dataset.Tree(2), rule.Backprop(), sim.Options{Float32: true}),
		"a lower Rate":        train(t, dataset.Tree(2), rule.Backprop(), sim.Options{Rate: 10}),
	} {
		if !strings.Contains(run.String(), want) {
			t.Errorf("got %q, want %q", run, want)
		}
	}
}
