package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/rule"
)

// A plan is all that determines a sweep's runs. They are numbered with the
// first axis slowest and the seed fastest. A plan does not change once made.
type plan struct {
	Rule  string
	Axes  []Axis
	Seeds []int64
	// Settings names the axes that are training options. The others are the rule's parameters.
	Settings []string
	// Setups has one entry for each combination of the axes that shape the network.
	Setups []*sim.Setup
}

func newPlan(ds *dataset.Set, r *rule.Rule, o Options, axes []Axis) (*plan, error) {
	if o.Seeds < 0 {
		return nil, fmt.Errorf("Options.Seeds is %d, and cannot be negative", o.Seeds)
	}
	o.Train.Context = nil
	base, err := sim.Prepare(ds, r, o.Train)
	if err != nil {
		return nil, err
	}
	p := &plan{Rule: r.Name()}
	runs := float64(cmp.Or(o.Seeds, 1))
	for _, a := range axes {
		if err := p.addAxis(a, base); err != nil {
			return nil, err
		}
		runs *= float64(len(a.Values))
	}
	if runs > MaxRuns {
		return nil, fmt.Errorf("%.0f runs pass the limit of %d in one sweep", runs, MaxRuns)
	}
	for k := range cmp.Or(o.Seeds, 1) {
		p.Seeds = append(p.Seeds, base.Options().Seed+int64(k))
	}

	shaping := slices.DeleteFunc(slices.Clone(p.Axes), func(a Axis) bool { return !p.setting(a).shapes })
	if len(shaping) == 0 {
		p.Setups = []*sim.Setup{base}
		return p, nil
	}
	for i := range countPoints(shaping) {
		train, values := o.Train, valuesAt(shaping, i)
		train.Hidden = base.Options().Hidden
		for k, a := range shaping {
			p.setting(a).set(&train, values[k])
		}
		setup, err := sim.Prepare(ds, r, train)
		if err != nil {
			return nil, fmt.Errorf("at %s: %w", pointOf(shaping, values), err)
		}
		p.Setups = append(p.Setups, setup)
	}
	return p, p.shareScale()
}

// shareScale starts all networks at the deepest one's scale. The default
// differs with depth, and its effect would otherwise be taken for that of depth.
func (p *plan) shareScale() (err error) {
	var scale float64
	for _, setup := range p.Setups {
		scale = max(scale, setup.Options().Scale)
	}
	for i, setup := range p.Setups {
		o := setup.Options()
		o.Scale = scale
		if p.Setups[i], err = setup.Vary(o, nil); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) addAxis(a Axis, base *sim.Setup) error {
	switch {
	case len(a.Values) == 0:
		return fmt.Errorf("the axis %q has no values", a.Name)
	case slices.Contains(axisNames(p.Axes), a.Name):
		return fmt.Errorf("two axes are named %q", a.Name)
	case slices.ContainsFunc(a.Values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }):
		return fmt.Errorf("the axis %q holds a value that is not finite", a.Name)
	}
	if _, isParam := base.Params()[a.Name]; !isParam {
		s, ok := settings[a.Name]
		if !ok {
			return fmt.Errorf("nothing named %q can vary: the parameters of %q are %q, the training options are %q, and Options.Seeds varies the seed",
				a.Name, p.Rule, slices.Sorted(maps.Keys(base.Params())), slices.Sorted(maps.Keys(settings)))
		}
		if err := s.check(a, base.Options()); err != nil {
			return err
		}
		p.Settings = append(p.Settings, a.Name)
	}
	p.Axes = append(p.Axes, Over(a.Name, a.Values...))
	return nil
}

// setting returns the training option that a varies, or the zero setting if it varies a parameter.
func (p *plan) setting(a Axis) setting {
	if slices.Contains(p.Settings, a.Name) {
		return settings[a.Name]
	}
	return setting{}
}

func (p *plan) runs() int { return countPoints(p.Axes) * len(p.Seeds) }

// locate returns the point and the seed of a run.
func (p *plan) locate(run int) (values []float64, seed int64) {
	return valuesAt(p.Axes, run/len(p.Seeds)), p.Seeds[run%len(p.Seeds)]
}

// order lists all runs, with the points scattered. A part of the list is then a fair
// sample of the grid, both for the live map and for the estimate of the time left.
func (p *plan) order() []int {
	points := countPoints(p.Axes)
	stride := int(float64(points)/math.Phi) + 1
	for gcd(stride, points) != 1 {
		stride++
	}
	runs := make([]int, 0, p.runs())
	for i := range points {
		for k := range p.Seeds {
			runs = append(runs, i*stride%points*len(p.Seeds)+k)
		}
	}
	return runs
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// shape returns the index in Setups for a point, whose network must be one of the plan's.
func (p *plan) shape(values []float64) int {
	shape := 0
	for k, a := range p.Axes {
		if p.setting(a).shapes {
			shape = shape*len(a.Values) + slices.Index(a.Values, values[k])
		}
	}
	return shape
}

// vary returns the setup of one run on the given shape of network.
func (p *plan) vary(shape int, values []float64, seed int64, snapshots bool) (*sim.Setup, error) {
	base := p.Setups[shape]
	o, params := base.Options(), make(map[string]float64, len(values))
	o.Seed = seed
	if !snapshots {
		o.Snapshots = -1
	}
	for k, a := range p.Axes {
		if s := p.setting(a); s.set == nil {
			params[a.Name] = values[k]
		} else if !s.shapes {
			s.set(&o, values[k])
		}
	}
	return base.Vary(o, params)
}

func countPoints(axes []Axis) int {
	n := 1
	for _, a := range axes {
		n *= len(a.Values)
	}
	return n
}

// valuesAt returns the coordinates of a point, counting points with the last axis fastest.
func valuesAt(axes []Axis, point int) []float64 {
	values := make([]float64, len(axes))
	for k, a := range slices.Backward(axes) {
		values[k] = a.Values[point%len(a.Values)]
		point /= len(a.Values)
	}
	return values
}

func axisNames(axes []Axis) []string {
	names := make([]string, len(axes))
	for k, a := range axes {
		names[k] = a.Name
	}
	return names
}
