package vec

import (
	"math/rand/v2"
	"testing"
)

func TestTransferCopiesEachElementAndNoMore(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	// random returns a matrix of either type and any layout, whose memory is full of whole numbers.
	random := func(rows, cols int) Matrix {
		col := 1 + rng.IntN(4)/3
		transposed := rng.IntN(2) == 0
		if transposed {
			rows, cols = cols, rows
		}
		row := cols*col + rng.IntN(2)
		m := Format{Float32: rng.IntN(2) == 0}.Aligned(rows * row)
		for j := range m.Len() {
			m.Set(0, j, float64(rng.IntN(1e6)))
		}
		if m.Row, m.Col = row, col; transposed {
			return m.T()
		}
		return m
	}
	for range 500 {
		size := func() int { return 1 + rng.IntN([]int{3, 20, 600}[rng.IntN(3)]) }
		rows, cols := size(), size()
		dst, src := random(rows, cols), random(rows, cols)
		want := Format{Float32: dst.Data32 != nil}.Aligned(dst.Len()).Like(dst)
		want.CopyFrom(dst)
		for i := range rows {
			for j := range cols {
				want.Set(i, j, src.At(i, j))
			}
		}
		Transfer(&dst, &src, rows, cols)
		if string(dst.Bytes()) != string(want.Bytes()) {
			t.Fatalf("%d×%d from strides %d and %d to %d and %d differs", rows, cols, src.Row, src.Col, dst.Row, dst.Col)
		}
	}
}
