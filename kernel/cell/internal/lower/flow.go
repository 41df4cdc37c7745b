package lower

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"rulelab/kernel/cell/internal/machine"
	"rulelab/kernel/cell/internal/source"
)

// blocks lowers the function's body. A block that one edge leads to is written where that edge is, and needs no label.
func (f *function) blocks() {
	if f.fn.Recover != nil {
		f.statement("if %s { goto %s }", f.code.Var(machine.Recovered), label(f.fn.Recover))
	}
	f.block(f.fn.Blocks[0])
	f.labelled = append(f.labelled, slices.DeleteFunc(slices.Clone(f.fn.Blocks[1:]), func(b *ssa.BasicBlock) bool { return len(b.Preds) == 1 })...)
	for i := 0; i < len(f.labelled); i++ { // which may add more
		f.statement("%s:", label(f.labelled[i]))
		f.block(f.labelled[i])
	}
}

func (f *function) block(b *ssa.BasicBlock) {
	order := f.orders[b.Index]
	for i, instruction := range order {
		f.moveTo(instruction.Pos())
		if _, call := instruction.(*ssa.Call); call && f.fn == f.program.Body && !instruction.Pos().IsValid() {
			f.site = source.Position{} // that of main or init, which nobody wrote
		}
		if v, ok := instruction.(*ssa.BinOp); ok {
			f.binary(v, order[i+1])
		} else if v, ok := instruction.(*ssa.IndexAddr); ok && onlyLoads(order[i+1], v) {
			f.nested[v] = true
		} else {
			f.instruction(instruction)
		}
	}
}

// onlyLoads reports whether an instruction is a load from an address that has no other use.
func onlyLoads(in ssa.Instruction, address ssa.Value) bool {
	load, ok := in.(*ssa.UnOp)
	return ok && load.X == address && len(*address.Referrers()) == 1
}

// closesLoop reports whether an edge goes back to an earlier block with a label. Every loop has such an edge.
func closesLoop(from, to *ssa.BasicBlock) bool {
	for len(from.Preds) == 1 {
		from = from.Preds[0]
	}
	return len(to.Preds) != 1 && to.Index <= from.Index
}

// isLoopEnd reports whether a block is one operation and a jump back, such as i++. A copy of it is quicker than a jump to it.
func isLoopEnd(b *ssa.BasicBlock) bool {
	rest := b.Instrs[len(phis(b)):]
	_, computes := rest[0].(*ssa.BinOp)
	return computes && len(rest) == 2 && len(b.Preds) > 1 && len(b.Succs) == 1 && closesLoop(b, b.Succs[0])
}

// jump ends a block with its nth edge.
func (f *function) jump(from *ssa.BasicBlock, n int) {
	to := from.Succs[n]
	f.parallelMove(f.edgeMoves(from, n))
	const maxNesting = 50 // the parser has a limit
	switch {
	case len(to.Preds) == 1 && f.nesting < maxNesting, isLoopEnd(to) && !closesLoop(from, to):
		f.block(to)
		return
	case len(to.Preds) == 1:
		f.labelled = append(f.labelled, to)
	case closesLoop(from, to):
		f.statement("if %s { goto %s }", f.code.Var(machine.Running), label(to))
		f.findEmptyLoop(from, to)
		f.op(machine.Poll)
	}
	f.statement("goto %s", label(to))
}

// findEmptyLoop moves to a "for {}", if that is what the edge closes. It has no instruction to mark its place.
func (f *function) findEmptyLoop(from, to *ssa.BasicBlock) {
	if from != to || len(from.Instrs) > 1 || f.fn.Syntax() == nil {
		return
	}
	for n := range ast.Preorder(f.fn.Syntax()) {
		if loop, ok := n.(*ast.ForStmt); ok && loop.Cond == nil && len(loop.Body.List) == 0 {
			f.moveTo(loop.For)
			return
		}
	}
}

func (f *function) branch(b *ssa.BasicBlock, condition ssa.Value) {
	f.statement("if %s {", f.operand(condition, false))
	site := f.site
	f.nesting++
	f.jump(b, 0)
	f.nesting--
	f.statement("}")
	f.site = site
	f.jump(b, 1)
}

// A move is a copy between registers.
type move struct{ dst, src machine.Reg }

// edgeMoves returns the copies that give the φ-nodes their values on a block's nth edge.
func (f *function) edgeMoves(from *ssa.BasicBlock, n int) (moves []move) {
	to := from.Succs[n]
	edge := slices.Index(to.Preds, from)
	if n == 1 && from.Succs[0] == to {
		edge += 1 + slices.Index(to.Preds[edge+1:], from)
	}
	for _, phi := range phis(to) {
		if m := (move{f.reg(phi), f.reg(phi.Edges[edge])}); m.dst != m.src {
			moves = append(moves, m)
		}
	}
	return moves
}

func phis(b *ssa.BasicBlock) (list []*ssa.Phi) {
	for _, instruction := range b.Instrs {
		if phi, ok := instruction.(*ssa.Phi); ok {
			list = append(list, phi)
		}
	}
	return list
}

// parallelMove carries out copies as if all at once.
func (f *function) parallelMove(moves []move) {
	for i, m := range moves {
		if slices.ContainsFunc(moves[:i], func(earlier move) bool { return earlier.dst == m.src }) {
			moves[i].src = f.code.Register(f.code.Type(m.src))
			f.op(f.code.Move(moves[i].src, m.src))
		}
	}
	for _, m := range moves {
		f.op(f.code.Move(m.dst, m.src))
	}
}

func (f *function) leave(ret *ssa.Return) {
	// go/ssa omits the running of deferred calls if they are all in loops over functions.
	runsDefers := func(in ssa.Instruction) bool { _, ok := in.(*ssa.RunDefers); return ok }
	if resume := f.fn.Recover; resume != nil && ret.Block() != resume && !slices.ContainsFunc(ret.Block().Instrs, runsDefers) {
		f.instruction(new(ssa.RunDefers))
		f.statement("goto %s", label(resume))
		return
	}
	for i, v := range ret.Results {
		f.op(f.code.Move(f.code.Results[i], f.reg(v)))
	}
	f.exit()
}

// exit returns from the function, whether or not its last step left it panicking.
func (f *function) exit() {
	f.mayFail = false
	if f.flush(); strings.HasSuffix(f.body.String(), ":\n") || strings.HasSuffix(f.body.String(), "}\n") {
		f.statement("{}") // yaegi loops for ever at a return that two paths lead to
	}
	f.statement("return")
}
