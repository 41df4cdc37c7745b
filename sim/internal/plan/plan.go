// Package plan compiles a graph into fixed sequences of vector kernels on fixed memory.
//
// The stages, each in its own file:
//
//   - translate and algebra share equal subexpressions, compute what is constant,
//     and drop identities, zeros and branches not taken;
//   - loop and trace say what each round of a loop must do, and leave the rest outside it;
//   - dual, dual_norm, rebase and window hold weights as a mix of the items, where those are fewer than the inputs;
//   - rewrite, factor and chain reuse or expand products, take out common factors and order chains;
//   - lower and slope fold scaling and summing into the operation before;
//   - layout, with the guesses of zeros, chooses which matrices are stored transposed;
//   - schedule, order and memory arrange the operations and let them work in place;
//   - dimension and split choose how two groups of cores share large weights;
//   - assemble and program join their kernels with the loops and solves between them.
//
// The rewriting is that of real numbers, so rounding may differ from the
// expression as written. A matrix times a constant zero is zero even if some
// of its elements are not finite. Only sums, products and quotients are rearranged,
// so all uses of any other function's result see the same numbers.
package plan

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/vec"
)

// A Plan is a compiled Spec with the values of its variables, which begin as zero unless
// it gives their first values. It is not safe for concurrent use. Its kernels allocate nothing on one core.
type Plan struct {
	// Outputs holds the outputs from one Observe until the plan next runs.
	Outputs []Matrix
	// Window, unless it is nil, must be given the items too.
	Window *Window

	variables map[string]Matrix
	offsets   map[string]int // of the updated variables, within state
	state     [2]vec.Matrix  // the memory of the updated variables, on each side
	dual      *dualForm      // nil if there is none

	step, observe program
	// steady computes what updates do not change. It is run before them if stale is set.
	steady    program
	stale     bool
	unsettled int
	sides     *vec.Sides      // nil unless it runs on two
	gatherers []*vec.Gatherer // for each side
}

// Variable returns the memory of the named variable. It does not exist if the plan never reads it.
func (p *Plan) Variable(name string) Matrix { return p.variables[name] }

// Sided reports whether the plan runs on two sides.
func (p *Plan) Sided() bool { return p.sides != nil }

// Gather sets each column j of dst, if that exists, to item c.Now[j]. That
// may wait until the plan next runs, or until [Plan.EndGathering], so c must not change before.
func (p *Plan) Gather(dst Matrix, items *vec.Items, c vec.Choice) {
	switch {
	case !dst.Exists():
	case dst.second == nil:
		p.gatherers[0].Gather(dst.memory.T(), items, c)
	default:
		copies := [2]vec.Matrix{dst.memory.T(), dst.second.memory.T()}
		p.sides.Defer(func(side int) { p.gatherers[side].Gather(copies[side], items, c) })
	}
}

// EndGathering makes all that was gathered ready to be read.
func (p *Plan) EndGathering() {
	if p.sides != nil {
		p.sides.Meet()
	}
}

// Step applies the updates the given number of times. If ctx is cancelled it
// soon returns the cause, and the variables are then of no use.
func (p *Plan) Step(ctx context.Context, times int) error { return p.update(ctx, p.step, times) }

// StepThrough is Step with a call of gather before each update. That may use the plan only
// through [Plan.Gather], for two sides go from one update to the next without meeting.
func (p *Plan) StepThrough(ctx context.Context, times int, gather func(update int)) (err error) {
	for update := 0; update < times && err == nil; update++ {
		gather(update)
		if p.dual == nil {
			err = p.start(ctx, p.step, 1)
		} else {
			err = p.Step(ctx, 1)
		}
	}
	return p.finish(ctx, err)
}

// Observe computes the outputs from the variables as they are, and then does exactly what one Step does.
func (p *Plan) Observe(ctx context.Context) error { return p.update(ctx, p.observe, 1) }

// Unsettled returns how often so far a loop with a test has overflowed, or used all its rounds without passing it.
func (p *Plan) Unsettled() int { return p.unsettled }

func (p *Plan) update(ctx context.Context, updates program, times int) error {
	if p.dual == nil {
		return p.run(ctx, updates, times)
	}
	for times > 0 {
		allowed, err := p.dual.allow(ctx, p, times)
		if err != nil {
			return err
		}
		if err := p.run(ctx, updates, allowed); err != nil {
			return err
		}
		times -= allowed
	}
	return nil
}

func (p *Plan) run(ctx context.Context, work program, times int) error {
	return p.finish(ctx, p.start(ctx, work, times))
}

// finish ends the work that was started, whose error so far is given.
func (p *Plan) finish(ctx context.Context, err error) error {
	if p.sides == nil {
		return err
	}
	return cmp.Or(err, meeting{p.sides}.Run(ctx, 1))
}

// start is run, but two sides may leave its end until they next meet.
func (p *Plan) start(ctx context.Context, work program, times int) error {
	if p.stale {
		if err := p.steady.Run(ctx, 1); err != nil {
			return err
		}
		p.stale = false
	}
	return work.Run(ctx, times)
}

// loadSteady sets a variable that the plan takes to be the same in each update.
func (p *Plan) loadSteady(name string, value *mat.Dense) {
	p.variables[name].Load(value)
	p.stale = true
}

// A State holds the values of a plan's updated variables at one time.
type State struct {
	memory [2]vec.Matrix
	basePoint
}

func (p *Plan) current() State {
	if p.dual == nil {
		return State{memory: p.state}
	}
	return State{p.state, p.dual.basePoint}
}

// Save returns the values of the updated variables, in dst unless that is nil.
func (p *Plan) Save(dst *State) *State {
	if dst == nil {
		dst = &State{}
	}
	for side := range p.state {
		to, from := &dst.memory[side], &p.state[side]
		to.Data, to.Data32 = append(to.Data[:0], from.Data...), append(to.Data32[:0], from.Data32...)
	}
	if p.dual != nil {
		dst.basePoint = p.dual.basePoint
	}
	return dst
}

// Current is Saved for the variables as they are now.
func (p *Plan) Current(name string) Matrix {
	now := p.current()
	return p.Saved(&now, name)
}

// Saved returns an updated variable as it is within what Save gave, for reading
// until that name is next asked for. It does not exist for any other name.
func (p *Plan) Saved(saved *State, name string) Matrix {
	if p.dual != nil && name == p.dual.variable {
		return p.dual.value(p, saved)
	}
	offset, ok := p.offsets[name]
	if !ok {
		return Matrix{}
	}
	m := p.variables[name]
	m.memory = saved.memory[0].Slice(offset, m.memory.Len()).Like(m.memory)
	if m.second != nil {
		other := *m.second
		other.memory = saved.memory[1].Slice(offset, m.memory.Len()).Like(other.memory)
		m.second = &other
	}
	return m
}

// Restore returns the updated variables to what Save gave.
func (p *Plan) Restore(saved *State) {
	for side, to := range p.state {
		to.CopyFrom(saved.memory[side])
	}
	if p.dual != nil {
		p.dual.moveTo(p, saved.basePoint)
	}
}
