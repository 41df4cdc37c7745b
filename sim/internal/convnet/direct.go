package convnet

import "rulelab/sim/internal/f32"

// A direct convolution copies each output pixel's patch of the input into a
// row of a matrix, and multiplies that by the weights. It serves for strides above one.
type direct struct {
	*node
	size     int       // of a patch
	stride   int       // between patches: size, rounded up to whole blocks
	patches  []float32 // kept for the weights' gradient
	dPatches []float32
	grey     []float32 // the weights summed over colours, for an input of one channel
}

// pixelsPerJob is about how many patches stay in the cache together.
const pixelsPerJob = 48

func newDirect(l *node) *direct {
	d := &direct{node: l, size: l.from.out.Channels * l.Kernel * l.Kernel}
	d.stride = ceilDiv(d.size, block) * block
	all := l.net.Images * d.pixels() * d.stride
	if l.net.Learn {
		d.patches = aligned(all)
	}
	if l.from.grad.data != nil {
		d.dPatches = aligned(all)
	}
	if l.from.out.Channels != l.In {
		d.grey = aligned(l.Out * d.size)
	}
	return d
}

func (d *direct) pixels() int { return d.out.Height * d.out.Width }

// matrix returns the size × 32 matrix of output block b, from the weights or the feedback.
func (d *direct) matrix(w []float32, b int) []float32 {
	if d.grey != nil {
		w = d.grey
	}
	return w[b*d.size*block:][:d.size*block]
}

func (d *direct) forward() {
	if d.grey != nil {
		for b := range d.out.blocks() {
			f32.Mix(d.matrix(d.Weights, b), []float32{1, 1, 1}, d.Weights[3*b*d.size*block:], d.size*block)
		}
	}
	in, rows := d.from.out, ceilDiv(pixelsPerJob, d.out.Width)
	d.eachPlane(ceilDiv(d.out.Height, rows), func(image, strip int, m *Member) {
		lo, hi := strip*rows, min((strip+1)*rows, d.out.Height)
		pixels := (hi - lo) * d.out.Width
		patches := m.Scratch(pixels * d.stride)
		if d.patches != nil {
			patches = d.patches[(image*d.pixels()+lo*d.out.Width)*d.stride:]
		}
		for b := range in.blocks() {
			for y := lo; y < hi; y++ {
				d.copyPatches(patches[(y-lo)*d.out.Width*d.stride+b*d.Kernel*d.Kernel*in.depth:], in.plane(image, b), y, m)
			}
		}
		for b := range d.out.blocks() {
			for k := 0; k < d.size; k += 4 * block {
				f32.Mul(rowsOf(d.out.rows(image, b, lo, hi)), f32.Scalars{Data: patches[k:], Row: d.stride, Col: 1}, rowsOf(d.matrix(d.Weights, b)[k*block:]),
					f32.Product{M: pixels, K: min(4*block, d.size-k), Count: 1, Add: k > 0})
			}
			d.finish(image, b, lo, hi)
		}
	})
}

// copyPatches fills in one plane's part of the patches of output row y.
func (d *direct) copyPatches(patches, plane []float32, y int, m *Member) {
	defer func(used int) { m.used = used }(m.used)
	in := d.from.out
	run, step := d.Kernel*in.depth, d.Stride*in.depth
	padded := m.Scratch(in.line() + 2*d.Pad*in.depth)
	for ky := range d.Kernel {
		clear(padded)
		if row := y*d.Stride - d.Pad + ky; row >= 0 && row < in.Height {
			copy(padded[d.Pad*in.depth:], plane[row*in.line():][:in.line()])
		}
		for x := range d.out.Width {
			copy(patches[x*d.stride+ky*run:][:run], padded[x*step:])
		}
	}
}

func (d *direct) backward(step f32.Step) {
	d.net.team.Do(d.out.blocks(), func(b int, _ *Member) { d.unfinish(b, step) })
	if d.dPatches != nil {
		d.net.team.Do(d.stride/block, d.patchGradient)
		d.eachPlane(d.from.out.blocks(), d.addPatches)
	}
	if d.net.Learn {
		// Neighbouring jobs read the same columns of the patches, which then stay in a core's cache.
		parts, blocks := ceilDiv(d.size, 2*block), d.out.blocks()
		d.net.team.Do(parts*blocks, func(job int, m *Member) { d.learn(job%blocks, job/blocks*2*block, step, m) })
	}
}

// patchGradient computes one block of columns of dPatches.
func (d *direct) patchGradient(column int, m *Member) {
	tile, transposed := m.Scratch(square), m.Scratch(square)
	for b := range d.out.blocks() {
		clear(tile[copy(tile, d.matrix(d.feedback, b)[column*square:]):])
		f32.Transpose(transposed, tile, block)
		for image := range d.net.images {
			f32.Mul(f32.Blocks{Data: d.dPatches[image*d.pixels()*d.stride+column*block:], Row: d.stride},
				f32.Scalars{Data: d.grad.plane(image, b), Row: block, Col: 1}, rowsOf(transposed),
				f32.Product{M: d.pixels(), K: block, Count: 1, Add: b > 0})
		}
	}
}

// addPatches adds dPatches to one plane of the input's gradient.
func (d *direct) addPatches(image, b int, _ *Member) {
	in := d.from.grad
	plane := in.plane(image, b)
	for pixel := range d.pixels() {
		patch := d.dPatches[(image*d.pixels()+pixel)*d.stride+b*d.Kernel*d.Kernel*in.depth:]
		top, left := pixel/d.out.Width*d.Stride-d.Pad, pixel%d.out.Width*d.Stride-d.Pad
		lo, hi := max(0, -left), min(d.Kernel, in.Width-left)
		for ky := max(0, -top); ky < min(d.Kernel, in.Height-top); ky++ {
			src := patch[(ky*d.Kernel+lo)*in.depth:][:(hi-lo)*in.depth]
			dst := plane[(top+ky)*in.line()+(left+lo)*in.depth:][:len(src)]
			if in.depth == block {
				f32.Combine(dst, 1, dst, 1, src)
				continue
			}
			for i, g := range src {
				dst[i] += g
			}
		}
	}
}

// learn steps up to two blocks of rows of output block b's weights, from row k.
func (d *direct) learn(b, k int, step f32.Step, m *Member) {
	rows := min(2*block, d.size-k)
	g := m.Scratch(rows * block)
	clear(g)
	// The images' gradients nearly cancel, so taking them in turn keeps the partial sums small.
	for pixel := 0; pixel < d.pixels(); pixel += pixelsPerJob {
		for image := range d.net.images {
			f32.Mul(rowsOf(g), f32.Scalars{Data: d.patches[(image*d.pixels()+pixel)*d.stride+k:], Row: 1, Col: d.stride},
				rowsOf(d.grad.plane(image, b)[pixel*block:]), f32.Product{M: rows, K: min(pixelsPerJob, d.pixels()-pixel), Count: 1, Add: true})
		}
	}
	colours := d.In / d.from.out.Channels
	for colour := range colours {
		at := ((b*colours+colour)*d.size + k) * block
		step.Descend(d.Weights[at:][:len(g)], d.velocity.Weights[at:], g)
	}
}
