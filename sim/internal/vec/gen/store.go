package main

import "rulelab/sim/internal/asmgen"

// The bits of step.flags, as in vec.
const (
	scalesSum = 1 << iota
	addsD
	scalesD
	isFar
	fetchesB
	isTile
)

// A form makes alpha·value + beta·D, for one vector. It returns the register of the result.
type form func(value asmgen.V, d asmgen.Mem) asmgen.V

// asItIs is the form that neither scales nor adds.
func asItIs(value asmgen.V, _ asmgen.Mem) asmgen.V { return value }

// eachForm emits body for each form, of which the flags choose one. A factor of 1 then costs no multiplication.
// The forms use the register alpha and the two after it.
func (g gen) eachForm(flags asmgen.R, alpha asmgen.V, body func(readsD bool, finish form)) {
	beta, sum := alpha+1, alpha+2
	with := func(readsD bool, finish form) func() { return func() { body(readsD, finish) } }
	plain := with(false, asItIs)
	scaled := with(false, func(value asmgen.V, _ asmgen.Mem) asmgen.V {
		g.Mul(sum, alpha, value)
		return sum
	})
	added := with(true, func(value asmgen.V, d asmgen.Mem) asmgen.V {
		g.Load(sum, d)
		g.Add(sum, sum, value)
		return sum
	})
	scaledAndAdded := with(true, func(value asmgen.V, d asmgen.Mem) asmgen.V {
		g.Load(sum, d)
		g.FMA(sum, alpha, value)
		return sum
	})
	bothScaled := with(true, func(value asmgen.V, d asmgen.Mem) asmgen.V {
		g.MulFrom(sum, beta, d)
		g.FMA(sum, alpha, value)
		return sum
	})
	g.IfBit(flags, scalesSum, func() {
		g.Broadcast(alpha, field("alpha"))
		g.IfBit(flags, addsD, func() {
			g.IfBit(flags, scalesD, func() {
				g.Broadcast(beta, field("beta"))
				bothScaled()
			}, scaledAndAdded)
		}, scaled)
	}, func() { g.IfBit(flags, addsD, added, plain) })
}

// storeTile stores alpha·tile + beta·D, and moves ptrC and ptrD past it. It changes depth and ptrB.
func (g gen) storeTile(t asmgen.Tile) {
	const flags, rowC, rowD = depth, depth, ptrB
	g.LoadInt(flags, field("flags"))
	g.eachForm(flags, t.Free(), func(readsD bool, finish form) {
		g.LoadInt(rowC, row("c"))
		if readsD {
			g.LoadInt(rowD, row("d"))
		}
		g.storeRows(t, rowC, rowD, readsD, finish)
	})
}

// storeRows is storeTile for one form, with the strides of C and D in registers.
func (g gen) storeRows(t asmgen.Tile, rowC, rowD asmgen.R, readsD bool, finish form) {
	for i := range t.Rows {
		for j := range t.Vectors {
			g.Store(asmgen.At(ptrC, j*g.Bytes), finish(t.Sum(i, j), asmgen.At(ptrD, j*g.Bytes)))
		}
		g.AddInt(ptrC, rowC)
		if readsD {
			g.AddInt(ptrD, rowD)
		}
	}
}
