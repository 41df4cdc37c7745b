package f32

// The operations, in the order in which gen lists them. Those up to maxRows are products with so many rows.
const (
	maxRows = 6 + iota
	opMix3
	opMix5
	opAffine
	opGate
	opCombine
	opMax
	opRoute
	opDot
	opDescend
	opTranspose
	opFetch
)

// An operand is an address, with distances in bytes between rows and between repeats.
type operand struct {
	at        *float32
	row, step int
}

// A call is a kernel's argument. The kernel repeats count times, and writes to c and perhaps d.
type call struct {
	op, count     int
	a, b, c, d    operand
	k, aCol, add  int
	s, t, u, tiny float32
}

func dense(x []float32, n int) operand {
	if _ = x[n-1]; n%Block != 0 {
		panic("f32: length is not a whole number of blocks")
	}
	return operand{at: &x[0], step: 4 * Block}
}

func spaced(x []float32, count, step int) operand {
	_ = x[(count-1)*step+Block-1]
	return operand{at: &x[0], step: 4 * step}
}

func fixed(x []float32) operand { return spaced(x, 1, 0) }
