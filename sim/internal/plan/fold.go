package plan

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/isa"
	"rulelab/sim/internal/vec"
)

// view returns the elements of a constant term, without its coefficient,
// repeated to any larger shape.
func (t term) view() vec.Matrix {
	if t.kind == ones {
		return vec.Matrix{Data: []float64{1}}
	}
	raw := t.data.RawMatrix()
	m := vec.Matrix{Data: raw.Data, Row: raw.Stride, Col: 1}
	if t.Rows == 1 {
		m.Row = 0
	}
	if t.Cols == 1 {
		m.Col = 0
	}
	if t.transposed {
		m.Row, m.Col = m.Col, m.Row
	}
	return m
}

// row fills dst with row i of a constant term, repeated to any larger shape, and returns it.
func (t term) row(dst []float64, i int) []float64 {
	src := t.view()
	from := src.Data[i*src.Row:]
	if src.Col == 1 {
		return floats.ScaleTo(dst, t.coef, from[:len(dst)])
	}
	for j := range dst {
		dst[j] = t.coef * from[j*src.Col]
	}
	return dst
}

// copyTo writes a constant term to dst, repeated to the given size.
func (t term) copyTo(dst vec.Matrix, rows, cols int) {
	if s := (graph.Shape{Rows: rows, Cols: cols}); t.kind == constant && t.coef == 1 && t.shape() == s {
		to := Matrix{Shape: s, memory: dst}
		if t.transposed {
			to = to.T()
		}
		to.Load(t.data)
		return
	}
	row := make([]float64, cols)
	for i := range rows {
		dst.SetRow(i, t.row(row, i))
	}
}

// sparseRows returns the elements of a term of the kind constant that are not zero.
func (t term) sparseRows() [][]vec.Element {
	rows := make([][]vec.Element, t.shape().Rows)
	for i := range t.Rows {
		for j, x := range t.data.RawRowView(i) {
			switch {
			case x == 0:
			case t.transposed:
				rows[j] = append(rows[j], vec.Element{Column: i, Value: t.coef * x})
			default:
				rows[i] = append(rows[i], vec.Element{Column: j, Value: t.coef * x})
			}
		}
	}
	return rows
}

// dense returns a constant term as a new matrix.
func (t term) dense() *mat.Dense {
	s := t.shape()
	data := make([]float64, s.Rows*s.Cols)
	t.copyTo(vec.Matrix{Data: data, Row: s.Cols, Col: 1}, s.Rows, s.Cols)
	return mat.NewDense(s.Rows, s.Cols, data)
}

// fold computes an expression whose operands are constant.
func (e *expr) fold(cores int) *mat.Dense {
	if e.kind == product {
		return foldProduct(e.args[0], e.args[1], cores)
	}
	result := mat.NewDense(e.Rows, e.Cols, nil)
	if e.kind == solution {
		solveTo(result, &mat.LU{}, e.args[0].dense(), e.args[1].dense())
		return result
	}
	if e.fn == vec.ColumnMax {
		whole := e.args[0].dense()
		for j := range e.Cols {
			result.Set(0, j, slices.Max(mat.Col(nil, j, whole)))
		}
		return result
	}
	var x [3][]float64 // a row of each operand
	for n := range x {
		x[n] = make([]float64, e.Cols)
	}
	for i := range e.Rows {
		row := result.RawRowView(i)
		for n, t := range e.args {
			if e.kind == sum {
				floats.Add(row, t.row(x[0], i))
			} else {
				t.row(x[n], i)
			}
		}
		if e.kind == function {
			for j := range row {
				row[j] = e.fn.Scalar(x[0][j], x[1][j], x[2][j], 0)
			}
		}
	}
	return result
}

// foldProduct multiplies constants on the vector kernels, since data sets can be large.
func foldProduct(left, right term, cores int) *mat.Dense {
	format := vec.Format{Set: isa.Current()}
	op := vec.Op{Fn: vec.Product, A: left.view(), Alpha: 1}
	op.M, op.K, op.N = left.shape().Rows, left.shape().Cols, right.shape().Cols
	stride := format.Stride(op.N)
	if left.kind == constant && left.workShare() < 0.25 {
		op.Fn, op.A, op.Sparse = vec.SparseProduct, vec.Matrix{}, left.sparseRows()
	}
	op.B = vec.Matrix{Data: make([]float64, op.K*stride), Row: stride, Col: 1}
	op.C = vec.Matrix{Data: make([]float64, op.M*stride), Row: stride, Col: 1}
	right.copyTo(op.B, op.K, op.N)
	_ = format.Assemble([]vec.Op{op}, cores).Run(context.Background(), 1) // only a cancel fails
	var result mat.Dense
	result.SetRawMatrix(blas64.General{Rows: op.M, Cols: op.N, Stride: stride, Data: op.C.Data})
	return &result
}
