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

// A part is what one memory holds of a matrix: from a row and column up to another.
type part struct {
	memory                   *vec.Matrix
	top, left, bottom, right int
}

// parts returns what each side holds of m. The second is empty if there is no other.
func (m *Matrix) parts() [2]part {
	s := m.second
	if s == nil {
		return [2]part{{&m.memory, 0, 0, m.Rows, m.Cols}}
	}
	return [2]part{
		{&m.memory, 0, 0, cmp.Or(s.row, m.Rows), cmp.Or(s.col, m.Cols)},
		{&s.memory, s.row, s.col, m.Rows, m.Cols},
	}
}

// copyFrom copies the elements that p and src both hold.
func (p part) copyFrom(src part) {
	top, left := max(p.top, src.top), max(p.left, src.left)
	rows, cols := min(p.bottom, src.bottom)-top, min(p.right, src.right)-left
	if rows > 0 && cols > 0 {
		to, from := p.memory.From(top-p.top, left-p.left), src.memory.From(top-src.top, left-src.left)
		vec.Transfer(&to, &from, rows, cols)
	}
}

// View returns a matrix that belongs to no plan, on the memory of m.
func View(m *mat.Dense) Matrix {
	raw := m.RawMatrix()
	return Matrix{Shape: graph.ShapeOf(m), memory: vec.Matrix{Data: raw.Data, Row: raw.Stride, Col: 1}}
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

// CopyFrom copies src, which has m's shape, into m.
func (m *Matrix) CopyFrom(src *Matrix) {
	if m.second == nil && src.second == nil {
		vec.Transfer(&m.memory, &src.memory, m.Rows, m.Cols)
		return
	}
	sources := src.parts()
	if src.second != nil && src.second.isCopy() {
		sources[1] = part{}
	}
	for _, to := range m.parts() {
		for _, from := range sources {
			to.copyFrom(from)
		}
	}
}

// Load copies src, which has m's shape, into m.
func (m Matrix) Load(src *mat.Dense) { m.CopyFrom(new(View(src))) }

// CopyTo copies m into dst, which has its shape.
func (m Matrix) CopyTo(dst *mat.Dense) { new(View(dst)).CopyFrom(&m) }

// AppendTo appends the elements to dst, row by row.
func (m *Matrix) AppendTo(dst []float64) []float64 {
	first := len(dst)
	dst = slices.Grow(dst, m.Rows*m.Cols)[:first+m.Rows*m.Cols]
	var end Matrix
	end.Shape, end.memory.Data, end.memory.Row, end.memory.Col = m.Shape, dst[first:], m.Cols, 1
	end.CopyFrom(m)
	return dst
}

// Dense returns a copy of m.
func (m Matrix) Dense() *mat.Dense {
	return mat.NewDense(m.Rows, m.Cols, m.AppendTo(make([]float64, 0, m.Rows*m.Cols)))
}
