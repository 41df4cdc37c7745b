// Command features times each feature on its usual items, and on ten times as many.
// It is also a valid cell, so features.py runs the same text through every interface.
// If ONLY holds a scale and a feature's name, it does just that, once, and prints what Linux knows of its memory.
package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/fig"
	"rulelab/sim/metric"
	"rulelab/sim/network"
	"rulelab/sim/rule"
	"rulelab/sim/search"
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
	if only := os.Getenv("ONLY"); only != "" {
		for _, scale := range []int{1, 10} {
			if only == fmt.Sprint(scale, " ", name) {
				prepare(scale)()
				fmt.Print(string(must(os.ReadFile("/proc/self/status"))))
			}
		}
		return
	}
	row := name
	for _, scale := range []int{1, 10} {
		job, least := prepare(scale), time.Hour
		for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
			began := time.Now()
			job()
			least = min(least, time.Since(began))
		}
		row += fmt.Sprintf("\t%g", least.Seconds())
	}
	fmt.Println(row)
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

// tree has one-hot inputs, so its inputs and features grow with its items.
func tree(scale int) *dataset.Set { return dataset.Branching(2*scale, 2, 2) }

// table has 200 items at the first scale, and 32 inputs and 8 features at any.
func table(scale int) *dataset.Set {
	random := rand.New(rand.NewPCG(1, 2))
	x := mat.NewDense(32, 200*scale, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() / 6 }, x)
	return must(dataset.New(x, x.Slice(0, 8, 0, 200*scale)))
}

func trees() {
	for _, c := range []struct {
		name string
		r    *rule.Rule
		o    sim.Options
	}{
		{"a typed rule, 10,000 epochs", rule.New("typed", typedDescent), sim.Options{}},
		{"the same as a plain function", rule.Func("plain", nil, plainDescent), sim.Options{}},
		{"one item at a time, tanh", rule.Backprop(), sim.Options{Batch: 1, Units: sim.Tanh}},
		{"node perturbation", rule.NodePerturbation(), sim.Options{}},
		{"settling for 99 steps, 500 epochs", rule.Settling(0.05, 0.001, 0.5, 99), sim.Options{Epochs: 500, Hidden: []int{32, 32}, Scale: 1e-3}},
	} {
		measure("Tree: "+c.name, func(scale int) func() {
			return func() { must(sim.Train(tree(scale), c.r, c.o)) }
		})
	}
	measure("Tree: a run and its figure", func(scale int) func() {
		return func() {
			must(fig.Run(must(sim.Train(tree(scale), rule.GradientDescent(), sim.Options{}))).Render("png"))
		}
	})
	measure("Tree: a report card, 1,000 epochs", func(scale int) func() {
		return func() { must(metric.Report(tree(scale), rule.New("typed", typedDescent), sim.Options{Epochs: 1000})) }
	})
	norm := sweep.Metrics{"norm": func(run *sim.Run) float64 { return mat.Norm(run.Weights[0], 2) }}
	for i, name := range []string{"Tree: a sweep of 32 rules", "Tree: the same with a metric of your own"} {
		measure(name, func(scale int) func() {
			o, gamma := sweep.Options{Metrics: []sweep.Metrics{nil, norm}[i]}, sweep.Over("gamma", sweep.Linear(-1, 1, 32)...)
			return func() { must(sweep.Grid(tree(scale), rule.Space(0, 0.001), o, gamma)) }
		})
	}
}

func tables(folder string) {
	path := filepath.Join(folder, "run.npz")
	for _, c := range []struct {
		name string
		use  func(run *sim.Run)
	}{
		{"500 more epochs, in batches of 20", func(run *sim.Run) { must(run.Continue(run.Data, sim.Options{Epochs: 500, Batch: 20})) }},
		{"measuring a run on given items", func(run *sim.Run) { run.On(run.Data) }},
		{"a run's figure", func(run *sim.Run) { must(fig.Run(run).Render("png")) }},
		{"MDS and its figure", func(run *sim.Run) { must(fig.MDS(run).Render("png")) }},
		{"a fit to dissimilarities", func(run *sim.Run) {
			metric.Fit(metric.Distances(run, metric.FitOptions{}), metric.FitOptions{})(run)
		}},
		{"angles to the gradient", func(run *sim.Run) { metric.Angles(run) }},
		{"saving and reopening", func(run *sim.Run) {
			check(run.Save(path))
			must(sim.Load(path))
		}},
		{"an export to JAX", func(run *sim.Run) { check(run.Export(must(os.MkdirTemp(folder, "")))) }},
		{"a search of 100 runs of 50 epochs", func(run *sim.Run) {
			o := search.Options{Train: sim.Options{Epochs: 50, Rate: run.Options.Rate}, Runs: 100}
			must(search.Lowest(run.Data, rule.Space(0, 0), metric.Loss, o, search.Between("gamma", -1, 1)))
		}},
	} {
		measure("Table: "+c.name, func(scale int) func() {
			run := must(sim.Train(table(scale), rule.GradientDescent(), sim.Options{Epochs: 500, Rate: 0.01 / float64(scale)}))
			return func() { c.use(run) }
		})
	}
}

func others(folder string) {
	measure("Loading a CSV file, 200 items by 100", func(scale int) func() {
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
	measure("A recurrent network, 200 trials in batches of 20", func(scale int) func() {
		trials, r := dataset.ContextDecision(200*scale, 20, 1), rule.Backprop().On(network.Recurrent())
		return func() { must(sim.Train(trials, r, sim.Options{Epochs: 20, Batch: 20})) }
	})
	measure("A frozen vision learner, 100 trials", func(scale int) func() {
		net := must(vision.Backbone("gabor"))
		return func() {
			must(vision.Train(net, vision.Curriculum(1), vision.Options{Steps: 100 * scale, Tests: 2, Frozen: true}))
		}
	})
}

func main() {
	folder := must(os.MkdirTemp("", "features"))
	defer os.RemoveAll(folder)
	trees()
	tables(folder)
	others(folder)
}
