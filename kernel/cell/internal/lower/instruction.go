package lower

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"rulelab/kernel/cell/internal/machine"
	"rulelab/kernel/cell/internal/reify"
)

func (f *function) instruction(instruction ssa.Instruction) {
	switch in := instruction.(type) {
	case *ssa.Phi, *ssa.Extract, *ssa.DebugRef:
	case *ssa.Jump:
		f.jump(in.Block(), 0)
	case *ssa.If:
		f.branch(in.Block(), in.Cond)
	case *ssa.Return:
		f.leave(in)
	case *ssa.Panic:
		f.op(f.panicOp(in))
		f.exit()
	case *ssa.UnOp:
		f.unary(in)
	case *ssa.Store:
		if !isBlankField(in.Addr) {
			f.op(f.code.Store(f.reg(in.Addr), f.reg(in.Val)))
		}
	case *ssa.Call:
		op, _ := f.call(in.Common(), f.tuple(in))
		f.op(op)
		_, builtin := in.Call.Value.(*ssa.Builtin)
		f.mayFail = f.mayFail || !builtin
	case *ssa.RunDefers:
		f.op(machine.RunDefers)
		f.mayFail = true
	case *ssa.Go:
		f.op(machine.Go(f.postponed(in.Common())))
	case *ssa.Defer:
		op, operands := f.postponed(in.Common())
		f.op(machine.Defer(op, operands, f.reg(in.DeferStack)))
	case *ssa.MapUpdate:
		f.op(f.code.Update(f.reg(in.Map), f.reg(in.Key), f.reg(in.Value)))
	case *ssa.Send:
		send := machine.Case{Send: true, Chan: f.reg(in.Chan), Value: f.reg(in.X)}
		f.op(f.code.Select(scratch[int](f), scratch[bool](f), []machine.Case{send}, true))
	case *ssa.Alloc:
		if !madeSlice(in) {
			dst := f.reg(in)
			f.op(f.code.New(dst, f.code.Type(dst).Elem(), in.Heap))
		}
	case *ssa.Range:
		f.startLoop(in)
	case ssa.Value:
		f.op(f.value(in))
	}
}

// value returns the op for an instruction that only computes a value.
func (f *function) value(v ssa.Value) machine.Op {
	c := f.code
	switch v := v.(type) {
	case *ssa.FieldAddr:
		return machine.FieldAddress(f.reg(v), f.reg(v.X), f.offset(v.X.Type().Underlying().(*types.Pointer).Elem(), v.Field))
	case *ssa.Field:
		return c.Field(f.reg(v), f.reg(v.X), f.offset(v.X.Type(), v.Field))
	case *ssa.IndexAddr:
		return c.IndexAddress(f.reg(v), f.reg(v.X), f.integer(v.Index))
	case *ssa.Index:
		return c.Index(f.reg(v), f.reg(v.X), f.integer(v.Index))
	case *ssa.Slice:
		if madeSlice(v.X) {
			capacity := v.X.Type().(*types.Pointer).Elem().(*types.Array).Len()
			return c.MakeSlice(f.reg(v), f.integer(v.High), f.intConstant(capacity))
		}
		return c.Slice(f.reg(v), f.reg(v.X), f.integer(v.Low), f.integer(v.High), f.integer(v.Max))
	case *ssa.Lookup:
		dst, ok := f.withOK(v)
		return c.Lookup(dst, ok, f.reg(v.X), f.reg(v.Index))
	case *ssa.TypeAssert:
		dst, ok := f.withOK(v)
		return c.Assert(dst, ok, f.reg(v.X))
	case *ssa.MakeSlice:
		return c.MakeSlice(f.reg(v), f.integer(v.Len), f.integer(v.Cap))
	case *ssa.MakeMap:
		return c.MakeMap(f.reg(v), f.integer(v.Reserve))
	case *ssa.MakeChan:
		return c.MakeChan(f.reg(v), f.integer(v.Size))
	case *ssa.MakeClosure:
		return c.MakeClosure(f.reg(v), f.link(v.Fn.(*ssa.Function)), f.regsOf(v.Bindings))
	case *ssa.MakeInterface:
		return f.makeInterface(v)
	case *ssa.ChangeInterface:
		return c.ChangeInterface(f.reg(v), f.reg(v.X))
	case *ssa.ChangeType:
		if types.IsInterface(v.Type()) {
			return c.ChangeInterface(f.reg(v), f.reg(v.X))
		}
		return c.Move(f.reg(v), f.reg(v.X))
	case *ssa.Convert:
		return c.Convert(f.reg(v), f.reg(v.X))
	case *ssa.SliceToArrayPointer:
		return c.ArrayPointer(f.reg(v), f.reg(v.X))
	case *ssa.Next:
		parts, loop := f.tuple(v), v.Iter.(*ssa.Range)
		if v.IsString {
			return machine.NextRune(parts[0], parts[1], parts[2], f.reg(loop.X), f.iterator(loop))
		}
		return c.NextEntry(parts[0], parts[1], parts[2], f.reg(loop.X), f.iterator(loop))
	case *ssa.Select:
		return f.choose(v)
	}
	panic(fmt.Sprintf("lower: unknown instruction %T", v))
}

// madeSlice reports whether v is the array by which go/ssa writes make with a constant capacity.
// It needs no type of its own, which could never be freed.
func madeSlice(v ssa.Value) bool {
	array, ok := v.(*ssa.Alloc)
	return ok && array.Comment == "makeslice" && len(*array.Referrers()) == 1 && (*array.Referrers())[0].Pos() == array.Pos()
}

func (f *function) intConstant(n int64) machine.Reg {
	return f.reg(ssa.NewConst(constant.MakeInt64(n), types.Typ[types.Int]))
}

// offset returns the place of a struct's nth field.
func (f *function) offset(t types.Type, n int) uintptr {
	fields := t.Underlying().(*types.Struct)
	field, ok := reify.Field(fields, n, f.types.Of(t))
	if !ok {
		refuse("%v has no field %s on this platform; use its methods", t, fields.Field(n).Name())
	}
	return field.Offset
}

// isBlankField reports whether address is that of a field named _, which always stays zero.
func isBlankField(address ssa.Value) bool {
	field, ok := address.(*ssa.FieldAddr)
	return ok && (field.X.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Struct).Field(field.Field).Name() == "_" || isBlankField(field.X))
}

// StdinReader is the name of the native that turns an *os.File into an io.Reader. Nothing
// tells when a file is read, so the cell's standard input has to be another type there.
const StdinReader = "stdin"

func (f *function) makeInterface(v *ssa.MakeInterface) machine.Op {
	dst, src := f.reg(v), f.reg(v.X)
	native := reflect.ValueOf(f.natives[StdinReader])
	if f.code.Type(src) == native.Type().In(0) && f.code.Type(dst) == native.Type().Out(0) {
		return machine.CallCompiled(native, []machine.Reg{src}, []machine.Reg{dst}, true)
	}
	return f.code.MakeInterface(dst, src)
}

func (f *function) iterator(loop *ssa.Range) machine.Reg {
	if _, ok := f.regs[loop]; !ok {
		if isBasic(loop.X.Type()) {
			f.regs[loop] = scratch[int](f)
		} else {
			f.regs[loop] = scratch[*reflect.MapIter](f)
		}
	}
	return f.regs[loop]
}

func (f *function) startLoop(loop *ssa.Range) {
	if isBasic(loop.X.Type()) {
		f.op(f.code.Move(f.iterator(loop), f.intConstant(0)))
	} else {
		f.op(f.code.RangeMap(f.iterator(loop), f.reg(loop.X)))
	}
}

func (f *function) choose(v *ssa.Select) machine.Op {
	parts := f.tuple(v)
	received := parts[2:]
	cases := make([]machine.Case, len(v.States))
	for i, state := range v.States {
		cases[i] = machine.Case{Send: state.Dir == types.SendOnly, Chan: f.reg(state.Chan), Value: f.reg(state.Send)}
		if !cases[i].Send {
			cases[i].Value, received = received[0], received[1:]
		}
	}
	return f.code.Select(parts[0], parts[1], cases, v.Blocking)
}

// loopErrors gives the runtime's words for the panics that go/ssa adds to a loop over a function.
var loopErrors = map[string]string{
	"yield function called after range loop exit": "runtime error: range function continued iteration after function for loop body returned false",
	"iterator call did not preserve panic":        "runtime error: range function recovered a loop body panic and did not resume panicking",
}

func (f *function) panicOp(in *ssa.Panic) machine.Op {
	if boxed, ok := in.X.(*ssa.MakeInterface); ok && !in.Pos().IsValid() {
		if text, ok := boxed.X.(*ssa.Const); ok && loopErrors[constant.StringVal(text.Value)] != "" {
			return machine.RaiseRuntimeError(loopErrors[constant.StringVal(text.Value)])
		}
	}
	return machine.Raise(f.reg(in.X))
}

func (f *function) unary(v *ssa.UnOp) {
	switch v.Op {
	case token.MUL:
		if element, ok := v.X.(*ssa.IndexAddr); ok && f.nested[element] {
			f.op(f.code.Index(f.reg(v), f.reg(element.X), f.integer(element.Index)))
		} else {
			f.op(f.code.Load(f.reg(v), f.reg(v.X)))
		}
	case token.ARROW:
		dst, ok := f.withOK(v)
		if ok == machine.None {
			ok = scratch[bool](f)
		}
		f.op(f.code.Select(scratch[int](f), ok, []machine.Case{{Chan: f.reg(v.X), Value: dst}}, true))
	default:
		f.statement("%s = %v%s", f.code.Var(f.reg(v)), v.Op, f.code.Var(f.reg(v.X)))
	}
}
