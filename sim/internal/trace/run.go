package trace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/model"
)

// A Job is a network and a rule to be traced.
type Job struct {
	Network *Source
	Rule    *Source // nil for the network alone
	Task    model.Task
	// Params override all other settings of parameters.
	Params map[string]float64
	// Printed lets shapes disagree, and keeps functions whole, for a model that is only shown.
	Printed bool
	// Trusted leaves out the check that the rule trains this network.
	Trusted bool
	// Context, which may be nil, cancels that check.
	Context context.Context
}

// Trace returns the model of the rule's updates.
func (j Job) Trace() (m *model.Model, err error) {
	err = j.Visit(func(t *Tracer) {
		if !j.Trusted {
			j.checkComparison(t)
			checkPadding(t)
		}
		m = t.OverTime()
	})
	return m, err
}

// Step returns the model of one step.
func (j Job) Step() (m *model.Model, err error) {
	err = j.Visit(func(t *Tracer) { m = t.Compact() })
	return m, err
}

// Visit runs the network's function and the rule's, and then calls visit, which may fail as they may.
func (j Job) Visit(visit func(*Tracer)) error {
	t := j.newTracer()
	defer func() { t.ended = true }()
	err := attempt(func() {
		if j.Network.define == nil {
			graph.Fail("it has no function")
		}
		t.settings = []map[string]float64{j.Params}
		if j.Rule != nil {
			t.settings = append(t.settings, j.Rule.allValues()...)
		}
		t.within(j.Network, j.Network.define)
		t.endNetwork()
		if j.Rule == nil {
			t.checkLoops()
			visit(t)
		}
	})
	if err != nil {
		return fmt.Errorf("network %q: %w", j.Network.name, err)
	}
	if j.Rule == nil {
		return nil
	}
	err = attempt(func() {
		t.settings = []map[string]float64{j.Params}
		t.Include(j.Rule)
		t.endRule()
		t.checkLoops()
		visit(t)
	})
	if err != nil {
		return fmt.Errorf("rule %q: %w", j.Rule.name, err)
	}
	return nil
}

func (j Job) newTracer() *Tracer {
	m := &model.Model{
		Network: j.Network.name, Equations: j.Network.text, Standard: j.Network.standard, Task: j.Task,
		Graph:  &graph.Graph{Lenient: j.Printed, Distinct: true},
		Params: map[string]float64{},
		Output: model.None, Loss: model.None, Objective: model.None,
	}
	if j.Rule != nil {
		m.Rule, m.Equations = j.Rule.name, strings.TrimSpace(m.Equations+"\n\n"+j.Rule.text)
	}
	t := &Tracer{
		Model: m, Functions: map[string]Function{}, names: map[string]Expr{}, softmaxes: map[graph.ID]Expr{},
		answer: model.None,
	}
	t.Scope = Scope{t}
	return t
}

func attempt(work func()) (err error) {
	defer graph.Catch(&err)
	work()
	return nil
}

// checkLoops refuses a value that was taken from within a loop.
func (t *Tracer) checkLoops() {
	for _, loop := range t.loops {
		if slices.ContainsFunc(t.Roots(), t.Graph.Inside(loop).Has) {
			graph.Fail("Settle: a value from within its function is used outside; use the values that Settle returns")
		}
	}
}

// Template returns the model of one step of the network alone, in a form that can be resized to any number of
// items. It is traced for two numbers that are no other size in traced, and must be the same for both but for those.
func (j Job) Template(traced *model.Model) (*model.Model, error) {
	j.Rule, j.Params = nil, traced.Params
	taken := map[int]bool{j.Task.Inputs: true, j.Task.Outputs: true}
	for _, n := range traced.Graph.Nodes {
		taken[n.Rows], taken[n.Cols], taken[n.Rows/max(1, j.Task.Steps)] = true, true, true
	}
	var models []*model.Model
	for j.Task.Items = 37; len(models) < 2; j.Task.Items++ {
		if taken[j.Task.Items] {
			continue
		}
		m, err := j.Step()
		if err != nil {
			return nil, fmt.Errorf("%w (a network must suit any number of items, and this was for %d)",
				err, j.Task.Items)
		}
		models = append(models, m)
	}
	if !models[0].Resize(models[1].Task.Items).Equal(models[1]) {
		return nil, fmt.Errorf("network %q: it must be the same each time, and for any number of items; "+
			"compute with n.N() rather than n.Items(), and draw random numbers with n.Noise", j.Network.name)
	}
	for _, w := range slices.Concat(models[0].Of(model.Weight), models[0].Of(model.Bias)) {
		if s, items := models[0].Shape(w), models[0].Task.Items; s.Rows == items || s.Cols == items {
			return nil, fmt.Errorf("network %q: the size of %s depends on N, but a network must suit any items; "+
				"for a weight that each item has to itself, use one-hot inputs and multiply by X",
				j.Network.name, w.Name)
		}
	}
	return models[0], nil
}

// Example returns the job for showing a network, or a rule on it, with the given hidden layers.
func Example(network, rule *Source, hidden []int) Job {
	task := model.Task{Inputs: 8, Outputs: 15, Items: 10, Layout: model.Layout{Hidden: hidden}}
	return Job{Network: network, Rule: rule, Task: task, Printed: true}
}
