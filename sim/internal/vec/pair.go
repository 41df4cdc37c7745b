package vec

import (
	"context"
	"slices"

	"rulelab/sim/internal/team"
)

// A cache line that passes between distant cores takes as long as 80 multiplications of vectors. So where
// weights are large and items are few, two sides each run the program in memory of their own. Each holds half
// of the large matrices and all of the small ones, and they exchange only sums over the side that is cut.

// Sides are the two groups of cores that run a [Pair]. Pairs that run in turn should share them.
type Sides struct {
	both  team.Team
	teams [2]*team.Team
	cores [2]int
	// jobs holds what each side is to do before they next meet, and work does that.
	jobs []func(side int)
	work func(side, rank int)
}

// NewSides divides so many cores, which are at least two.
func NewSides(cores int) *Sides {
	s := &Sides{teams: [2]*team.Team{{}, {}}, cores: [2]int{cores - cores/2, cores / 2}}
	s.work = func(side, _ int) {
		for _, job := range s.jobs {
			job(side)
		}
	}
	return s
}

// Defer leaves a job, which each side does on its own memory, to the next [Sides.Meet].
func (s *Sides) Defer(job func(side int)) { s.jobs = append(s.jobs, job) }

// Meet has both sides do the deferred jobs in order, and waits for them.
func (s *Sides) Meet() {
	if len(s.jobs) > 0 {
		defer func() { s.jobs = s.jobs[:0] }()
		s.both.Do(2, 2, s.work)
	}
}

// Team returns one side's own, and its number of cores.
func (s *Sides) Team(side int) (*team.Team, int) { return s.teams[side], s.cores[side] }

// A Pair is a program that two sides run together. It is not safe for concurrent use.
type Pair struct {
	sides  *Sides
	rounds []func(side int)
	ctx    context.Context // of the last Run
}

// A leg is what one side does between two exchanges.
type leg struct {
	// receive and send, where it has them, come in two forms that alternate.
	receive, send [2]*Program
	work          *Program
	runs          int
	_             [80]byte // the other side's leg is on other cache lines
}

// AssemblePair is Assemble for the two halves of a program, each moved to its side's memory: see [Format.Half].
func (f Format) AssemblePair(halves [2][]Op, sides *Sides) *Pair {
	p := &Pair{sides: sides, ctx: context.Background()}
	for _, ops := range halves {
		number(ops)
	}
	legs := [2]*leg{{}, {}}
	for first := 0; ; {
		count := 1 + slices.IndexFunc(halves[0][first:], func(o Op) bool { return o.partial })
		last := count == 0
		if last {
			count = len(halves[0]) - first
		}
		for side, l := range legs {
			t, cores := sides.Team(side)
			l.work = f.Assemble(alone(halves[side][first:][:count]), cores).On(t)
		}
		p.add(legs)
		if last {
			return p
		}
		first += count
		legs = f.exchange(legs, [2]Op{halves[0][first-1], halves[1][first-1]})
	}
}

// alone returns some numbered operations of a pass as a pass of their own.
func alone(ops []Op) []Op {
	ops = slices.Clone(ops)
	for i := range ops {
		o := &ops[i]
		o.Temporary = !o.partial && o.lastReader <= ops[len(ops)-1].index
	}
	return ops
}

// exchange makes two legs send the results of the halves, and returns the next two, which begin by joining those.
// Each side sends in the box that it last received in, since a core can soonest write what it was last to read.
func (f Format) exchange(before [2]*leg, halves [2]Op) (after [2]*leg) {
	shape := halves[0].joining()
	boxes := [2]Matrix{f.NewMatrix(shape.M, shape.N), f.NewMatrix(shape.M, shape.N)}
	for side := range after {
		after[side] = &leg{}
		for form := range 2 {
			join := halves[side].joining()
			send := Op{Fn: Copy, M: join.M, N: join.N, A: join.C, C: boxes[side^form], Alpha: 1}
			before[side].send[form] = f.Assemble([]Op{send}, 1)

			var parts [2]Matrix
			parts[side], parts[1-side] = join.C, boxes[(1-side)^form]
			join.A, join.B = parts[0], parts[1]
			after[side].receive[form] = f.Assemble([]Op{join}, 1)
		}
	}
	return after
}

// add appends a round.
func (p *Pair) add(legs [2]*leg) {
	p.rounds = append(p.rounds, func(side int) {
		l := legs[side]
		form := l.runs % 2
		l.runs++
		for _, part := range [...]*Program{l.receive[form], l.work, l.send[form]} {
			if part != nil {
				_ = part.Run(p.ctx, 1) // Run sees a cancel too
			}
		}
	})
}

// Run is like [Program.Run], but the sides meet only to exchange. What follows the last
// exchange is deferred, so their memory is of no use to others until [Sides.Meet].
func (p *Pair) Run(ctx context.Context, passes int) error {
	if p.ctx.Done() != ctx.Done() { // or else the other side would have to fetch it again
		p.ctx = ctx
	}
	for ; passes > 0 && ctx.Err() == nil; passes-- {
		p.sides.Defer(p.rounds[0])
		for _, round := range p.rounds[1:] {
			p.sides.Meet()
			p.sides.Defer(round)
		}
		if len(p.rounds) == 1 {
			p.sides.Meet() // or else the deferred jobs would pile up
		}
	}
	return context.Cause(ctx)
}
