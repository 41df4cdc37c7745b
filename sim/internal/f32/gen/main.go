// Command gen writes the assembly of package f32.
package main

import (
	"log"

	"rulelab/sim/internal/asmgen"
)

const (
	block   = 32
	maxRows = 6
)

// The integer registers: the four operands, the repeats left, and seven for a kernel's own use.
const (
	ra asmgen.R = 1 + iota
	rb
	rc
	rd
	count
	r0
	r1
	r2
	r3
	r4
	r5
	r6
)

var operands = map[asmgen.R]string{ra: "call_a", rb: "call_b", rc: "call_c", rd: "call_d"}

type kernels struct{ *asmgen.Asm }

func main() {
	describe := func(a *asmgen.Asm) {
		a.Use(asmgen.Float32)
		a.Func("run", kernels{a}.run)
	}
	if err := asmgen.Generate("kernels", describe); err != nil {
		log.Fatal(err)
	}
}

func (k kernels) run() {
	for _, r := range []asmgen.R{ra, rb, rc, rd} {
		k.LoadInt(r, asmgen.Field(operands[r], "operand_at"))
	}
	k.LoadInt(count, asmgen.Field("call_count"))
	var ops []func()
	for rows := 1; rows <= maxRows; rows++ {
		ops = append(ops, func() { k.product(rows) })
	}
	ops = append(ops, func() { k.mix(3) }, func() { k.mix(5) },
		k.affine, k.gate, k.combine, k.max, k.route, k.dot, k.descend, k.transpose, k.fetch)
	k.LoadInt(r0, asmgen.Field("call_op"))
	k.choose(ops)
}

// choose runs the op whose place, counted from 1, is in r0.
func (k kernels) choose(ops []func()) {
	if len(ops) == 1 {
		ops[0]()
		return
	}
	k.AddConst(r0, -1)
	k.If(r0, func() { k.choose(ops[1:]) }, ops[0])
}

// vectors is the number of vectors in a block.
func (k kernels) vectors() int { return block / k.Lanes }

// repeat runs body count times, and moves the given operands by their steps.
func (k kernels) repeat(body func(), moving ...asmgen.R) {
	k.Loop(count, func() {
		body()
		for _, r := range moving {
			k.AddFrom(r, asmgen.Field(operands[r], "operand_step"))
		}
	})
}

// each runs body on every vector of every block. It is given the vector's number, and its address in an operand.
func (k kernels) each(body func(v asmgen.V, at func(asmgen.R) asmgen.Mem), moving ...asmgen.R) {
	k.repeat(func() {
		for v := range k.vectors() {
			body(asmgen.V(v), func(r asmgen.R) asmgen.Mem { return asmgen.At(r, v*k.Bytes) })
		}
	}, moving...)
}

// sixRows addresses rows 0 to 5 from first, which points at row 0, and fourth, which it points at row 3.
func (k kernels) sixRows(first, fourth, stride asmgen.R, rows int) func(row, offset int) asmgen.Mem {
	if rows > 3 {
		k.Address(fourth, asmgen.At(first, 0).Plus(stride, 2))
		k.AddInt(fourth, stride)
	}
	return func(row, offset int) asmgen.Mem {
		return asmgen.At([]asmgen.R{first, fourth}[row/3], offset).Plus(stride, row%3)
	}
}

// fetch starts to bring blocks into the second cache.
func (k kernels) fetch() {
	const line = 64
	k.repeat(func() {
		for offset := 0; offset < 4*block; offset += line {
			k.Prefetch(asmgen.At(ra, offset))
		}
	}, ra)
}
