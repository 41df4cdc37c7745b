package plan

import (
	"context"
	"math"

	"rulelab/sim/internal/vec"
)

// A program is compiled work on a plan's memory: kernels, a loop, a solve, or a sequence of those.
type program interface {
	// Run does the work the given number of times, but two sides may leave its end to their next [meeting].
	// If ctx is cancelled it soon returns the cause.
	Run(ctx context.Context, times int) error
}

type sequence []program

func (s sequence) Run(ctx context.Context, times int) error {
	for range times {
		for _, part := range s {
			if err := part.Run(ctx, 1); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// A meeting ends what two sides have deferred, so that their memory can be read.
type meeting struct{ sides *vec.Sides }

func (m meeting) Run(ctx context.Context, _ int) error {
	m.sides.Meet()
	return context.Cause(ctx)
}

// A mover copies a matrix to or from each round's block of a larger one. It counts in bytes.
type mover struct {
	block, whole       []byte
	blockRow, wholeRow int
	rows, width        int
	advance            int // from one block of whole to the next
}

func (m *mover) load(round int) {
	from := m.whole[round*m.advance:]
	for i := range m.rows {
		copy(m.block[i*m.blockRow:][:m.width], from[i*m.wholeRow:])
	}
}

func (m *mover) store(round int) {
	to := m.whole[round*m.advance:]
	for i := range m.rows {
		copy(to[i*m.wholeRow:][:m.width], m.block[i*m.blockRow:])
	}
}

// A loopProgram runs the rounds of a loop.
type loopProgram struct {
	*loop
	body                program
	slices, early, late []mover
	test                Matrix
	unsettled           *int
}

func (l *loopProgram) Run(ctx context.Context, times int) error {
	if !l.settles && len(l.slices)+len(l.early)+len(l.late) == 0 {
		return l.body.Run(ctx, times*l.rounds)
	}
	defer vec.HoldMode().Release()
	for range times {
		if err := l.runOnce(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (l *loopProgram) runOnce(ctx context.Context) error {
	for round := range l.rounds {
		if l.reverse {
			round = l.rounds - 1 - round
		}
		for i := range l.slices {
			l.slices[i].load(round)
		}
		for i := range l.early {
			l.early[i].store(round)
		}
		if err := l.body.Run(ctx, 1); err != nil {
			return err
		}
		for i := range l.late {
			l.late[i].store(round)
		}
		if !l.settles {
			continue
		}
		if test := l.test.At(0, 0); math.IsNaN(test) || math.IsInf(test, -1) {
			break // its values have overflowed
		} else if test <= 0 {
			return nil
		}
	}
	if l.settles {
		*l.unsettled++
	}
	return nil
}
