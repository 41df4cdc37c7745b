package lower

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"rulelab/kernel/cell/internal/machine"
)

func (f *function) block(b *ssa.BasicBlock) {
	if len(b.Preds) > 0 || b == f.fn.Recover {
		if f.flush(); strings.HasSuffix(f.body.String(), ":\n") {
			f.statement("{}") // yaegi does not find a label that has a label
		}
		f.statement("%s:", label(b))
	}
	f.order = f.schedule(b)
	for _, instruction := range f.order {
		f.moveTo(instruction.Pos())
		f.instruction(instruction)
	}
}

// jump ends a block with its nth edge.
func (f *function) jump(from *ssa.BasicBlock, n int, mayFallThrough bool) {
	to := from.Succs[n]
	f.parallelMove(f.edgeMoves(from, n))
	if to.Index <= from.Index { // every loop has such an edge
		f.findEmptyLoop(from, to)
		f.op(machine.Poll)
	}
	if !mayFallThrough || to.Index != from.Index+1 {
		f.statement("goto %s", label(to))
	}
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
	test := ""
	if comparison, ok := condition.(*ssa.BinOp); ok && f.inlined(comparison) {
		test = f.expression(comparison)
	} else {
		test = f.code.Var(f.reg(condition))
	}
	f.statement("if %s {", test)
	f.jump(b, 0, false)
	f.statement("}")
	f.jump(b, 1, true)
}

// inlined reports whether a comparison is written in the branch that follows it, which is its only use.
func (f *function) inlined(v *ssa.BinOp) bool {
	uses, block := *v.Referrers(), f.order
	if v.Block() != block[0].Block() || len(uses) != 1 || !isComparison(v.Op) || !isBasic(v.X.Type()) {
		return false
	}
	_, branches := uses[0].(*ssa.If)
	return branches && uses[0] == block[len(block)-1] && block[len(block)-2] == v
}

func isComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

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

// shareRegisters lets a loop variable's next value take the variable's own
// register where the present one is no longer needed, as in i++ and sum += x.
func (f *function) shareRegisters() {
	for _, b := range f.fn.Blocks {
		for _, phi := range phis(b) {
			for edge, v := range phi.Edges {
				if next, ok := v.(*ssa.BinOp); ok && next.Block() == b.Preds[edge] && f.mayOverwrite(phi, next, edge) {
					f.regs[next] = f.reg(phi)
				}
			}
		}
	}
}

// mayOverwrite reports whether nothing reads phi between next, its value on an edge, and that edge.
func (f *function) mayOverwrite(phi *ssa.Phi, next *ssa.BinOp, edge int) bool {
	block := next.Block()
	order := f.schedule(block)
	after := order[slices.Index(order, ssa.Instruction(next))+1:]
	readsPhi := func(user ssa.Instruction) bool {
		other, ok := user.(*ssa.Phi)
		return slices.Contains(after, user) || ok && other.Block() == phi.Block() && other.Edges[edge] == phi
	}
	return len(block.Succs) == 1 && len(*next.Referrers()) == 1 && !slices.ContainsFunc(*phi.Referrers(), readsPhi)
}

func (f *function) leave(results []ssa.Value) {
	for i, v := range results {
		f.op(f.code.Move(f.code.Results[i], f.reg(v)))
	}
	f.exit()
}

// exit returns from the function, whether or not its last step left it panicking.
func (f *function) exit() {
	f.mayFail = false
	f.statement("{}; return") // yaegi loops for ever at a return that two paths lead to
}
