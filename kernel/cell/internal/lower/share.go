package lower

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A lifetime is the part of a function in which a value's register must keep it.
type lifetime struct {
	value ssa.Value
	def   ssa.Instruction
	out   map[*ssa.BasicBlock]bool // the blocks at whose end it is still needed
}

func lifetimeOf(v ssa.Value) *lifetime {
	l := &lifetime{v, v.(ssa.Instruction), map[*ssa.BasicBlock]bool{}}
	var leaves func(*ssa.BasicBlock)
	enters := func(b *ssa.BasicBlock) {
		if b != l.def.Block() {
			for _, pred := range b.Preds {
				leaves(pred)
			}
		}
	}
	leaves = func(b *ssa.BasicBlock) {
		if !l.out[b] {
			l.out[b] = true
			enters(b)
		}
	}
	for _, user := range *v.Referrers() {
		phi, ok := user.(*ssa.Phi)
		if !ok {
			enters(user.Block())
			continue
		}
		for edge, operand := range phi.Edges {
			if operand == v {
				leaves(phi.Block().Preds[edge])
			}
		}
	}
	return l
}

// covers reports whether the value is needed just after an instruction.
func (f *function) covers(l *lifetime, in ssa.Instruction) bool {
	order := f.orders[in.Block().Index]
	_, atPhi := in.(*ssa.Phi)
	_, isPhi := l.def.(*ssa.Phi)
	if atPhi && isPhi && l.def.Block() == in.Block() {
		return true // both are set at once
	}
	after := order[slices.Index(order, in)+1:]
	if slices.Contains(after, l.def) {
		return false
	}
	return l.out[in.Block()] || slices.ContainsFunc(*l.value.Referrers(), func(user ssa.Instruction) bool {
		_, onEdge := user.(*ssa.Phi)
		return !onEdge && slices.Contains(after, user)
	})
}

// shareRegisters gives one register to the versions of a numeric variable whose
// lifetimes do not overlap, which spares a loop the copies between them.
func (f *function) shareRegisters() {
	const maxGroup = 16 // since each member is compared with every other
	groups := map[ssa.Value][]*lifetime{}
	groupOf := func(v ssa.Value) []*lifetime {
		if groups[v] == nil {
			groups[v] = []*lifetime{lifetimeOf(v)}
		}
		return groups[v]
	}
	for _, b := range f.fn.Blocks {
		for _, phi := range phis(b) {
			for _, v := range phi.Edges {
				if !isBasic(phi.Type()) || !mayShare(v) {
					continue
				}
				own, other := groupOf(phi), groupOf(v)
				if own[0] == other[0] || len(own)+len(other) > maxGroup || f.overlap(own, other) {
					continue
				}
				merged := slices.Concat(own, other)
				for _, member := range merged {
					groups[member.value], f.regs[member.value] = merged, f.reg(phi)
				}
			}
		}
	}
}

// mayShare reports whether a value is set in one go, so that its register may also be an operand's.
func mayShare(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Phi:
		return true
	case *ssa.BinOp:
		return !isComparison(v.Op)
	}
	return false
}

func (f *function) overlap(a, b []*lifetime) bool {
	return slices.ContainsFunc(a, func(x *lifetime) bool {
		return slices.ContainsFunc(b, func(y *lifetime) bool { return f.covers(x, y.def) || f.covers(y, x.def) })
	})
}
