package vec

import (
	"math/rand/v2"
	"testing"

	"rulelab/sim/internal/team"
)

func TestGatherTakesTheChosenItems(t *testing.T) {
	eachFormat(t, func(t *testing.T, f Format) {
		rng, ramps := rand.New(rand.NewPCG(14, 15)), 0
		for trial := range 36 {
			width, count, cores := 1+rng.IntN([]int{20, 700}[min(1, trial%4)]), 1+rng.IntN(50), 1+trial%5
			palette, codes, values := make([]float64, 256), make([]byte, width*count), make([]float64, width*count)
			mean, spread := float64(trial%4)*rng.Float64(), 0.1+rng.Float64()
			for i := range palette {
				if palette[i] = (float64(i)/255 - mean) / spread; trial%5 == 0 {
					palette[i] = rng.NormFloat64()
				}
			}
			for i := range codes {
				codes[i] = byte(rng.Uint32())
				values[i] = palette[codes[i]]
			}
			items := []*Items{NewItems(width, values, nil), NewItems(width, palette, codes)}[rng.IntN(2)]
			if items.ramp != nil {
				ramps++
			}
			which := make([]int, 1+rng.IntN(120))
			for i := range which {
				which[i] = rng.IntN(count)
			}
			dst := padded(f, rng, len(which), width)
			if trial%3 == 0 {
				dst = padded(f, rng, width, len(which))
				dst.Row, dst.Col = dst.Col, dst.Row
			}
			f.NewGatherer(new(team.Team), cores).Gather(dst, items, Choice{which, which})
			for i, item := range which {
				for j, want := range values[item*width:][:width] {
					if dst.At(i, j) != sized(f, float64(float32(want)), want) {
						t.Fatalf("element %d of item %d is %v, want %v", j, item, dst.At(i, j), want)
					}
				}
			}
		}
		if ramps < 8 {
			t.Errorf("only %d of the evenly spaced palettes are ramps", ramps)
		}
	})
}
