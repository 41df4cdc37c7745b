// Package vec runs fixed sequences of matrix operations on vector kernels, in float64 or float32.
//
// An [Op] has the form C = Alpha·f(A, B) + Beta·D, so that scaling and
// accumulation cost no pass of their own. Vectors run along the rows of C.
// Rows are padded to whole vectors, and kernels compute the padding too, but
// never mix it into a real element.
//
// The assembly comes from the generator in gen. twin.go is its pure-Go twin.
// docs/kernels.md says how large work is shared among cores and their caches.
package vec

import "fmt"

//go:generate go run ./gen

// An Fn is the f of an [Op].
type Fn int

// The functions. Those before Product work element by element.
const (
	Copy Fn = iota // A
	Add            // A + Gamma·B
	Mul
	Slope // A·(1 − B)(Gamma + B): A times the slope of tanh (Gamma 1) or of the sigmoid (0) where its value is B
	Gate  // A times 1 where B > 0, and times 0 elsewhere: A times the slope of a rectifier
	Div
	Max // keeps NaN, as Min does
	Min
	Abs
	Sqrt
	Select // B where A > 0, else D
	Exp
	Log
	Tanh
	Sigmoid
	Sin // NaN beyond ±maxAngle, or ±maxAngle32

	Product       // A (M×K) times B (K×N)
	SparseProduct // the same for an A that never changes and is mostly zero, given as Sparse
	ColumnDots    // one row: the sums down the columns of A∘B, both K×N
	RowDots       // one column: the dot of each row of A (M×K) with the one row B. C and D need no padding.
	ColumnMax     // one row: the largest in each column of A (K×N). It keeps NaN.
	Transpose     // of A (N×M)
)

// maxAngle is where neighbouring numbers are a sixteenth of a radian apart, so that a sine has little meaning.
const maxAngle, maxAngle32 = 1 << 48, 1 << 19

// Elementwise reports whether each element of the result needs only the same element of the operands.
func (f Fn) Elementwise() bool { return f < Product }

// DownColumns reports whether the function makes one row of K.
func (f Fn) DownColumns() bool { return f == ColumnDots || f == ColumnMax }

// Accumulates reports whether an [Op] scales the function's result and adds D. Otherwise C is that result itself.
func (f Fn) Accumulates() bool { return f < Select || Product <= f && f < ColumnMax }

// An Op sets C, of M rows and N columns, to Alpha·Fn(A, B) + Beta·D.
// B and D are empty where they are not used. C may be D, and in an
// element-wise Op it may be A or B.
type Op struct {
	Fn                 Fn
	M, N, K            int
	A, B, C, D         Matrix
	Alpha, Beta, Gamma float64
	// Sparse lists what is not zero in each row of a sparse product's A.
	Sparse [][]Element
	// Temporary says that only later operations of the same pass read C, so that it need not be stored there.
	Temporary bool
	// Update says that the operation is among the last ones, which change a variable of its shape.
	Update bool
	// Zeros is a guess at the share of zeros in a product's A. That decides the order of its sum: see skip.go.
	Zeros float64
	// Cut says how it is halved.
	Cut Cut

	// The rest is set by Half and Assemble. Parts keep the first two, so that they round as the whole would.
	skips   bool // whether a product looks for zeros
	depth   int  // its stretch of K
	partial bool // whether it is one half of a sum
	// firstTerm is the one within A and B at which its sum begins.
	firstTerm int
	// index is the operation's place in the pass, and lastReader that of the last one to read C, or a later one.
	index, lastReader int
}

// An Element is one within a row.
type Element struct {
	Column int
	Value  float64
}

// settle decides the order of a product's sums, unless that is done.
func (o *Op) settle(lanes int) {
	if o.Fn == Product && o.depth == 0 {
		o.skips = o.work().skips(lanes)
		o.depth = o.stretch()
	}
}

// checkBounds panics unless the kernels will stay inside the operands, which assembly does not check.
func (o *Op) checkBounds(f Format) {
	lanes := f.Lanes()
	holds := func(m Matrix, rows, cols, unit int) {
		if m.Empty() {
			return
		}
		if m.size() != f.Size() {
			panic(fmt.Sprintf("vec: operation %d has an operand of the wrong type", o.Fn))
		}
		last := (rows-1)*m.Row + (RoundUp(cols, unit)-unit)*m.Col + unit
		if last > m.Len() {
			panic(fmt.Sprintf("vec: operation %d needs %d elements of an operand that has %d", o.Fn, last, m.Len()))
		}
	}
	if o.Fn == Product && o.Zeros > 0 && o.A.Row != 1 && o.A.Col != 1 {
		panic("vec: vectors cannot read the A of a product, to find its zeros")
	}
	if o.Fn == Select && o.D.Empty() {
		panic("vec: a selection has no D")
	}
	rows := o.M
	switch o.Fn {
	case Transpose:
		holds(o.A, RoundUp(o.N, lanes), o.M, f.blockRows())
		holds(o.C, RoundUp(o.M, f.blockRows()), o.N, lanes)
		return
	case RowDots:
		holds(o.A, o.M, o.K, lanes)
		holds(o.B, 1, o.K, lanes)
		holds(o.C, o.M, 1, 1)
		holds(o.D, o.M, 1, 1)
		return
	case Product, SparseProduct:
		holds(o.A, o.M, o.K, 1)
		rows = o.K
	case ColumnDots, ColumnMax:
		holds(o.A, o.K, o.N, lanes)
		rows = o.K
	default:
		holds(o.A, o.M, o.N, lanes)
	}
	holds(o.B, rows, o.N, lanes)
	holds(o.C, o.M, o.N, lanes)
	holds(o.D, o.M, o.N, lanes)
}
