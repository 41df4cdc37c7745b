package plan

import (
	"rulelab/sim/internal/team"
	"rulelab/sim/internal/vec"
)

// An assembler makes programs of schedules whose buffers have been placed.
type assembler struct {
	format    vec.Format
	arenas    []vec.Matrix // all the memory of the plan: one, or one for each side
	cores     int
	team      *team.Team
	sides     *vec.Sides // nil if there is one arena
	unsettled *int
}

// newAssembler returns one for a plan of the given size, with two sides if that is split and there are cores for them.
func newAssembler(f vec.Format, size, cores int, split bool) *assembler {
	a := &assembler{format: f, arenas: []vec.Matrix{f.Aligned(size)}, cores: cores, team: new(team.Team)}
	if split && cores > 1 {
		a.arenas, a.sides = append(a.arenas, f.Aligned(size)), vec.NewSides(cores)
	}
	return a
}

// memory returns a side's memory of a view, as if it held all of it.
func (a *assembler) memory(v view, side int) vec.Matrix {
	if v.buffer == nil {
		return vec.Matrix{}
	}
	if v.content.expr != nil {
		side = 0 // both can read one copy of a constant
	}
	m := a.arenas[side].Slice(v.offset, v.size())
	m.Row, m.Col = v.row, v.col
	return m
}

// held returns the memory of what a side does hold. Its half of a buffer begins where the whole would.
func (a *assembler) held(v view, side int) vec.Matrix {
	m := a.memory(v, side)
	if a.sides == nil || v.cut != vec.ByColumns {
		return m
	}
	stride := min(v.stride, a.format.Stride(vec.Halves(v.Cols)[side]))
	if v.transposed() {
		m.Col = stride
	} else if m.Row > 0 {
		m.Row = stride
	}
	return m
}

func (a *assembler) matrix(v view) Matrix {
	stored := v.view(false)
	m := Matrix{Shape: v.Shape, memory: a.held(stored, 0)}
	if a.sides != nil {
		m.second = &second{memory: a.held(stored, 1)}
		switch v.cut {
		case vec.ByRows:
			m.second.row = vec.Halves(v.Rows)[0]
		case vec.ByColumns:
			m.second.col = vec.Halves(v.Cols)[0]
		}
	}
	if v.transposed() {
		return m.T()
	}
	return m
}

func (a *assembler) assemble(p *schedule) program {
	var parts sequence
	last := p.lastReads()
	for i := 0; i < len(p.instructions); i++ {
		switch in := p.instructions[i]; {
		case in.rounds != nil:
			parts = append(parts, a.loop(in.rounds))
		case in.solves:
			parts = append(parts, newSolver(a.matrix(in.in[0]), a.matrix(in.in[1]), a.matrix(in.out.view(in.flipped))))
		default:
			first := i
			for i+1 < len(p.instructions) && p.instructions[i+1].kernel() {
				i++
			}
			temporary := func(b *buffer) bool { return b.owner == p && b.home == nil && last[b] <= i }
			parts = append(parts, a.kernels(p.instructions[first:i+1], temporary))
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return parts
}

// ended returns a program that does p, and leaves nothing of it undone.
func (a *assembler) ended(p program) program {
	if a.sides == nil {
		return p
	}
	return sequence{p, meeting{a.sides}}
}

func (a *assembler) kernels(instructions []*instruction, temporary func(*buffer) bool) program {
	var halves [2][]vec.Op
	for side := range a.arenas {
		halves[side] = make([]vec.Op, len(instructions))
		for i, in := range instructions {
			halves[side][i] = a.operation(in, side)
			halves[side][i].Temporary = temporary(in.out)
		}
	}
	if a.sides == nil {
		return a.format.Assemble(halves[0], a.cores).On(a.team)
	}
	return a.format.AssemblePair(halves, a.sides)
}

// operation returns what a side does of an instruction.
func (a *assembler) operation(in *instruction, side int) vec.Op {
	o, views := in.Op, in.views()
	operands := [4]*vec.Matrix{&o.A, &o.B, &o.D, &o.C}
	for i, v := range views {
		*operands[i] = a.memory(v, side)
	}
	if a.sides == nil {
		return o
	}
	o = a.format.Half(o, side)
	for i, v := range views {
		if v.buffer != nil && v.cut != vec.Whole {
			*operands[i] = a.held(v, side)
		}
	}
	return o
}

// gatherers returns one for each arena.
func (a *assembler) gatherers() []*vec.Gatherer {
	if a.sides == nil {
		return []*vec.Gatherer{a.format.NewGatherer(a.team, a.cores)}
	}
	return []*vec.Gatherer{a.format.NewGatherer(a.sides.Team(0)), a.format.NewGatherer(a.sides.Team(1))}
}

func (a *assembler) loop(r *rounds) program {
	l := &loopProgram{loop: r.loop, body: a.assemble(r.schedule), unsettled: a.unsettled}
	l.slices, l.early, l.late = a.movers(r.slices), a.movers(r.early), a.movers(r.late)
	if r.test != nil {
		l.body, l.test = a.ended(l.body), a.matrix(r.test.view(false))
	}
	return l
}

func (a *assembler) movers(transfers []transfer) (movers []mover) {
	size := a.format.Size()
	for _, t := range transfers {
		m := mover{
			block: a.memory(t.block.view(false), 0).Bytes(), blockRow: size * t.block.stride,
			whole: a.memory(t.whole.view(false), 0).Bytes(), wholeRow: size * t.whole.stride,
			rows: t.block.Rows, width: size * t.block.Cols,
		}
		if m.advance = m.rows * m.wholeRow; t.flipped {
			m.advance = m.width
		}
		movers = append(movers, m)
	}
	return movers
}
