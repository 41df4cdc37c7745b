package plan

import (
	"slices"

	"rulelab/sim/internal/forest"
	"rulelab/sim/internal/vec"
)

// An axis is the number of the rows or columns of a buffer, or of what one cut of an instruction would cut.
type axis = int

// axesEach is how many numbers an instruction or a buffer takes: one for each Cut.
const axesEach = axis(vec.ByTerms) + 1

// instructionAxis returns an axis of instruction i. Those of the buffers follow those of all instructions.
func instructionAxis(i int, cut vec.Cut) axis { return i*axesEach + axis(cut) }

// dimensions joins the axes that must be cut alike into trees. The root of each stands for its dimension.
type dimensions struct {
	forest.Forest
	buffers map[*buffer]axis // the first of each
}

func (d *dimensions) bufferAxis(b *buffer, cut vec.Cut) axis {
	first, ok := d.buffers[b]
	if !ok {
		first = d.Grow(axesEach)
		d.buffers[b] = first
	}
	return first + axis(cut)
}

var (
	bufferCuts      = [2]vec.Cut{vec.ByRows, vec.ByColumns}
	instructionCuts = [3]vec.Cut{vec.ByRows, vec.ByColumns, vec.ByTerms}
)

// length returns that of the side which a cut would cut.
func (in *instruction) length(cut vec.Cut) int { return [...]int{0, in.M, in.N, in.K}[cut] }

func (b *buffer) length(cut vec.Cut) int { return [...]int{0, b.Rows, b.Cols}[cut] }

// operandCuts returns the cuts of an operation that cut the rows and the columns of A, B, D and C.
func operandCuts(fn vec.Fn) [4][2]vec.Cut {
	const m, n, k = vec.ByRows, vec.ByColumns, vec.ByTerms
	switch fn {
	case vec.Product, vec.SparseProduct:
		return [4][2]vec.Cut{{m, k}, {k, n}, {m, n}, {m, n}}
	case vec.ColumnDots, vec.ColumnMax:
		return [4][2]vec.Cut{{k, n}, {k, n}, {m, n}, {m, n}}
	case vec.RowDots:
		return [4][2]vec.Cut{{m, k}, {n, k}, {m, n}, {m, n}}
	case vec.Transpose:
		return [4][2]vec.Cut{{n, m}, {}, {}, {m, n}}
	}
	return [4][2]vec.Cut{{m, n}, {m, n}, {m, n}, {m, n}}
}

// add joins the axes of instruction n to those of its operands. Both sides have all of a constant or an input.
func (d *dimensions) add(n int, in *instruction) {
	cuts := operandCuts(in.Fn)
	for i, v := range in.views() {
		if v.buffer == nil || v.owner == nil && !v.updated {
			continue
		}
		stored := bufferCuts
		if v.transposed() {
			slices.Reverse(stored[:])
		}
		for side, stride := range [2]int{v.row, v.col} {
			cut := cuts[i][side]
			if stride > 0 && v.length(stored[side]) == in.length(cut) {
				d.Join(instructionAxis(n, cut), d.bufferAxis(v.memory(), stored[side]))
			}
		}
	}
}
