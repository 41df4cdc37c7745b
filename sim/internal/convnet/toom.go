package convnet

import (
	"math"

	"rulelab/sim/internal/f32"
)

// points are where the polynomials of Winograd's method are evaluated, besides
// infinity. Rounding errors grow quickly with more of them.
var points = [...]float64{0, 1, -1, 0.5, -2, -0.5}

// powers returns the n × terms matrix that evaluates a polynomial at n − 1 points and at infinity.
func powers(n, terms int) []float32 {
	m := make([]float32, n*terms)
	for i, p := range points[:n-1] {
		for k := range terms {
			m[i*terms+k] = float32(math.Pow(p, float64(k)))
		}
	}
	m[len(m)-1] = 1
	return m
}

// lagrange returns the transpose of the inverse of powers(n, n). Its rows are the coefficients of Lagrange's polynomials.
func lagrange(n int) []float32 {
	var m []float32
	for i := range n {
		poly := make([]float64, n)
		poly[0] = 1
		for j, root := range points[:n-1] {
			if j == i {
				continue
			}
			scale, lower := 1.0, 0.0
			if i < n-1 {
				scale = points[i] - root
			}
			for k, c := range poly {
				poly[k], lower = (lower-root*c)/scale, c
			}
		}
		for _, c := range poly {
			m = append(m, float32(c))
		}
	}
	return m
}

// A tiling cuts a plane into squares of span pixels, which start step apart
// from −pad, and maps each to n × n values by applying matrix along both axes.
// The values are stored as [n][n][tile][32].
type tiling struct {
	matrix             []float32 // n × span
	n, span, step, pad int
	height, width      int // of the plane
	across             int // tiles in a row
}

// clip returns where tile i meets a side of the given length: from which pixel,
// after how many of its own, and for how many.
func (t tiling) clip(i, length int) (pixel, skipped, count int) {
	start := i*t.step - t.pad
	pixel = max(start, 0)
	return pixel, pixel - start, min(start+t.span, length) - pixel
}

// spread transforms one row of tiles of plane into values, which hold so many tiles. It overwrites tmp.
func (t tiling) spread(values []float32, tiles int, plane []float32, row int, tmp []float32) {
	line, point := t.width*block, tiles*block
	y, skipped, count := t.clip(row, t.height)
	f32.Mul(f32.Blocks{Data: tmp, Row: line, Step: block}, f32.Scalars{Data: t.matrix[skipped:], Row: t.span, Col: 1},
		f32.Blocks{Data: plane[y*line:], Row: line, Step: block}, f32.Product{M: t.n, K: count, Count: t.width})
	for i := range t.across {
		x, skipped, count := t.clip(i, t.width)
		f32.Mul(f32.Blocks{Data: values[i*block:], Row: point, Step: t.n * point}, f32.Scalars{Data: t.matrix[skipped:], Row: t.span, Col: 1},
			f32.Blocks{Data: tmp[x*block:], Row: block, Step: line}, f32.Product{M: t.n, K: count, Count: t.n})
	}
}

// gather is the transpose of spread. If tiles overlap it adds to the plane, and otherwise it overwrites.
func (t tiling) gather(values []float32, tiles int, plane []float32, row int, tmp []float32) {
	line, point, overlap := t.width*block, tiles*block, t.span > t.step
	if overlap {
		clear(tmp)
	}
	for i := range t.across {
		x, skipped, count := t.clip(i, t.width)
		f32.Mul(f32.Blocks{Data: tmp[x*block:], Row: block, Step: line}, f32.Scalars{Data: t.matrix[skipped:], Row: 1, Col: t.span},
			f32.Blocks{Data: values[i*block:], Row: point, Step: t.n * point}, f32.Product{M: count, K: t.n, Count: t.n, Add: overlap})
	}
	y, skipped, count := t.clip(row, t.height)
	f32.Mul(f32.Blocks{Data: plane[y*line:], Row: line, Step: block}, f32.Scalars{Data: t.matrix[skipped:], Row: 1, Col: t.span},
		f32.Blocks{Data: tmp, Row: line, Step: block}, f32.Product{M: count, K: t.n, Count: t.width, Add: overlap})
}
