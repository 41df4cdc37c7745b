// Command gen writes the assembly of package vec. Each kernel reads a vec.step.
package main

import (
	"fmt"
	"log"

	"rulelab/sim/internal/asmgen"
)

func main() {
	if err := asmgen.Generate("kernels", describe); err != nil {
		log.Fatal(err)
	}
}

// A gen describes the kernels to one instruction set's assembler.
type gen struct {
	*asmgen.Asm
	held *held
}

func describe(a *asmgen.Asm) {
	a.Runner("run", "step__size")
	for _, elem := range []asmgen.Elem{asmgen.Float32, asmgen.Float64} {
		a.Use(elem)
		gen{a, &held{}}.kernels()
	}
}

// kernels writes those of one type of element, and their table, in the order of the fields of vec.kernels.
func (g gen) kernels() {
	var table []string
	// addIf leaves a gap in the table for a kernel that is not wanted.
	addIf := func(wanted bool, body func(), format string, sizes ...any) {
		name := ""
		if wanted {
			name = fmt.Sprintf(format, sizes...) + fmt.Sprintf("_%d", g.bits())
			g.Step(name, body)
		}
		table = append(table, name)
	}
	add := func(body func(), format string, sizes ...any) { addIf(true, body, format, sizes...) }
	for _, f := range g.functions() {
		add(func() { g.elementwise(f) }, "%s", f.name)
	}
	add(g.firstTile, "firstTile")
	add(g.nextTile, "nextTile")
	for rows := 1; rows <= 8; rows++ {
		for vectors := 1; vectors <= 16; vectors++ {
			tile := asmgen.Tile{Rows: rows, Vectors: vectors}
			addIf(g.fits(tile), func() { g.product(tile) }, "product%dx%d", rows, vectors)
		}
	}
	for _, vectors := range []int{1, 2, 4, 8} {
		add(func() { g.sparse(vectors) }, "sparse%d", vectors)
	}
	for _, vectors := range []int{1, 2, 4, 8} {
		add(func() { g.dots(vectors) }, "dots%d", vectors)
	}
	for _, way := range []string{"Along", "Down"} {
		for vectors := 1; vectors <= 12; vectors++ {
			addIf(g.pairFits(vectors), func() { g.skipping(vectors, way == "Along") }, "skipping"+way+"%d", vectors)
		}
	}
	add(g.masksAlongRows, "masksAlongRows")
	add(g.masksDownColumns, "masksDownColumns")
	add(g.gatherValues, "gatherValues")
	add(g.gatherCodes, "gatherCodes")
	addIf(g.Elem == asmgen.Float32, g.gatherLevels, "gatherLevels")
	add(g.transpose, "transpose")
	add(g.rowDots, "rowDots")
	add(g.columnMax, "columnMax")
	g.Table(fmt.Sprintf("kernels%d", g.bits()), table)
}

// bits returns the number in an element.
func (g gen) bits() int { return 8 * int(g.Elem) }

// sized picks the value for the type of element.
func sized[T any](g gen, single, double T) T {
	if g.Elem == asmgen.Float32 {
		return single
	}
	return double
}

// field addresses a field of the step.
func field(name string) asmgen.Mem { return asmgen.Field("step_" + name) }

// data, row, col and next address the fields of one of the step's operands.
func data(operand string) asmgen.Mem { return asmgen.Field("step_"+operand, "operand_data") }
func row(operand string) asmgen.Mem  { return asmgen.Field("step_"+operand, "operand_row") }
func col(operand string) asmgen.Mem  { return asmgen.Field("step_"+operand, "operand_col") }
func next(operand string) asmgen.Mem { return asmgen.Field("step_"+operand, "operand_next") }

// repeat runs body as often as the number at count says, which may be zero. It counts the register down.
func (g gen) repeat(left asmgen.R, count asmgen.Mem, body func()) {
	g.LoadInt(left, count)
	g.If(left, func() { g.Loop(left, body) }, nil)
}
