package convnet

import "rulelab/sim/internal/f32"

// A pool takes the maximum of 3×3 pixels, at every second row and column.
type pool struct{ *node }

// eachPlane runs job on every block of channels of every image.
func (l *node) eachPlane(blocks int, job func(image, b int, m *Member)) {
	l.net.team.Do(l.net.images*blocks, func(i int, m *Member) { job(i/blocks, i%blocks, m) })
}

func (p pool) forward() {
	in := p.from.out
	p.eachPlane(p.out.blocks(), func(image, b int, m *Member) {
		// Repeating the edge has the effect of padding with minus infinity.
		padded := m.Scratch(in.line() + 2*block)
		tall := padded[block:][:in.line()]
		for y := range p.out.Height {
			row := func(dy int) []float32 {
				at := min(max(2*y-p.Pad+dy, 0), in.Height-1)
				return in.rows(image, b, at, at+1)
			}
			f32.Max(tall, row(0), row(1), row(2), block)
			copy(padded, tall[:block])
			copy(padded[block+len(tall):], tall[len(tall)-block:])
			left := padded[(1-p.Pad)*block:]
			f32.Max(p.out.rows(image, b, y, y+1), left, left[block:], left[2*block:], 2*block)
		}
	})
}

// backward gives each gradient to the first pixel of its window that holds the maximum, as PyTorch does.
func (p pool) backward(f32.Step) {
	in, dx := p.from.out, p.from.grad
	p.eachPlane(p.out.blocks(), func(image, b int, _ *Member) {
		for y := range p.out.Height {
			g, top := p.grad.rows(image, b, y, y+1), p.out.rows(image, b, y, y+1)
			for row := max(2*y-p.Pad, 0); row < min(2*y-p.Pad+3, in.Height); row++ {
				for shift := -p.Pad; shift < 3-p.Pad; shift++ {
					lo, hi := max(0, -shift), min(p.out.Width, ceilDiv(in.Width-shift, 2))
					if at := (2*lo + shift) * block; lo < hi {
						f32.Route(g[lo*block:hi*block], top[lo*block:], dx.rows(image, b, row, row+1)[at:], in.rows(image, b, row, row+1)[at:], 2*block)
					}
				}
			}
		}
	})
}
