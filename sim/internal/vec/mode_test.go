package vec

import (
	"context"
	"math"
	"runtime"
	"testing"

	"rulelab/sim/internal/isa"
)

//go:noinline
func halved(x float64) float64 { return x / 2 }

func TestGoKeepsItsSubnormalNumbers(t *testing.T) {
	runtime.LockOSThread() // the mode is a thread's
	defer runtime.UnlockOSThread()
	const least = 0x1p-1022
	f := Format{Set: isa.Current()}
	m := f.NewMatrix(1, 1)
	p := f.Assemble([]Op{{Fn: Copy, M: 1, N: 1, A: m, C: m, Alpha: 0.5}}, 1)
	halve := func() uint64 {
		m.Set(0, 0, least)
		if err := p.Run(context.Background(), 1); err != nil {
			t.Fatal(err)
		}
		return math.Float64bits(m.At(0, 0))
	}
	alone := halve()
	outer, inner := HoldMode(), HoldMode()
	held := halve()
	inner.Release()
	outer.Release()
	if held != alone || math.Float64bits(halved(least)) != 1<<51 {
		t.Errorf("a kernel gives the bits %x and then %x, and Go gives %g", alone, held, halved(least))
	}
}
