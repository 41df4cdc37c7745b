package sim

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/dataset"
	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/items"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/meter"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
	"rulelab/sim/work"
)

// Activity returns each layer's activity for all items: the inputs first, then the hidden layers, and last the output
// if there is one. The steps of sequences are blocks of rows. It panics if s does not fit the run.
func (r *Run) Activity(s Snapshot) []*mat.Dense {
	return append([]*mat.Dense{r.Setup.data.X.Dense()}, r.evaluate(s, r.Setup.data, activities)...)
}

// Layer is one layer of [Run.Activity], which needs less memory for many items.
func (r *Run) Layer(s Snapshot, k int) *mat.Dense {
	if layers, _ := activities(r.Setup.template); k < 0 || k > len(layers) {
		panic(fmt.Errorf("sim: there is no layer %d: the network has the inputs as layer 0, and %d more",
			k, len(layers)))
	}
	if k == 0 {
		return r.Setup.data.X.Dense()
	}
	return r.evaluate(s, r.Setup.data, func(m *model.Model) (perItem, sums []graph.ID) {
		layers, _ := activities(m)
		return layers[k-1 : k], nil
	})[0]
}

// A picker chooses values of a network: some with a column for each item, and some that are sums over the items.
type picker = func(*model.Model) (perItem, sums []graph.ID)

func activities(m *model.Model) (perItem, sums []graph.ID) {
	for _, a := range m.Activities {
		perItem = append(perItem, a.Node)
	}
	if m.Output != model.None {
		perItem = append(perItem, m.Output)
	}
	return perItem, nil
}

// Respond is [Run.Activity] for other inputs, with a column per item. Sequences may have any number of steps.
func (r *Run) Respond(s Snapshot, x mat.Matrix) []*mat.Dense {
	m := r.Setup.template
	ds := &dataset.Set{X: mat.DenseCopyOf(x), Y: &mat.Dense{}}
	rows, _ := x.Dims()
	if m.Task.Steps > 0 {
		ds.Steps = rows / m.Task.Inputs
	}
	if rows != m.Task.Inputs*max(1, ds.Steps) {
		panic(fmt.Errorf("sim: the inputs are %v, but need a row for each of the network's %d inputs",
			graph.ShapeOf(x), m.Task.Inputs))
	}
	layers := r.evaluate(s, items.Hold(ds), func(m *model.Model) (perItem, sums []graph.ID) {
		perItem, _ = activities(m)
		if slices.ContainsFunc(m.Inputs(model.InputY), m.Graph.Needed(perItem...).Has) {
			graph.Fail("this network's activity depends on the targets; give it both with Run.On")
		}
		return perItem, nil
	})
	return append([]*mat.Dense{ds.X}, layers...)
}

// Gradient returns, for each of the weights, the gradient on all items of what backpropagation descends:
// the network's own loss, or half the squared error. It panics if there is neither, or if s does not fit the run.
func (r *Run) Gradient(s Snapshot) []*mat.Dense { return r.evaluate(s, r.Setup.data, gradients) }

// GradientOn is [Run.Gradient] on the very items, and with the very noise, of [Run.Updates] with the same draw.
func (r *Run) GradientOn(s Snapshot, draw int) []*mat.Dense {
	setup := r.Setup.at(s.Epoch)
	if setup.noisy() && !setup.options.Online {
		return must(r.probe(s, draw, gradients))
	}
	stage, _ := setup.stageAt(s.Epoch)
	data := setup.stages()[stage].Data
	if picked := setup.pick(stage, learner.NewStream(setup.options.Seed, learner.Probe, draw)); picked != nil {
		data = items.Hold(&dataset.Set{X: data.X.Pick(picked), Y: data.Y.Pick(picked), Steps: data.Steps})
	}
	return r.evaluate(s, data, gradients)
}

// noisy reports whether what is measured of the network depends on noise.
func (s *Setup) noisy() bool {
	roots := slices.Concat(measured(s.template))
	for _, v := range s.template.Of(model.Trace) {
		roots = append(roots, v.First, v.Next)
	}
	return len(learner.NoiseOf(s.template, roots...)) > 0
}

func gradients(m *model.Model) (perItem, sums []graph.ID) {
	if m.Objective == model.None {
		graph.Fail("the network %q has no loss, and so no gradient", m.Network)
	}
	var weights []graph.ID
	for _, w := range m.Of(model.Weight) {
		weights = append(weights, w.Node)
	}
	return nil, m.Graph.Grad(m.Objective, weights...)
}

// evaluate computes values of the network at a snapshot, in float64.
func (r *Run) evaluate(s Snapshot, data *items.Set, pick picker) []*mat.Dense {
	weights := r.Setup.values(s)
	if err := r.Setup.checkWeights(s); err != nil {
		panic(err)
	}
	config := r.Setup.meterConfig(data, runtime.GOMAXPROCS(0), pick)
	config.Settings.Float32 = false
	if values, quick, err := meter.Quickly(config, weights); quick {
		return must(values, err)
	}
	task := work.Start(context.Background(), "Measuring", 0)
	defer task.End()
	return must(meter.New(config).Read(task.Context(), meter.View(weights)))
}

func must(values []*mat.Dense, err error) []*mat.Dense {
	if err != nil {
		panic(fmt.Errorf("sim: %w", err))
	}
	return values
}

// checkWeights returns an error unless a snapshot has the network's weights and biases.
func (s *Setup) checkWeights(snapshot Snapshot) error {
	values, m := s.values(snapshot), s.model()
	for _, v := range slices.Concat(m.Of(model.Weight), m.Of(model.Bias)) {
		if value := values[v.Input()]; value == nil || graph.ShapeOf(value) != m.Shape(v) {
			return fmt.Errorf("sim: the snapshot does not fit the run, whose %s is %v", v.Name, m.Shape(v))
		}
	}
	return nil
}

// Updates returns what the rule would add to each of the weights at a snapshot.
// Each value of draw gives other noise and another mini-batch, if the rule has those.
func (r *Run) Updates(s Snapshot, draw int) ([]*mat.Dense, error) {
	if r.Setup == nil {
		return nil, errNotTrained
	}
	return r.probe(s, draw, func(m *model.Model) (_, sums []graph.ID) { return nil, changes(m) })
}

func changes(m *model.Model) (ids []graph.ID) {
	for _, w := range m.Of(model.Weight) {
		ids = append(ids, m.Change(m.Graph, w))
	}
	return ids
}

// probe computes some values of one update at a snapshot.
func (r *Run) probe(s Snapshot, draw int, pick picker) ([]*mat.Dense, error) {
	setup := r.Setup.at(s.Epoch)
	if err := setup.checkTrainable(); err != nil {
		return nil, err
	}
	stage, _ := setup.stageAt(s.Epoch)
	m, random := *setup.models[stage], learner.NewStream(setup.options.Seed, learner.Probe, draw)
	values := setup.inputs(stage, s.Epoch, random)
	maps.Copy(values, setup.values(s))
	if err := learner.CheckStart(&m, values); err != nil {
		return nil, fmt.Errorf("sim: the snapshot does not fit the run: %w", err)
	}
	if err := m.AddChanges(values); err != nil {
		return nil, err
	}
	m.Graph = m.Graph.Clone()
	learner.AddNoise(&m, values, random, changes(&m)...) // first, so that it is the same whatever is picked
	_, picked := pick(&m)
	learner.AddNoise(&m, values, random, picked...)
	if setup.small() {
		return plan.Evaluate(m.Graph, values, picked)
	}
	variables := learner.Values{}
	for _, w := range m.Of(model.Weight) {
		variables[w.Input()] = values[w.Input()]
		delete(values, w.Input())
	}
	task := work.Start(context.Background(), "Measuring", 0)
	defer task.End()
	spec := plan.Spec{Graph: m.Graph, Constants: values, Outputs: picked, Cores: runtime.GOMAXPROCS(0)}
	return plan.EvaluateWithin(task.Context(), spec, variables)
}
