package vec

import (
	"bytes"
	"unsafe"
)

// A step is one call of a kernel, in the form that assembly reads.
// What m, n and k count depends on the kernel; see gen.
type step struct {
	code               uintptr
	a, b, c, d         operand
	m, n, k            int
	advance            int // in bytes, after a tile: of A in a product, and of the steps at the end of a chain
	flags              int
	alpha, beta, gamma uint64 // see [Format.bits]
	entries            *entry
	rows, nextRows     *int
	masks              *masks
	mask               *byte
}

// The bits of a step's flags. The first three choose the form of its result.
const (
	scalesSum = 1 << iota
	addsD
	scalesD  // only with the two before
	isFar    // C and D are unlikely to be in the cache
	fetchesB // nor is B
	isTile   // it is repeated for each tile of a chain
)

func (o *Op) flags() (flags int) {
	if o.Alpha != 1 {
		flags |= scalesSum
	}
	if o.D.Empty() {
		return flags
	}
	if o.Beta != 1 {
		flags |= scalesSum | scalesD
	}
	return flags | addsD
}

// An operand is a [Matrix] with strides in bytes.
type operand struct {
	data     unsafe.Pointer
	row, col int
	next     int // from one tile of a chain to the next, or from a product's last strip of B to the next
}

// An entry is either the start of a row of a sparse matrix, with n its number
// of elements, or one such element, with n the offset of the row of B that it weighs.
type entry struct {
	n     int
	value uint64
}

// kernels holds the addresses of one format's kernels. A tile that does not fit the registers has none.
type kernels struct {
	elementwise         [Product]uintptr
	firstTile, nextTile uintptr

	product                                 [maxTileRows][maxTileVectors]uintptr // by rows, then vectors, less one
	sparse, dots                            [4]uintptr                           // for 1, 2, 4 and 8 vectors
	skipAlongRows, skipDownColumns          [stripVectors]uintptr                // by vectors, less one
	masksAlongRows, masksDownColumns        uintptr
	gatherValues, gatherCodes, gatherLevels uintptr
	transpose, rowDots, columnMax           uintptr
}

// A machine is a format's kernels, and the loop that calls them. Pure Go has none.
type machine struct {
	run func(steps *step, times int)
	*kernels
}

const (
	maxTileRows    = 8
	maxTileVectors = 16
	nearVectors    = 128 // so many of each operand stay in the first cache
	unrolled       = 4   // vectors in a group
)

// firstBytes holds, from each place, a mask that keeps some first bytes of a vector.
var firstBytes = append(bytes.Repeat([]byte{0xff}, lineBytes), make([]byte, lineBytes)...)

func (m Matrix) operand() operand {
	return operand{data: m.address(), row: m.size() * m.Row, col: m.size() * m.Col}
}

// An encoder turns operations into the steps of one format.
type encoder struct {
	Format
	machine
	lanes int
	steps []step
	// These belong to the piece at hand.
	tiles scratch
	masks *masks
}

func newEncoder(f Format) *encoder {
	return &encoder{Format: f, machine: assembly[f], lanes: f.Lanes()}
}

func (e *encoder) add(code uintptr, o Op, m, n, k int) *step {
	e.steps = append(e.steps, step{
		code: code, m: m, n: n, k: k, flags: o.flags(),
		alpha: e.bits(o.Alpha), beta: e.bits(o.Beta), gamma: e.bits(o.Gamma),
		a: o.A.operand(), b: o.B.operand(), c: o.C.operand(), d: o.D.operand(),
	})
	return &e.steps[len(e.steps)-1]
}

func (e *encoder) encode(o Op) {
	switch o.Fn {
	case Product:
		if o.skips {
			e.encodeSkipping(o)
		} else {
			e.encodeProduct(o)
		}
	case SparseProduct:
		entries := e.sparseEntries(o)
		e.inStrips(o, func(size int, o Op, strips int) {
			e.add(e.sparse[size], o, o.M, strips, 0).entries = &entries[0]
		})
	case ColumnDots:
		e.inStrips(o, func(size int, o Op, strips int) { e.add(e.dots[size], o, 1, strips, o.K) })
	case ColumnMax:
		e.add(e.columnMax, o, 1, ceilDiv(o.N, e.lanes), o.K)
	case RowDots:
		whole := (o.K - 1) / e.lanes
		s := e.add(e.rowDots, o, o.M, whole%unrolled, whole/unrolled)
		s.mask = &firstBytes[lineBytes-(o.K-whole*e.lanes)*e.Size()]
	case Transpose:
		e.add(e.transpose, o, ceilDiv(o.M, e.blockRows()), ceilDiv(o.N, e.lanes), 0)
	default:
		e.encodeElementwise(o)
	}
}

// inStrips covers the columns of o with strips of 2^size vectors, the widest first.
func (e *encoder) inStrips(o Op, f func(size int, o Op, strips int)) {
	vectors, done := ceilDiv(o.N, e.lanes), 0
	for size := len(e.sparse) - 1; size >= 0; size-- {
		if strips := (vectors - done) >> size; strips > 0 {
			f(size, o.part(0, done*e.lanes, o.M, o.N-done*e.lanes), strips)
			done += strips << size
		}
	}
}

func (e *encoder) sparseEntries(o Op) []entry {
	var entries []entry
	for _, row := range o.Sparse {
		entries = append(entries, entry{n: len(row)})
		for _, a := range row {
			entries = append(entries, entry{n: e.Size() * a.Column * o.B.Row, value: e.bits(a.Value)})
		}
	}
	return entries
}

func (e *encoder) encodeElementwise(o Op) *step {
	vectors := ceilDiv(o.N, e.lanes)
	oneRow := o.C.Row == vectors*e.lanes
	for _, m := range []*Matrix{&o.A, &o.B, &o.D} {
		oneRow = oneRow && m.Row == o.C.Row*m.Col
	}
	if oneRow {
		o.M, vectors = 1, o.M*vectors
	}
	rows, down := o.M, o.M > vectors && (vectors == 1 || o.M*vectors <= nearVectors)
	if down { // the kernel goes down the columns, since starting a row costs as much as a vector or two
		rows, vectors = vectors, rows
	}
	groups := 0
	if o.Fn <= Select { // only these kernels are unrolled
		groups = vectors / unrolled
	}
	s := e.add(e.elementwise[o.Fn], o, rows, groups, vectors-groups*unrolled)
	for _, x := range s.operands() {
		if x.col *= e.lanes; down {
			x.row, x.col = x.col, x.row
		}
		x.row -= vectors * x.col
	}
	return s
}

// operands returns them in the order of [Op.operands].
func (s *step) operands() [4]*operand { return [4]*operand{&s.c, &s.a, &s.b, &s.d} }
