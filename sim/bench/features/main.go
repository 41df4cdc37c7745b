// Command features times each feature at its usual size and at ten times that.
// It is also a valid cell, so features.py runs the same text through every interface.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/fig"
	"rulelab/sim/metric"
	"rulelab/sim/rule"
	"rulelab/sim/sweep"
	"rulelab/sim/vision"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// measure prints the least time of a job at each scale. What prepare itself does is not timed.
func measure(name string, prepare func(scale int) (job func())) {
	fmt.Print(name)
	for _, scale := range []int{1, 10} {
		job, least := prepare(scale), time.Hour
		for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
			began := time.Now()
			job()
			least = min(least, time.Since(began))
		}
		fmt.Printf("\t%g", least.Seconds())
	}
	fmt.Println()
}

func typedDescent(n *rule.Net) {
	h := n.W(1).Mul(n.X())
	miss := n.Y().Sub(n.W(2).Mul(h))
	n.Learn(1, "error", n.Rate().Mul(n.W(2).T().Mul(miss).Mul(n.X().T())))
	n.Learn(2, "error", n.Rate().Mul(miss.Mul(h.T())))
}

func plainDescent(v *rule.Values) []*mat.Dense {
	var h, miss, first, second mat.Dense
	h.Mul(v.W[0], v.X)
	miss.Mul(v.W[1], &h)
	miss.Sub(v.Y, &miss)
	miss.Scale(v.Rate, &miss)
	first.Product(v.W[1].T(), &miss, v.X.T())
	second.Mul(&miss, h.T())
	return []*mat.Dense{&first, &second}
}

var tree = dataset.Tree(3)

func training() {
	for _, c := range []struct {
		name string
		r    *rule.Rule
		o    sim.Options
	}{
		{"Train a typed rule, 10,000 epochs", rule.New("typed", typedDescent), sim.Options{Epochs: 10000}},
		{"The same as a plain function", rule.Func("plain", nil, plainDescent), sim.Options{Epochs: 10000}},
		{"One item at a time, tanh, 10,000 epochs", rule.Backprop(), sim.Options{Epochs: 10000, Batch: 1, Units: sim.Tanh}},
		{"Node perturbation, 10,000 epochs", rule.NodePerturbation(), sim.Options{Epochs: 10000}},
		{"Settling for 99 steps, 500 epochs", rule.Settling(0.05, 0.001, 0.5, 99), sim.Options{Epochs: 500, Hidden: []int{32, 32}, Scale: 1e-3}},
	} {
		measure(c.name, func(scale int) func() {
			o := c.o
			o.Epochs *= scale
			return func() { must(sim.Train(tree, c.r, o)) }
		})
	}
}

func analysis(folder string) {
	items := func(scale int) *dataset.Set { return dataset.Branching(2*scale, 2, 2) }
	trained := func(scale int) *sim.Run { return must(sim.Train(items(scale), rule.GradientDescent(), sim.Options{})) }
	measure("A run and its figure, 8 items", func(scale int) func() {
		return func() { must(fig.Run(trained(scale)).Render("png")) }
	})
	measure("MDS and its figure, 8 items", func(scale int) func() {
		run := trained(scale)
		return func() { must(fig.MDS(run).Render("png")) }
	})
	measure("Angles to the gradient, 8 items", func(scale int) func() {
		run := trained(scale)
		return func() { metric.Angles(run) }
	})
	measure("Save and reopen a run, 8 items", func(scale int) func() {
		run, path := trained(scale), filepath.Join(folder, "run.npz")
		return func() {
			check(run.Save(path))
			must(sim.Load(path))
		}
	})
	measure("Report card, 10,000 epochs", func(scale int) func() {
		return func() { must(metric.Report(tree, rule.New("typed", typedDescent), sim.Options{Epochs: 10000 * scale})) }
	})
	measure("Load a CSV file, 200 items by 100", func(scale int) func() {
		text, path := []byte("name"), filepath.Join(folder, "data.csv")
		for j := range 100 {
			text = fmt.Append(text, ",feature ", j)
		}
		for i := range 200 * scale {
			text = fmt.Append(text, "\nitem ", i)
			for j := range 100 {
				text = fmt.Append(text, ",", float64(i*j%97)/8)
			}
		}
		check(os.WriteFile(path, text, 0o644))
		return func() { must(dataset.Load(path)) }
	})
}

func sweeps() {
	norm := sweep.Metrics{"norm": func(run *sim.Run) float64 { return mat.Norm(run.Weights[0], 2) }}
	for i, name := range []string{"Sweep 32 rules", "The same with a metric of your own"} {
		measure(name, func(scale int) func() {
			o := sweep.Options{Metrics: []sweep.Metrics{nil, norm}[i]}
			return func() {
				must(sweep.Grid(tree, rule.Space(0, 0.001), o, sweep.Over("gamma", sweep.Linear(-1, 1, 32*scale)...)))
			}
		})
	}
	net := must(vision.Backbone("gabor"))
	measure("Frozen vision learner, 100 steps", func(scale int) func() {
		return func() {
			must(vision.Train(net, vision.Curriculum(1), vision.Options{Steps: 100 * scale, Tests: 2, Frozen: true}))
		}
	})
}

func main() {
	folder := must(os.MkdirTemp("", "features"))
	defer os.RemoveAll(folder)
	training()
	analysis(folder)
	sweeps()
}
