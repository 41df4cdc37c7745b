package plan

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/vec"
)

// A Matrix is a variable or an output, within a plan's memory. The zero Matrix stands for none.
type Matrix struct {
	graph.Shape
	memory vec.Matrix
	second *second // nil unless the plan has two sides
}

// A second is what the second side holds of a matrix: all from some row or column on. The first side holds the
// rest or, if that is nothing, a copy. Inputs are always copies.
type second struct {
	memory   vec.Matrix
	row, col int
}

func (s *second) isCopy() bool { return s.row+s.col == 0 }

// sides returns what each holds of a matrix that has two.
func (m Matrix) sides() (first, other Matrix) {
	s := m.second
	first = Matrix{Shape: graph.Shape{Rows: cmp.Or(s.row, m.Rows), Cols: cmp.Or(s.col, m.Cols)}, memory: m.memory}
	other = Matrix{Shape: graph.Shape{Rows: m.Rows - s.row, Cols: m.Cols - s.col}, memory: s.memory}
	return first, other
}

// NewMatrix returns a matrix of zeros that belongs to no plan.
func NewMatrix(s graph.Shape) Matrix {
	return Matrix{Shape: s, memory: vec.Matrix{Data: make([]float64, s.Rows*s.Cols), Row: s.Cols, Col: 1}}
}

// Exists reports whether m has memory.
func (m Matrix) Exists() bool { return !m.memory.Empty() }

// Memory32 returns the memory of a matrix in a plan of single precision, on one core.
// Element (i, j) is data[i*row + j*col].
func (m Matrix) Memory32() (data []float32, row, col int) {
	return m.memory.Data32, m.memory.Row, m.memory.Col
}

// At returns an element.
func (m Matrix) At(i, j int) float64 {
	if s := m.second; s != nil && i >= s.row && j >= s.col {
		return s.memory.At(i-s.row, j-s.col)
	}
	return m.memory.At(i, j)
}

// Number returns the first element, and is quicker than At.
func (m *Matrix) Number() float64 { return m.memory.At(0, 0) }

// Set sets an element of an input or a scalar, which are never cut.
func (m Matrix) Set(i, j int, x float64) {
	m.memory.Set(i, j, x)
	if m.second != nil {
		m.second.memory.Set(i, j, x)
	}
}

// T returns the transpose of m, which shares its memory.
func (m Matrix) T() Matrix {
	m.Shape, m.memory = m.Shape.T(), m.memory.T()
	if s := m.second; s != nil {
		m.second = &second{s.memory.T(), s.col, s.row}
	}
	return m
}

// SetColumn copies column, which has m.Rows elements, into column j of an input.
func (m Matrix) SetColumn(j int, column []float64) {
	m.memory.T().SetRow(j, column)
	if m.second != nil {
		m.second.memory.T().SetRow(j, column)
	}
}

func (m Matrix) clear() {
	m.memory.Clear()
	if m.second != nil {
		m.second.memory.Clear()
	}
}

// Fill sets the elements of an input to what next returns, row by row.
func (m Matrix) Fill(next func() float64) {
	if m.memory.Data32 != nil {
		fill(&m, m.memory.Data32, next)
	} else {
		fill(&m, m.memory.Data, next)
	}
	if m.second != nil {
		m.second.memory.CopyFrom(m.memory)
	}
}

func fill[T float32 | float64](m *Matrix, data []T, next func() float64) {
	for i := range m.Rows {
		for j := range m.Cols {
			data[i*m.memory.Row+j*m.memory.Col] = T(next())
		}
	}
}

// Load copies src, which has m's shape, into m.
func (m Matrix) Load(src *mat.Dense) { m.loadRows(src.RawMatrix().Data, src.RawMatrix().Stride) }

func (m *Matrix) loadRows(src []float64, stride int) {
	if s := m.second; s != nil {
		first, other := m.sides()
		first.loadRows(src, stride)
		other.loadRows(src[s.row*stride+s.col:], stride)
		return
	}
	m.memory.Load(src, stride, m.Rows, m.Cols)
}

// CopyTo copies m into dst, which has its shape.
func (m Matrix) CopyTo(dst *mat.Dense) { m.copyRows(dst.RawMatrix().Data, dst.RawMatrix().Stride) }

// AppendTo appends the elements to dst, row by row.
func (m Matrix) AppendTo(dst []float64) []float64 {
	first := len(dst)
	dst = slices.Grow(dst, m.Rows*m.Cols)[:first+m.Rows*m.Cols]
	m.copyRows(dst[first:], m.Cols)
	return dst
}

func (m *Matrix) copyRows(dst []float64, stride int) {
	if s := m.second; s != nil && !s.isCopy() {
		first, other := m.sides()
		first.copyRows(dst, stride)
		other.copyRows(dst[s.row*stride+s.col:], stride)
		return
	}
	m.memory.Store(dst, stride, m.Rows, m.Cols)
}

// Dense returns a copy of m.
func (m Matrix) Dense() *mat.Dense {
	return mat.NewDense(m.Rows, m.Cols, m.AppendTo(make([]float64, 0, m.Rows*m.Cols)))
}
