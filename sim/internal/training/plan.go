// Package training is the [engine.Experiment] that trains networks of package sim, for sweeps and searches.
package training

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/internal/engine"
	"rulelab/sim/internal/finite"
	"rulelab/sim/rule"
	"rulelab/sim/work"
)

// A Request is the arguments of [sim.Train].
type Request struct {
	Data    *dataset.Set
	Rule    *rule.Rule
	Options sim.Options

	preparer *sim.Preparer
}

func (r Request) prepare(o sim.Options) (*sim.Setup, error) {
	return r.preparer.Prepare(r.Data, r.Rule, o)
}

// An Axis is one thing that varies: a parameter, a training option, or a choice among things that have labels.
type Axis struct {
	Name   string
	Values []float64
	Labels []string `json:",omitempty"`
	// Choose puts the choice of a given number into a request.
	Choose func(r *Request, choice int) `json:"-"`
}

// A Plan gives the setup of a run at any point. It does not change once made.
type Plan struct {
	Axes []Axis
	// Shaping names the axes for each of whose values the rule is traced anew. Setups has an entry
	// for each combination of them. Along the other axes, a point may lie between the values.
	Shaping []string
	Setups  sim.Setups

	// numbers has the options of each setup that Vary reads. Asking a setup for its own would copy its test data.
	numbers []sim.Options
}

// Design returns the runs at all combinations of the axes' values.
func Design(axes []Axis, seeds []int64) engine.Design {
	d := engine.Design{Seeds: seeds}
	for _, a := range axes {
		d.Names, d.Labels, d.Axes = append(d.Names, a.Name), append(d.Labels, a.Labels), append(d.Axes, a.Values)
	}
	return d
}

// CheckAxes reports the mistakes that need no rule to see.
func CheckAxes(axes []Axis) error {
	for k, a := range axes {
		switch {
		case len(a.Values) == 0:
			return fmt.Errorf("the axis %q has no values", a.Name)
		case slices.ContainsFunc(axes[:k], func(earlier Axis) bool { return earlier.Name == a.Name }):
			return fmt.Errorf("two axes are named %q", a.Name)
		case slices.ContainsFunc(a.Values, func(v float64) bool { return !finite.Is(v) }):
			return fmt.Errorf("the axis %q holds a value that is not finite", a.Name)
		}
		for _, v := range a.Values {
			if a.Labels != nil && (v != math.Trunc(v) || v < 0 || int(v) >= len(a.Labels)) {
				return fmt.Errorf("the axis %q has %d choices, and none has the number %v", a.Name, len(a.Labels), v)
			}
		}
	}
	return nil
}

// NewPlan traces the rule for every network that the axes give. Call it on the cell's goroutine.
func NewPlan(request Request, axes []Axis) (*Plan, error) {
	if err := CheckAxes(axes); err != nil {
		return nil, err
	}
	request.Options.Context, request.preparer = nil, new(sim.Preparer)
	p := &Plan{Axes: axes}
	for _, a := range axes {
		if a.Labels != nil && a.Choose == nil {
			return nil, fmt.Errorf("the axis %q does not hold rules, networks, data sets or phases", a.Name)
		} else if a.Labels != nil {
			p.Shaping = append(p.Shaping, a.Name)
		}
	}
	// The choices come first, since they decide which of the other names are parameters.
	bases, err := p.prepareAll(func(point []float64) (*sim.Setup, error) {
		r := p.choose(request, point)
		return r.prepare(r.Options)
	})
	if err != nil {
		return nil, err
	}
	chosen := *p
	p.Shaping = nil
	for _, a := range axes {
		shapes, err := checkAxis(a, bases)
		if err != nil {
			return nil, err
		}
		if shapes {
			p.Shaping = append(p.Shaping, a.Name)
		}
	}
	p.Setups, err = p.prepareAll(func(point []float64) (*sim.Setup, error) {
		return p.reshape(p.choose(request, point), bases[chosen.shape(point)], point)
	})
	if err != nil {
		return nil, err
	}
	return p, p.Ready()
}

// A Refusal says that one of a plan's networks cannot be trained.
type Refusal struct {
	Point []float64
	Place string
	Err   error
}

func (r *Refusal) Error() string { return fmt.Sprintf("at %s: %v", r.Place, r.Err) }

func (r *Refusal) Unwrap() error { return r.Err }

// prepareAll calls prepare at a point for each combination of the shaping axes.
func (p *Plan) prepareAll(prepare func(point []float64) (*sim.Setup, error)) (setups []*sim.Setup, err error) {
	whole := Design(p.Axes, []int64{0})
	for k, a := range p.Axes {
		if !p.Shapes(a.Name) {
			whole.Axes[k] = a.Values[:1]
		}
	}
	axes := slices.DeleteFunc(slices.Clone(p.Axes), func(a Axis) bool { return !p.Shapes(a.Name) })
	shaping := Design(axes, whole.Seeds)
	for i := range whole.Runs() {
		point, _ := whole.Locate(i)
		setup, err := prepare(point)
		if err != nil && len(p.Shaping) > 0 {
			place, _ := shaping.Locate(i)
			err = &Refusal{Point: point, Place: shaping.Describe(place), Err: err}
		}
		if err != nil {
			return nil, err
		}
		setups = append(setups, setup)
	}
	return setups, nil
}

func (p *Plan) choose(r Request, point []float64) Request {
	for k, a := range p.Axes {
		if a.Choose != nil {
			a.Choose(&r, int(point[k]))
		}
	}
	return r
}

// checkAxis reports whether a is a shaping axis, or that it cannot vary in these setups.
// A parameter need only be some of the rules', and the others ignore it.
func checkAxis(a Axis, bases []*sim.Setup) (shapes bool, err error) {
	if a.Labels != nil {
		return true, nil
	}
	params := map[string]float64{}
	s, known := settings[a.Name]
	for _, base := range bases {
		maps.Copy(params, base.Params())
		if _, isParam := base.Params()[a.Name]; isParam {
			known, shapes = true, shapes || base.Sizes(a.Name)
		} else if s.set != nil {
			if err := s.check(a, base.Options()); err != nil {
				return false, err
			}
			shapes = shapes || s.shapes
		}
	}
	if !known {
		return false, fmt.Errorf("nothing named %q can vary: the parameters of %q are %q, "+
			"the training options are %q, and Options.Seeds varies the seed",
			a.Name, bases[0].Rule(), slices.Sorted(maps.Keys(params)), slices.Sorted(maps.Keys(settings)))
	}
	return shapes, nil
}

// reshape returns base, which r gave, with the shape of network that a point asks for.
func (p *Plan) reshape(r Request, base *sim.Setup, point []float64) (_ *sim.Setup, err error) {
	o, params, changed := r.Options, base.Params(), false
	sizes := map[string]float64{}
	var depths []float64
	for k, a := range p.Axes {
		s := settingOf(a, params)
		if _, isParam := params[a.Name]; isParam && a.Labels == nil && p.Shapes(a.Name) {
			sizes[a.Name] = point[k]
		}
		if !s.shapes {
			continue
		}
		if s.drawn && o.Hidden == nil {
			o.Hidden = base.Options().Hidden
		}
		if a.Name == "depth" {
			depths = a.Values
		}
		s.set(&o, point[k])
		changed = true
	}
	// The default scale differs with depth, and its effect would be taken for that of depth.
	if depths != nil && o.Scale == 0 {
		deepest := o
		settings["depth"].set(&deepest, slices.Max(depths))
		if base, err = r.prepare(deepest); err != nil {
			return nil, err
		}
		o.Scale = base.Options().Scale
	}
	if changed {
		base, err = r.prepare(o)
	}
	if err != nil || len(sizes) == 0 {
		return base, err
	}
	return base.Vary(base.Options(), sizes)
}

// Shapes reports whether an axis is among Shaping.
func (p *Plan) Shapes(axis string) bool { return slices.Contains(p.Shaping, axis) }

// shape returns the index in Setups for a point, whose network must be one of the plan's.
func (p *Plan) shape(point []float64) int {
	shape := 0
	for k, a := range p.Axes {
		if p.Shapes(a.Name) {
			shape = shape*len(a.Values) + slices.Index(a.Values, point[k])
		}
	}
	return shape
}

// Setup returns the setup of one run, which keeps no snapshots unless asked.
func (p *Plan) Setup(point []float64, seed int64, snapshots bool) (*sim.Setup, error) {
	base := p.Setups[p.shape(point)]
	o, params := p.numbers[p.shape(point)], base.Params()
	o.Seed = seed
	if !snapshots {
		o.Snapshots = -1
	}
	for k, a := range p.Axes {
		if _, isParam := params[a.Name]; isParam && a.Labels == nil {
			params[a.Name] = point[k]
		} else if s := settingOf(a, params); s.set != nil && !s.shapes {
			if err := s.checkValue(a.Name, point[k]); err != nil {
				return nil, err
			}
			s.set(&o, point[k])
		}
	}
	return base.Vary(o, params)
}

// Train trains one run whole, as a task of its own.
func (p *Plan) Train(point []float64, seed int64) (*sim.Run, error) {
	setup, err := p.Setup(point, seed, true)
	if err != nil {
		return nil, err
	}
	task := work.Start(context.Background(), "Training "+setup.Rule(), 0)
	defer task.End()
	return setup.Train(task.Context())
}

// Uses reports whether an axis means anything at a point. A parameter of only some of the rules does not at the others.
func (p *Plan) Uses(axis int, point []float64) bool {
	if len(p.Setups) == 0 || p.Axes[axis].Labels != nil {
		return true
	}
	name := p.Axes[axis].Name
	_, isParam := p.Setups[p.shape(point)].Params()[name]
	return isParam || settings[name].set != nil
}

// Continuous reports whether every number between two values of an axis is a value too.
func (p *Plan) Continuous(axis int) bool {
	a := p.Axes[axis]
	return !p.Shapes(a.Name) && !settingOf(a, p.Setups[0].Params()).whole
}

// Ready makes a plan that was read from JSON usable, or says why it cannot be.
func (p *Plan) Ready() error {
	shapes := 1
	for _, a := range p.Axes {
		if p.Shapes(a.Name) {
			shapes *= len(a.Values)
		}
	}
	if len(p.Setups) > 0 && len(p.Setups) != shapes || slices.Contains(p.Setups, nil) {
		return fmt.Errorf("its axes need %d setups, and it has %d", shapes, len(p.Setups))
	}
	p.numbers = nil
	for _, setup := range p.Setups {
		o := setup.Options()
		o.Start, o.Phases, o.Test = nil, nil, nil
		p.numbers = append(p.numbers, o)
	}
	return CheckAxes(p.Axes)
}
