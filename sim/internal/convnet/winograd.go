package convnet

import "rulelab/sim/internal/f32"

// A winograd convolution has stride one and keeps the image's size. It turns
// tiles of the input, and the weights, into values at n × n points, where the
// convolution is one matrix product per point (Lavin and Gray, arXiv:1509.09308).
// That needs 3.4 to 4.6 times fewer multiplications. Transformed weights would
// be five times larger than the cache can feed, so they are made as they are used.
type winograd struct {
	*node
	n               int
	filter          []float32 // n × Kernel
	inputs, outputs tiling
	down            int // rows of tiles in an image
	// values and dValues are the transformed input and output gradient, as [block][n][n][tile][32].
	values, dValues []float32
}

// tilesPerJob is about how many tiles' products stay in the second-level cache.
const tilesPerJob = 42

func newWinograd(l *node) *winograd {
	height, width := l.out.Height, l.out.Width
	cost := func(n int) int { return n * n * ceilDiv(height, n-l.Kernel+1) * ceilDiv(width, n-l.Kernel+1) }
	n := l.Kernel
	for try := n; try <= len(points)+1; try++ {
		if cost(try) < cost(n) {
			n = try
		}
	}
	step := n - l.Kernel + 1
	w := &winograd{node: l, n: n, filter: powers(n, l.Kernel), down: ceilDiv(height, step)}
	w.inputs = tiling{lagrange(n), n, n, step, l.Pad, height, width, ceilDiv(width, step)}
	w.outputs = tiling{powers(n, step), n, step, step, 0, height, width, ceilDiv(width, step)}
	perChannel := n * n * l.net.Images * w.down * w.inputs.across
	w.values = aligned(l.In * perChannel)
	if l.grad.data != nil {
		w.dValues = aligned(l.Out * perChannel)
	}
	return w
}

// tiles is the number of tiles in the current images.
func (w *winograd) tiles() int { return w.net.images * w.down * w.inputs.across }

// at returns the values of a block from the given row of tiles, rows being numbered through all images.
func (w *winograd) at(values []float32, b, row int) []float32 {
	return values[(b*w.n*w.n*w.tiles()+row*w.inputs.across)*block:]
}

func (w *winograd) spreadPlane(t tiling, values []float32, src tensor, image, b int, m *Member) {
	tmp := m.Scratch(w.n * src.line())
	for row := range w.down {
		t.spread(w.at(values, b, image*w.down+row), w.tiles(), src.plane(image, b), row, tmp)
	}
}

// eachStrip runs job on every block of channels and every strip of rows of
// tiles. Strips of one image overlap in the input, so one job takes them in order.
func (w *winograd) eachStrip(blocks int, job func(b, lo, hi int, m *Member)) {
	images := max(1, tilesPerJob/(w.down*w.inputs.across))
	w.net.team.Do(ceilDiv(w.net.images, images)*blocks, func(i int, m *Member) {
		first := i / blocks * images
		rows := min(images, w.net.images-first) * w.down
		strips := ceilDiv(rows, ceilDiv(tilesPerJob, w.inputs.across))
		for s := range strips {
			m.used = 0
			job(i%blocks, first*w.down+s*rows/strips, first*w.down+(s+1)*rows/strips, m)
		}
	})
}

// kernel returns the weights from one block of channels to another, as [row][column][32][32].
// Past the last it begins again.
func (w *winograd) kernel(weights []float32, out, in int) []float32 {
	size := w.Kernel * w.Kernel * square
	return weights[(out*w.In/block+in)*size%len(weights):][:size]
}

// fetch starts to bring one point's share of a kernel into the cache. A network's weights are
// too many to stay there, and a little at each point lets them arrive while products are computed.
func (w *winograd) fetch(kernel []float32, point int) {
	blocks, points := len(kernel)/block, w.n*w.n
	f32.Fetch(kernel[point*blocks/points*block : (point+1)*blocks/points*block])
}

func (w *winograd) forward() {
	in := w.from.out
	w.eachPlane(in.blocks(), func(image, b int, m *Member) { w.spreadPlane(w.inputs, w.values, in, image, b, m) })
	w.eachStrip(w.out.blocks(), func(b, lo, hi int, m *Member) {
		p := w.newProducts(lo, hi, m)
		for from := range in.blocks() {
			p.add(w.at(w.values, from, lo), w.kernel(w.Weights, b, from), w.kernel(w.Weights, b, from+1))
		}
		for row := lo; row < hi; row++ {
			image := row / w.down
			p.gather(w.outputs, w.out.plane(image, b), row)
			y, _, count := w.outputs.clip(row%w.down, w.out.Height)
			w.finish(image, b, y, y+count)
		}
	})
}

func (w *winograd) backward(step f32.Step) {
	in := w.from.grad
	w.net.team.Do(w.out.blocks(), func(b int, m *Member) {
		w.unfinish(b, step)
		for image := range w.net.images {
			w.spreadPlane(w.outputs, w.dValues, w.grad, image, b, m)
		}
	})
	w.eachStrip(in.blocks(), func(b, lo, hi int, m *Member) {
		p := w.newProducts(lo, hi, m)
		transposed := m.Scratch(w.Kernel * w.Kernel * square)
		for to := range w.out.blocks() {
			for at := 0; at < len(transposed); at += square {
				f32.Transpose(transposed[at:], w.kernel(w.feedback, to, b)[at:], block)
			}
			p.add(w.at(w.dValues, to, lo), transposed, w.kernel(w.feedback, to+1, b))
		}
		for row := lo; row < hi; row++ {
			p.gather(w.inputs, in.plane(row/w.down, b), row)
		}
	})
	if w.net.Learn {
		w.net.team.Do(w.out.blocks()*in.blocks(), func(job int, m *Member) { w.learn(job/in.blocks(), job%in.blocks(), step, m) })
	}
}

// products sums, for one strip of tiles and one block of channels, the matrix product at each point.
type products struct {
	*winograd
	first, count     int // the strip's first row, and its tiles
	started          bool
	sums             []float32
	row, matrix, tmp []float32
}

func (w *winograd) newProducts(lo, hi int, m *Member) products {
	count := (hi - lo) * w.inputs.across
	return products{winograd: w, first: lo, count: count, sums: m.Scratch(w.n * w.n * count * block),
		row: m.Scratch(w.Kernel * square), matrix: m.Scratch(square), tmp: m.Scratch(w.n * w.out.line())}
}

// add adds the products of some values with a kernel, and fetches the next kernel.
func (p *products) add(values, kernel, next []float32) {
	point := p.tiles() * block
	for i := range p.n {
		row := p.evaluate(p.row, kernel, i)
		for j := range p.n {
			at := i*p.n + j
			p.fetch(next, at)
			f32.Mul(rowsOf(p.sums[at*p.count*block:]), f32.Scalars{Data: values[at*point:], Row: block, Col: 1},
				rowsOf(p.evaluate(p.matrix, row, j)), f32.Product{M: p.count, K: block, Count: 1, Add: p.started})
		}
	}
	p.started = true
}

// evaluate returns the value at point i of the polynomial with the given
// coefficients, each of dst's length. At zero and infinity it is one of them.
func (w *winograd) evaluate(dst, coefficients []float32, i int) []float32 {
	switch i {
	case 0:
		return coefficients[:len(dst)]
	case w.n - 1:
		return coefficients[len(coefficients)-len(dst):]
	}
	f32.Mix(dst, w.filter[i*w.Kernel:][:w.Kernel], coefficients, len(dst))
	return dst
}

func (p *products) gather(t tiling, plane []float32, row int) {
	t.gather(p.sums[(row-p.first)*t.across*block:], p.count, plane, row%p.down, p.tmp)
}

// learn steps the weights from one block of channels to another.
func (w *winograd) learn(out, in int, step f32.Step, m *Member) {
	// The spare block keeps rows from competing for the same sets of the cache.
	const matrix = square + block
	row := w.Kernel*square + block
	matrices, rows, g := m.Scratch(w.n*matrix), m.Scratch(w.n*row), m.Scratch(w.Kernel*w.Kernel*square)
	values, dValues, point := w.at(w.values, in, 0), w.at(w.dValues, out, 0), w.tiles()*block
	weights, velocity := w.kernel(w.Weights, out, in), w.kernel(w.velocity.Weights, out, in)
	back := f32.Scalars{Data: w.filter, Row: 1, Col: w.Kernel}
	for i := range w.n {
		for j := range w.n {
			at := (i*w.n + j) * point
			w.fetch(weights, i*w.n+j)
			w.fetch(velocity, i*w.n+j)
			f32.Mul(rowsOf(matrices[j*matrix:]), f32.Scalars{Data: values[at:], Row: 1, Col: block}, rowsOf(dValues[at:]),
				f32.Product{M: block, K: w.tiles(), Count: 1})
		}
		f32.Mul(f32.Blocks{Data: rows[i*row:], Row: square, Step: block}, back, f32.Blocks{Data: matrices, Row: matrix, Step: block},
			f32.Product{M: w.Kernel, K: w.n, Count: block})
	}
	f32.Mul(f32.Blocks{Data: g, Row: w.Kernel * square, Step: block}, back, f32.Blocks{Data: rows, Row: row, Step: block},
		f32.Product{M: w.Kernel, K: w.n, Count: w.Kernel * block})
	step.Descend(weights, velocity, g)
}
