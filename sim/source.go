package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/items"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/trace"
	"rulelab/sim/rule"
)

// A source is the user's own network and rule, whose functions read the notebook's variables.
// Those must have one value throughout a run and all that follows from it, so it is checked before each later use.
type source struct {
	network, rule *trace.Source

	tracing sync.Mutex
	// probes are inputs for a rule that is a plain function, and answers what it first made of them.
	probes  []learner.Values
	answers []uint64 // a checksum for each
	erratic bool     // whether it gave other answers straight away
}

// A tracer returns the model of a rule's updates and, if asked, the template of its network.
type tracer func(task model.Task, params map[string]float64, template bool) (updates, network *model.Model, err error)

// within returns the source's tracer, whose checks the context cancels. That may be nil.
func (src *source) within(ctx context.Context) tracer {
	return func(task model.Task, params map[string]float64, template bool) (updates, network *model.Model, err error) {
		src.tracing.Lock()
		defer src.tracing.Unlock()
		job := trace.Job{Network: src.network, Rule: src.rule, Task: task, Params: params, Context: ctx}
		if updates, err = job.Trace(); err == nil && template {
			network, err = job.Template(updates)
		}
		return updates, network, err
	}
}

// task returns that of learning from data.
func (s *Setup) task(data *items.Set) model.Task {
	o := s.options
	t := model.Task{
		Items: data.Len(), Steps: data.Steps, Padded: data.Lengths != nil, Online: o.Online,
		Layout: model.Layout{Hidden: o.Hidden, Units: int(o.Units), Output: int(o.Output), Bias: o.Bias},
	}
	if t.Inputs, t.Outputs = data.Sizes(); o.Batch > 0 {
		t.Items = min(t.Items, o.Batch)
	}
	if len(s.models) > 0 {
		t.Layout = s.model().Task.Layout
	}
	return t
}

// traceAll gives s a model for each phase, and a template if it has none.
func (s *Setup) traceAll(trace tracer) error {
	var models []*model.Model
	for _, p := range s.stages() {
		task := s.task(p.Data)
		m := findModel(models, task)
		if m == nil {
			updates, template, err := trace(task, s.params, s.template == nil)
			if err != nil {
				return err
			}
			if m = updates; s.template == nil {
				s.template = template
			}
		}
		models = append(models, m)
	}
	s.models = models
	params := maps.Clone(s.model().Params)
	for name := range params {
		if x, ok := s.params[name]; ok {
			params[name] = x
		}
	}
	s.params = params
	return nil
}

func findModel(models []*model.Model, task model.Task) *model.Model {
	for _, m := range models {
		if reflect.DeepEqual(m.Task, task) {
			return m
		}
	}
	return nil
}

// traceAgain is the tracer of the very network and rule of s.
func (s *Setup) traceAgain(
	task model.Task, params map[string]float64, template bool,
) (updates, network *model.Model, err error) {
	resized := slices.ContainsFunc(s.model().Sizes, func(name string) bool { return params[name] != s.params[name] })
	if m := findModel(s.models, task); m != nil && !resized {
		return m, nil, nil
	}
	if s.source == nil {
		return nil, nil, errors.New("sim: a stored rule fits only the sizes for which it was traced; " +
			"train with the rule itself, and the option Start")
	}
	if !s.source.stillGives(s.model()) {
		return nil, nil, s.errChanged()
	}
	return s.source.within(context.Background())(task, params, template)
}

// stillGives reports whether tracing again gives the same model.
func (src *source) stillGives(old *model.Model) bool {
	src.tracing.Lock()
	defer src.tracing.Unlock()
	now, err := trace.Job{Network: src.network, Rule: src.rule, Task: old.Task, Params: old.Params, Trusted: true}.Trace()
	if err != nil {
		return false
	}
	now.Provisional = old.Provisional // which only the check finds
	return now.Equal(old)
}

func (s *Setup) errChanged() error {
	return fmt.Errorf("sim: the rule %q or its network is no longer the one that was trained, "+
		"since a variable that it reads has changed; "+
		"set that back, or train anew with the option Start", s.Rule())
}

// remember notes what a rule that is a plain function gives for the first weights, at times throughout the run.
func (src *source) remember(s *Setup) error {
	if s.Portable() {
		return nil
	}
	first, err := s.firstValues()
	if err != nil {
		return err
	}
	const gaps = 8
	for i := range gaps + 1 {
		probe := s.inputs(0, (s.end-1)*i/gaps, learner.NewStream(0, learner.Probe, 0))
		maps.Copy(probe, first)
		src.probes = append(src.probes, probe)
	}
	if src.answers, err = src.ask(s.model()); err != nil {
		return err
	}
	again, err := src.ask(s.model())
	src.erratic = !slices.Equal(again, src.answers)
	return err
}

func (src *source) ask(m *model.Model) (answers []uint64, err error) {
	answers = make([]uint64, len(src.probes))
	for i, probe := range src.probes {
		if answers[i], err = answer(m, maps.Clone(probe)); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// answer returns the checksum of a plain function's changes, or 0 if it panics.
// Training may never meet such values, and reports the panic if it does.
func answer(m *model.Model, probe learner.Values) (sum uint64, err error) {
	defer func() { _ = recover() }()
	if err := m.AddChanges(probe); err != nil {
		return 0, err
	}
	var changes Snapshot
	for _, w := range m.Of(model.Weight) {
		changes.Weights = append(changes.Weights, probe[model.ChangeInput(w)])
	}
	return changes.checksum(), nil
}

// checkTrainable returns an error unless the rule is at hand, and as it was.
func (s *Setup) checkTrainable() error {
	switch {
	case s == nil || len(s.models) == 0:
		return errors.New("sim: there is no Setup; make one with Prepare")
	case s.Portable():
		return nil
	case s.Func() == nil:
		return fmt.Errorf("sim: the rule %q is a plain Go function, which was not stored; train with the rule itself",
			s.Rule())
	case s.source == nil || s.source.erratic:
		return nil
	}
	if now, err := s.source.ask(s.model()); err != nil || !slices.Equal(now, s.source.answers) {
		return s.errChanged()
	}
	return nil
}

// checkRepeatable is checkTrainable for going through epochs again.
func (s *Setup) checkRepeatable() error {
	if s != nil && s.source != nil && s.source.erratic {
		return fmt.Errorf("sim: the rule %q gives different changes for the same values, "+
			"so its run cannot be gone through again", s.Rule())
	}
	return s.checkTrainable()
}

// Func returns the function of a rule made by [rule.Func], which is the part of a Setup that is not stored.
func (s *Setup) Func() func(*rule.Values) []*mat.Dense {
	if s.Portable() {
		return nil
	}
	return s.model().Plain.Func
}

// WithFunc returns a copy of a stored Setup that has its function back, and so can train again.
func (s *Setup) WithFunc(f func(*rule.Values) []*mat.Dense) (*Setup, error) {
	if f == nil || s.Portable() {
		return nil, fmt.Errorf("sim: the rule %q was not made from a function", s.Rule())
	}
	with := *s
	with.models = nil
	for _, stored := range s.models {
		revived := *stored
		revived.Plain = &model.Plain{Func: f, UnitRate: stored.Plain.UnitRate}
		with.models = append(with.models, &revived)
	}
	return &with, nil
}

// Switches reports whether the rule's update may jump as single weights or activities cross a
// threshold, as it does with Sign, Step or ReLU units. It is true of any rule made by rule.Func.
func (s *Setup) Switches() bool {
	nodes := s.model().Graph.Nodes
	return !s.Portable() || slices.ContainsFunc(nodes, func(n graph.Node) bool {
		return n.Op == graph.Select && !nodes[n.Args[0]].Scalar()
	})
}
