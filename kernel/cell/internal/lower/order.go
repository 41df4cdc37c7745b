package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"rulelab/kernel/cell/internal/rtype"
)

// The language leaves open whether a statement reads a variable before or after the
// calls in it, and go/ssa reads from left to right. The Go compiler makes the calls
// first, and programs rely on that: in
//
//	t.nodes[i].left = t.grow()
//
// the field is set in the slice as it is after the call. So this file puts the
// reads of a statement, and what is computed from them, after its calls.

// statementBounds returns the sorted positions at which a function's statements and conditions start or end.
func statementBounds(syntax ast.Node) (bounds []token.Pos) {
	if syntax == nil {
		return nil
	}
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case ast.Stmt, *ast.ValueSpec:
			bounds = append(bounds, n.Pos(), n.End())
			if clause, ok := n.(*ast.CaseClause); ok {
				for _, e := range clause.List {
					bounds = append(bounds, e.Pos())
				}
			}
		case *ast.FuncLit:
			return n == syntax
		}
		return true
	})
	slices.Sort(bounds)
	return bounds
}

// A scheduler orders the instructions of one block.
type scheduler struct {
	out, waiting []ssa.Instruction
}

// schedule returns a block's instructions in the order in which the Go compiler would run them.
func (f *function) schedule(b *ssa.BasicBlock) []ssa.Instruction {
	var s scheduler
	current := -1
	for _, in := range b.Instrs {
		if in.Pos().IsValid() {
			if statement, _ := slices.BinarySearch(f.bounds, in.Pos()+1); statement != current {
				s.flush()
				current = statement
			}
		}
		_, value := in.(ssa.Value)
		_, call := in.(*ssa.Call)
		switch {
		case f.mayWait(in) && (in.Pos().IsValid() || slices.ContainsFunc(s.waiting, func(w ssa.Instruction) bool { return needs(in, w) })):
			s.waiting = append(s.waiting, in)
		case value && (!call || in.Pos().IsValid()):
			s.emit(in)
		default:
			s.flush()
			s.emit(in)
		}
	}
	return s.out
}

func (s *scheduler) flush() { s.out, s.waiting = append(s.out, s.waiting...), nil }

// emit adds an instruction, after those that it needs.
func (s *scheduler) emit(in ssa.Instruction) {
	for {
		i := slices.IndexFunc(s.waiting, func(w ssa.Instruction) bool { return needs(in, w) })
		if i < 0 {
			break
		}
		needed := s.waiting[i]
		s.waiting = slices.Delete(s.waiting, i, i+1)
		s.emit(needed)
	}
	s.out = append(s.out, in)
}

func needs(in, earlier ssa.Instruction) bool {
	if store, ok := earlier.(*ssa.Store); ok {
		literal, whole := in.(*ssa.Slice)
		return whole && literal.X == sliceLiteral(store)
	}
	return slices.ContainsFunc(in.Operands(nil), func(operand *ssa.Value) bool { return *operand == earlier.(ssa.Value) })
}

// sliceLiteral returns the array of the slice literal whose element a store sets, or nil.
func sliceLiteral(store *ssa.Store) ssa.Value {
	if element, ok := store.Addr.(*ssa.IndexAddr); ok {
		if array, ok := element.X.(*ssa.Alloc); ok && array.Comment == "slicelit" {
			return array
		}
	}
	return nil
}

// mayWait reports whether the compiler leaves an instruction until the statement's calls have been made.
func (f *function) mayWait(in ssa.Instruction) bool {
	const longLiteral = 64 // past which scheduling would take quadratic time
	switch in := in.(type) {
	case *ssa.Store:
		array := sliceLiteral(in)
		return array != nil && len(*array.Referrers()) <= longLiteral
	case *ssa.UnOp:
		return in.Op != token.ARROW && !f.boxedEarly(in)
	case *ssa.BinOp:
		return !f.boxedEarly(in)
	case *ssa.Convert:
		return is(in.Type(), types.IsNumeric)
	case *ssa.Lookup:
		return !in.CommaOk && !f.boxedEarly(in)
	case *ssa.FieldAddr, *ssa.Field, *ssa.IndexAddr, *ssa.Index, *ssa.ChangeType, *ssa.MakeInterface, *ssa.ChangeInterface:
		return true
	}
	return false
}

// boxedEarly reports whether the compiler copies a value at once, in order to put it in an
// interface. It does so unless the value is of a common shape, or can be found again by its address.
func (f *function) boxedEarly(v ssa.Value) bool {
	uses := *v.Referrers()
	if len(uses) != 1 {
		return false
	}
	if _, boxed := uses[0].(*ssa.MakeInterface); !boxed {
		return false
	}
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		switch load.X.(type) {
		case *ssa.Alloc, *ssa.FreeVar:
		default:
			return false
		}
	}
	t := f.types.Of(v.Type())
	if size := int(t.Size()); !rtype.HasPointers(t) && size > 1 && size == t.Align() {
		return false
	}
	for t.Kind() == reflect.Struct && t.NumField() == 1 {
		t = t.Field(0).Type
	}
	return t.Kind() != reflect.String && t.Kind() != reflect.Slice
}
