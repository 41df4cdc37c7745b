// Package learner applies a traced rule to a network, one update after another.
package learner

import (
	"context"
	"maps"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
)

// A Config says what a [Learner] trains.
type Config struct {
	Model *model.Model
	// Constants hold the [Settings], and X and Y if every update sees the same items.
	Constants Values
	// Start holds the value of each variable: see [FirstValues].
	Start Values
	// Extend, if set, adds the outputs that [plan.Plan.Observe] computes,
	// with any constants and variables that they need.
	Extend func(*plan.Spec)
	// Ahead is how many updates' items will be known beforehand: see [plan.Window].
	Ahead int
	// Zeros is about the share of zeros in X.
	Zeros   float64
	Seed    int64
	Cores   int
	Float32 bool
}

// A Learner is a network that learns by a compiled rule. It is not safe for concurrent use.
type Learner struct {
	*plan.Plan
	// X and Y take the items of the next update. Each exists only if it is
	// not constant, and the rule reads it.
	X, Y plan.Matrix

	model     *model.Model
	constants Values
	start     Values
	time      plan.Matrix
	noise     []noise
	random    Stream
	seed      int64
	steady    bool
}

// A noise is one that the plan reads.
type noise struct {
	model.Noise
	memory plan.Matrix
}

// New compiles the rule and sets the network to its start.
func New(c Config) (_ *Learner, err error) {
	defer graph.Catch(&err)
	m := c.Model
	if err := CheckStart(m, c.Start); err != nil {
		return nil, err
	}
	spec := plan.Spec{Graph: m.Graph.Clone(), Constants: maps.Clone(c.Constants), Cores: c.Cores, Float32: c.Float32}
	spec.Ahead, spec.Zeros, spec.Items = c.Ahead, c.Zeros, spec.Graph.Input(model.InputX, m.Task.X())
	for _, v := range m.Variables {
		if first := c.Start[v.Input()]; v.Next == v.Node {
			spec.Constants[v.Input()] = first
		} else {
			spec.Updates = append(spec.Updates, plan.Update{Variable: v.Node, Next: v.Next, First: first})
		}
	}
	if c.Extend != nil {
		c.Extend(&spec)
	}
	p, err := plan.Compile(spec)
	if err != nil {
		return nil, err
	}
	l := &Learner{
		Plan: p, X: p.Variable(model.InputX), Y: p.Variable(model.InputY), time: p.Variable(model.InputTime),
		model: m, constants: c.Constants, start: c.Start, random: NewStream(c.Seed, UpdateNoise, 0), seed: c.Seed,
	}
	for _, n := range m.Noise {
		if memory := p.Variable(n.Name); memory.Exists() {
			l.noise = append(l.noise, noise{n, memory})
		}
	}
	if m.Plain != nil {
		l.addUnread(&l.X, model.InputX, m.Task.X())
		l.addUnread(&l.Y, model.InputY, m.Task.Y())
		l.addUnread(&l.time, model.InputTime, graph.Shape{Rows: 1, Cols: 1})
	}
	l.steady = !l.X.Exists() && !l.Y.Exists() && !l.time.Exists() && len(l.noise) == 0
	return l, nil
}

// addUnread gives memory to an input if only a plain Go function reads it.
func (l *Learner) addUnread(memory *plan.Matrix, name string, s graph.Shape) {
	if !memory.Exists() && l.constants[name] == nil && s.Rows > 0 {
		*memory = plan.View(mat.NewDense(s.Rows, s.Cols, nil))
	}
}

// Steady reports whether the rule needs nothing new between updates, so that
// [plan.Plan.Step] can make many at once without [Learner.Begin] or [Learner.Prepare].
func (l *Learner) Steady() bool { return l.steady }

// Prepared reports whether [Learner.Prepare] has nothing to do.
func (l *Learner) Prepared() bool { return len(l.noise) == 0 && l.model.Plain == nil }

// Begin sets the time. The noise that follows depends only on it and the seed.
func (l *Learner) Begin(epoch int) {
	if l.time.Exists() {
		l.time.Set(0, 0, float64(epoch))
	}
	if len(l.noise) > 0 {
		l.random.Jump(l.seed, UpdateNoise, epoch)
	}
}

// Prepare must come before each update, once X and Y are filled. It draws the
// noise, and calls the rule's plain Go function if it has one.
func (l *Learner) Prepare() error {
	for _, n := range l.noise {
		l.random.Fill(n.memory, n.Noise)
	}
	if l.model.Plain == nil {
		return nil
	}
	l.EndGathering()
	values := l.Values()
	maps.Copy(values, l.constants)
	for name, m := range map[string]plan.Matrix{model.InputX: l.X, model.InputY: l.Y, model.InputTime: l.time} {
		if m.Exists() {
			values[name] = m.Dense()
		}
	}
	if err := l.model.AddChanges(values); err != nil {
		return err
	}
	for _, w := range l.model.Of(model.Weight) {
		if m := l.Variable(model.ChangeInput(w)); m.Exists() {
			m.Load(values[model.ChangeInput(w)])
		}
	}
	return nil
}

// Update prepares and makes one update.
func (l *Learner) Update(ctx context.Context) error {
	if err := l.Prepare(); err != nil {
		return err
	}
	return l.Step(ctx, 1)
}

// Value returns a copy of a weight matrix, bias or state, by its input name.
// One that never changes is not copied.
func (l *Learner) Value(name string) *mat.Dense {
	if m := l.Current(name); m.Exists() {
		return m.Dense()
	}
	return l.start[name]
}

// Values returns [Learner.Value] of all that Start held.
func (l *Learner) Values() Values {
	values := make(Values, len(l.start))
	for name := range l.start {
		values[name] = l.Value(name)
	}
	return values
}
