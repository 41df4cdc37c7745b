package vec

import (
	"context"
	"slices"

	"rulelab/sim/internal/team"
)

// callCycles bounds a stay in assembly, where neither the garbage collector nor a cancel is noticed.
const callCycles = 4e6

// A Program is a sequence of operations on fixed memory. It is not safe for concurrent use.
type Program struct {
	run    func(*step, int) // nil in pure Go
	stages []stage
	team   *team.Team
	cancel <-chan struct{} // of the last Run
	only   *piece          // the program's one piece, if it has no other
	batch  int             // how many passes of that take callCycles
}

// A stage is pieces of work that may run in any order, or at once.
type stage struct {
	pieces []piece
	cores  int
	job    func(i, rank int) // runs a piece
}

// Assemble prepares ops to run in the format, with large ones shared among at
// most cores goroutines. The numbers do not depend on cores. Operands that share memory must
// begin at the same element, and a result replaces all that its memory held.
// Assemble panics if an operand is too short.
func (f Format) Assemble(ops []Op, cores int) *Program {
	e := newEncoder(f)
	p := &Program{run: e.run, team: new(team.Team)}
	if len(ops) == 0 {
		return p
	}
	for i := range ops {
		ops[i].checkBounds(f)
	}
	ops = f.withHalves(ops)
	cycles := make([]float64, len(ops))
	for i := range ops {
		ops[i].settle(e.lanes)
		cycles[i] = f.Cycles(ops[i])
	}
	total := sum(cycles)
	large := func(o Op) bool { return o.M*o.N*f.Size() >= leastTiled }
	if total < 2*pieceCycles || cores <= 1 && total < callCycles && !slices.ContainsFunc(ops, large) {
		// There is nothing to share, and all stays in the cache.
		for i := range ops {
			ops[i].index, ops[i].lastReader = i, len(ops)
		}
		p.stages = []stage{{pieces: []piece{e.piece(ops)}}}
	} else {
		number(ops)
		for _, l := range f.schedule(ops, cycles, max(1, cores)) {
			s := l.stage(e)
			s.job = func(n, _ int) { p.runPiece(&s.pieces[n]) }
			p.stages = append(p.stages, s)
		}
	}
	if pieces := p.stages[0].pieces; len(p.stages) == 1 && len(pieces) == 1 {
		p.only, p.batch = &pieces[0], int(callCycles/max(1, total))+1
	}
	return p
}

// On makes p use the given team, and returns it. Programs that run in turn
// should share one, or each would keep goroutines of its own waiting.
func (p *Program) On(t *team.Team) *Program {
	p.team = t
	return p
}

// Run makes the given number of passes over the operations.
// If ctx is cancelled, Run soon returns the cause and leaves the memory half done.
func (p *Program) Run(ctx context.Context, passes int) error {
	if p.only != nil {
		return p.runOnly(ctx, passes)
	}
	if p.cancel != ctx.Done() { // or else other cores would have to fetch it again
		p.cancel = ctx.Done()
	}
	for range passes {
		for i := range p.stages {
			s := &p.stages[i]
			if s.cores > 1 {
				p.team.Do(s.cores, len(s.pieces), s.job)
			} else {
				for n := range s.pieces {
					p.runPiece(&s.pieces[n])
				}
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

// runOnly is Run for a program of one piece, of which assembly makes many passes at a time.
func (p *Program) runOnly(ctx context.Context, passes int) error {
	for ; passes > 0; passes -= p.batch {
		p.repeat(p.only, min(p.batch, passes))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (p *Program) runPiece(part *piece) {
	select {
	case <-p.cancel:
	default:
		p.repeat(part, 1)
	}
}
