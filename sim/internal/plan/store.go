package plan

import (
	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/vec"
)

// A buffer is the memory of one stored matrix.
type buffer struct {
	graph.Shape
	stride int
	// block is the multiple to which its rows are padded. That is more than 1 if it is transposed to or from.
	block int
	// owner is the schedule that gives it memory. Constants and variables have none: their memory is theirs alone.
	owner   *schedule
	content term    // a constant's
	updated bool    // whether it is a variable that updates change
	cut     vec.Cut // how two sides share it
	// home is the variable or carried value whose memory it takes over, if any.
	home   *buffer
	offset int
}

func (b *buffer) size() int { return vec.RoundUp(b.Rows, b.block) * b.stride }

// A view is an operand within a buffer. The zero view stands for none.
type view struct {
	*buffer
	row, col int
}

func (b *buffer) view(transposed bool) view {
	if transposed {
		return view{b, 1, b.stride}
	}
	return view{b, b.stride, 1}
}

func (v view) transposed() bool { return v.col > 1 }

// A storageKey names a stored copy of a value.
type storageKey struct {
	ref
	spread bool
}

// key names the copy of v that is the way round that the layout chose.
func (v *value) key() storageKey { return storageKey{ref: ref{v, v.flipped}} }

// A store holds what all of a plan's schedules share, above all the buffers of constants and variables.
type store struct {
	format  vec.Format
	lasting map[storageKey]*buffer
	order   []*buffer
	sparse  map[ref][][]vec.Element
	ones    ref // a vector of them

	wanted map[*loop][]*value // the results of loops that the program being scheduled needs
	busy   []*loop            // those being scheduled
}

func (s *store) newBuffer(shape graph.Shape, owner *schedule) *buffer {
	return &buffer{Shape: shape, stride: s.format.Stride(shape.Cols), block: 1, owner: owner}
}

// stored returns the lasting buffer of a constant in any form, or of a variable in its own.
func (s *store) stored(key storageKey) *buffer {
	b := s.lasting[key]
	if b == nil {
		shape := key.shape()
		if key.spread {
			shape.Cols = s.format.Lanes()
		}
		b = s.newBuffer(shape, nil)
		if key.fixed() {
			b.content = key.source.flipIf(key.transposed)
		}
		s.lasting[key], s.order = b, append(s.order, b)
	}
	return b
}

// sparseRows returns the elements of a constant that are not zero.
func (s *store) sparseRows(r ref) [][]vec.Element {
	if s.sparse[r] == nil {
		s.sparse[r] = r.source.flipIf(r.transposed).sparseRows()
	}
	return s.sparse[r]
}
