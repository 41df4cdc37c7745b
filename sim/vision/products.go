package vision

import (
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/internal/f32"
	"rulelab/sim/work"
)

// slab is how many columns innerProducts takes at a time. It is not a power of two, whose rows would collide in the cache.
const slab = 9 * f32.Block

// innerProducts returns a[i] · b[j] for long vectors of whole blocks. If b is
// nil it stands for a, and adjust, if any, may first change each slab of a's columns.
func innerProducts(task *work.Task, a, b [][]float32, adjust func(rows [][]float32)) (*mat.Dense, error) {
	const block, jobs = f32.Block, 16
	cols := len(b)
	if b == nil {
		cols = len(a)
	}
	slabs := (len(a[0]) + slab - 1) / slab
	parts := make([]*mat.Dense, jobs)
	new(convnet.Team).Do(jobs, func(job int, m *convnet.Member) {
		parts[job] = mat.NewDense(len(a), cols, nil)
		left := newSlabs(a, m)
		right := left
		if b != nil {
			right = newSlabs(b, m)
		}
		transposed, sums := m.Scratch(slab*block), m.Scratch(len(a)*block)
		for s := job * slabs / jobs; s < (job+1)*slabs/jobs && task.Err() == nil; s++ {
			if left.load(s * slab); b != nil {
				right.load(s * slab)
			} else if adjust != nil {
				adjust(left.rows)
			}
			for col := 0; col < cols; col += block {
				for k := 0; k < slab; k += block {
					f32.Transpose(transposed[k*block:], right.data[col*slab+k:], slab)
				}
				f32.Mul(f32.Blocks{Data: sums, Row: block}, f32.Scalars{Data: left.data, Row: slab, Col: 1},
					f32.Blocks{Data: transposed, Row: block}, f32.Product{M: len(a), K: slab, Count: 1})
				for i := range a {
					row := parts[job].RawRowView(i)[col:min(col+block, cols)]
					for j := range row {
						row[j] += float64(sums[i*block+j])
					}
				}
			}
		}
	})
	for _, part := range parts[1:] {
		parts[0].Add(parts[0], part)
	}
	return parts[0], task.Err()
}

// slabs holds a copy of some columns of the vectors, padded with zeros to whole blocks of rows.
type slabs struct {
	vectors, rows [][]float32
	data          []float32
}

func newSlabs(vectors [][]float32, m *convnet.Member) slabs {
	s := slabs{vectors: vectors, data: m.Scratch((len(vectors) + f32.Block - 1) / f32.Block * f32.Block * slab)}
	clear(s.data)
	for i := range vectors {
		s.rows = append(s.rows, s.data[i*slab:][:slab])
	}
	return s
}

func (s slabs) load(col int) {
	for i, row := range s.rows {
		clear(row[copy(row, s.vectors[i][col:]):])
	}
}
