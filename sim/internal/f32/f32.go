// Package f32 holds the float32 kernels of the convolutional networks.
//
// Every kernel works on blocks of [Block] adjacent numbers, which are 32
// channels of one pixel. Each has a pure-Go twin, and panics if it would reach
// outside a slice. A result depends only on the operands, never on how the
// caller divides its work into calls.
package f32

//go:generate go run ./gen

// Block is the number of adjacent elements that kernels treat together.
const Block = 32

// Blocks places blocks in a slice. Block i of repeat n starts at Data[n*Step + i*Row].
type Blocks struct {
	Data      []float32
	Row, Step int
}

// Scalars places matrices in a slice. Element (i, j) of repeat n is Data[n*Step + i*Row + j*Col].
type Scalars struct {
	Data           []float32
	Row, Col, Step int
}

// A Product gives the sizes of C = A B, in which A is M×K and the rows of B
// and C are blocks. It is repeated Count times, moving each operand by its Step.
type Product struct {
	M, K, Count int
	// Add adds the product to C, where it would replace C.
	Add bool
}

// Mul computes the products that p describes.
func Mul(c Blocks, a Scalars, b Blocks, p Product) {
	last := p.Count - 1
	_ = a.Data[last*a.Step+(p.M-1)*a.Row+(p.K-1)*a.Col]
	_ = b.Data[last*b.Step+(p.K-1)*b.Row+Block-1]
	_ = c.Data[last*c.Step+(p.M-1)*c.Row+Block-1]
	x := call{k: p.K, b: operand{&b.Data[0], 4 * b.Row, 0}, aCol: 4 * a.Col}
	if p.Add {
		x.add = 1
	}
	x.a.row, x.c.row = 4*a.Row, 4*c.Row
	for row := 0; row < p.M; row += x.count * x.op {
		x.a.at, x.c.at = &a.Data[row*a.Row], &c.Data[row*c.Row]
		left := p.M - row
		x.op = min(left, maxRows)
		if left == maxRows+1 || left == maxRows+2 {
			x.op = 4 // A kernel of one or two rows waits on its own sums.
		}
		if p.Count > 1 {
			x.count, x.a.step, x.b.step, x.c.step = p.Count, 4*a.Step, 4*b.Step, 4*c.Step
			run(&x)
			x.count = 1
			continue
		}
		// A single product repeats over groups of its rows.
		x.count, x.a.step, x.c.step = max(1, (left-3)/maxRows), x.op*x.a.row, x.op*x.c.row
		if left%x.op == 0 {
			x.count = left / x.op
		}
		run(&x)
	}
}

// Mix sets dst to the sum over i of weights[i] × src[i*stride:]. It takes three or five weights.
func Mix(dst, weights, src []float32, stride int) {
	_ = src[(len(weights)-1)*stride+len(dst)-1]
	x := call{op: opMix3, count: len(dst) / Block, a: operand{at: &weights[0]}, b: operand{&src[0], 4 * stride, 4 * Block}, c: dense(dst, len(dst))}
	switch len(weights) {
	case 3:
	case 5:
		x.op = opMix5
	default:
		panic("f32: Mix takes three or five weights")
	}
	run(&x)
}

// Affine sets y to max(floor, y×scale + shift + extra). Scale and shift are one block each. Extra may be nil.
func Affine(y, scale, shift, extra []float32, floor float32) {
	x := call{op: opAffine, count: len(y) / Block, c: dense(y, len(y)), a: fixed(scale), b: fixed(shift), d: fixed(zeros[:]), s: floor}
	if extra != nil {
		x.d = dense(extra, len(y))
	}
	run(&x)
}

var zeros [Block]float32

// Gate clears the elements of g at which y is not positive.
func Gate(g, y []float32) {
	run(&call{op: opGate, count: len(g) / Block, c: dense(g, len(g)), a: dense(y, len(g))})
}

// Combine sets dst to s×x + t×y.
func Combine(dst []float32, s float32, x []float32, t float32, y []float32) {
	n := len(dst)
	run(&call{op: opCombine, count: n / Block, c: dense(dst, n), a: dense(x, n), b: dense(y, n), s: s, t: t})
}

// Max sets block i of dst to the largest of the blocks that start at x, y and z[i*step].
func Max(dst, x, y, z []float32, step int) {
	n := len(dst) / Block
	run(&call{op: opMax, count: n, c: dense(dst, len(dst)), a: spaced(x, n, step), b: spaced(y, n, step), d: spaced(z, n, step)})
}

// Route moves the gradient g of the maxima y to dx, wherever x attains them,
// and clears it there. The blocks of x and dx start step apart.
func Route(g, y, dx, x []float32, step int) {
	n := len(g) / Block
	run(&call{op: opRoute, count: n, c: dense(g, len(g)), a: dense(y, len(g)), b: spaced(x, n, step), d: spaced(dx, n, step)})
}

// Dot returns the inner product of x and y. Its partial sums are float32, so
// the caller splits slices of more than some tens of thousands of elements.
func Dot(x, y []float32) float64 {
	var lanes [Block]float32
	run(&call{op: opDot, count: len(x) / Block, a: dense(x, len(x)), b: dense(y, len(x)), c: fixed(lanes[:])})
	var sum float64
	for _, s := range lanes {
		sum += float64(s)
	}
	return sum
}

// A Step is one step of gradient descent with momentum.
type Step struct {
	// Scale multiplies the gradient.
	Momentum, Scale, Rate float32
}

// Descend sets v to Momentum×v + Scale×g, and takes Rate×v from w. Velocities
// under about 1e-31 become zero, since subnormal numbers are slow.
func (s Step) Descend(w, v, g []float32) {
	n := len(w)
	run(&call{op: opDescend, count: n / Block, c: dense(w, n), d: dense(v, n), a: dense(g, n), s: s.Momentum, t: s.Scale, u: s.Rate, tiny: 1e-24})
}

// Transpose sets the square of blocks dst[i*Block:] to the transpose of the square src[i*stride:].
func Transpose(dst, src []float32, stride int) {
	_ = src[(Block-1)*stride+Block-1]
	run(&call{op: opTranspose, c: dense(dst, Block*Block), a: operand{at: &src[0], row: 4 * stride}})
}

// Fetch starts to bring x into the cache. Some tens of blocks at a time cost nothing.
func Fetch(x []float32) {
	if len(x) > 0 {
		run(&call{op: opFetch, count: len(x) / Block, a: dense(x, len(x))})
	}
}
