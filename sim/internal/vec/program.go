package vec

import (
	"context"
	"sync"
	"sync/atomic"

	"rulelab/sim/internal/isa"
)

const (
	// callCycles bounds a stay in assembly, where neither the garbage collector nor a cancel is noticed.
	callCycles = 4e6
	// shareCycles is the size of operation that repays waking another core.
	shareCycles = 4e5
	// A piece of a product has at most this many rows, so that its part of A stays in the second cache.
	pieceRows = 96
)

// A Program is a sequence of operations on fixed memory. It is not safe for concurrent use.
type Program struct {
	run    func(*step, int) // nil in pure Go
	stages []stage
	cycles float64 // of one pass, roughly
}

// A stage is pieces of work that may run in any order, or at once.
type stage []piece

// A piece is a sequence of operations, and the same as steps.
type piece struct {
	ops   []Op
	steps []step
}

// Assemble prepares ops to run on the given instruction set. It reads the A of
// each sparse product, and panics if an operand is too short.
func Assemble(set isa.Set, ops []Op) *Program {
	e := newEncoder(set)
	p := &Program{run: e.run}
	newPiece := func(ops []Op) piece {
		e.steps = nil
		if e.run != nil {
			for _, o := range ops {
				e.encode(o)
			}
		}
		return piece{ops: ops, steps: append(e.steps, step{})}
	}
	first, pending := 0, 0.0
	flush := func(end int) {
		if end > first {
			p.stages = append(p.stages, stage{newPiece(ops[first:end])})
		}
		first, pending = end, 0
	}
	for i, o := range ops {
		o.checkBounds(e.lanes)
		cycles := o.cycles(e.lanes)
		p.cycles += cycles
		if cycles < shareCycles {
			if pending += cycles; pending > callCycles {
				flush(i + 1)
			}
			continue
		}
		flush(i)
		var s stage
		for _, part := range o.pieces(cycles) {
			s = append(s, newPiece([]Op{part}))
		}
		p.stages, first = append(p.stages, s), i+1
	}
	flush(len(ops))
	return p
}

// pieces cuts a large operation into an even number of independent ones, of about equal size.
func (o Op) pieces(cycles float64) []Op {
	const rowUnit, colUnit = 12, 32 // multiples of the usual tiles, and of Block
	down := 1
	if o.Fn == Product {
		down = ceilDiv(o.M, pieceRows)
	}
	wanted := RoundUp(max(down, int(cycles/callCycles)+1), 2)
	across := 1
	if o.Fn == Product && down < wanted && o.N >= 2*colUnit || o.M < wanted*rowUnit {
		across = ceilDiv(wanted, down)
	} else {
		down = wanted
	}
	rows, cols := RoundUp(ceilDiv(o.M, down), rowUnit), RoundUp(ceilDiv(o.N, across), colUnit)
	var parts []Op
	for i := 0; i < o.M; i += rows {
		for j := 0; j < o.N; j += cols {
			parts = append(parts, o.part(i, j, min(rows, o.M-i), min(cols, o.N-j)))
		}
	}
	return parts
}

// part returns the operation that computes m×n elements of C, from row i and column j.
func (o Op) part(i, j, m, n int) Op {
	switch o.Fn {
	case Product, SparseProduct, RowDots:
		o.A, o.B = o.A.from(i, 0), o.B.from(0, j)
	case Transpose:
		o.A = o.A.from(j, i)
	default:
		o.A, o.B = o.A.from(i, j), o.B.from(i, j)
	}
	o.M, o.N, o.C, o.D = m, n, o.C.from(i, j), o.D.from(i, j)
	return o
}

// Run makes the given number of passes over the operations, sharing large ones
// among at most cores goroutines. The numbers do not depend on cores.
// If ctx is cancelled, Run soon returns the cause and leaves the memory half done.
func (p *Program) Run(ctx context.Context, passes, cores int) error {
	batch := 1
	if len(p.stages) == 1 && len(p.stages[0]) == 1 {
		batch = int(callCycles/p.cycles) + 1
	}
	for ; passes > 0; passes -= batch {
		for _, s := range p.stages {
			if cores > 1 && len(s) > 1 {
				p.share(ctx, s, cores)
			} else {
				for i := 0; i < len(s) && ctx.Err() == nil; i++ {
					p.repeat(&s[i], min(batch, passes))
				}
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

func (p *Program) share(ctx context.Context, s stage, cores int) {
	var next atomic.Int64
	var unfinished sync.WaitGroup
	unfinished.Add(len(s))
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(s); i = int(next.Add(1)) - 1 {
			if ctx.Err() == nil {
				p.repeat(&s[i], 1)
			}
			unfinished.Done()
		}
	}
	for range min(cores, len(s)) - 1 {
		go work()
	}
	work()
	unfinished.Wait()
}

func (p *Program) repeat(part *piece, times int) {
	if p.run != nil {
		p.run(&part.steps[0], times)
		return
	}
	for range times {
		for i := range part.ops {
			part.ops[i].runInGo()
		}
	}
}
