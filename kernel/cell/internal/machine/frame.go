package machine

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"unsafe"

	"github.com/traefik/yaegi/interp"

	"rulelab/kernel/cell/internal/rtype"
)

// A Frame is the state of one call. Frames are reused, since yaegi is slow to make variables.
type Frame struct {
	regs   []unsafe.Pointer // the address of each register
	code   *Code
	body   func()
	thread *thread
	pc     int // the op that ran last

	panic     *Panic
	defers    []deferred
	deferrer  *Frame // from whose panic this call may recover
	postponed bool   // the frame holds the operands of a go or defer statement

	// The registers that hold pointers, which must not outlive the call.
	words  []unsafe.Pointer
	slices [][]byte
	others []Reg
}

func at[T any](f *Frame, r Reg) *T { return (*T)(f.regs[r]) }

// A step is a run of ops, bound to a frame.
type step struct {
	frame *Frame
	span
}

func (s *step) run() {
	f := s.frame
	for i, op := range s.ops {
		f.pc = s.from + i
		op(f)
		if f.panic != nil {
			*at[bool](f, Failed) = true
			return
		}
	}
}

// A body runs a step by converting it to the type Do. yaegi lets its host carry
// out conversions, which costs a tenth of what a call through reflection does.
type (
	stepRef *step
	do      *step
)

func convertHook(_, _ reflect.Type) func(src, dst reflect.Value) {
	return func(src, _ reflect.Value) { (*(**step)(unsafe.Pointer(src.UnsafeAddr()))).run() }
}

// bind is given the addresses of the variables that yaegi has made: the named registers, then the steps.
func bind(f *Frame, variables ...any) {
	for r, reg := range f.code.registers {
		if reg.named {
			f.regs[r], variables = rtype.Words(variables[0]).Data, variables[1:]
		}
	}
	steps := make([]step, len(variables))
	for i, v := range variables {
		steps[i] = step{f, f.code.steps[i]}
		*v.(*stepRef) = &steps[i]
	}
}

var exports = interp.Exports{
	"machine/machine": {
		"Frame": reflect.ValueOf((**Frame)(nil)),
		"Step":  reflect.ValueOf((*stepRef)(nil)),
		"Do":    reflect.ValueOf((*do)(nil)),
		"Bind":  reflect.ValueOf(bind),
	},
	"github.com/traefik/yaegi/yaegi": {"convert": reflect.ValueOf(convertHook)},
}

// Source returns the program that yaegi is given for the function.
func (c *Code) Source() string {
	var variables, addresses strings.Builder
	declare := func(name string, number int, typ any) {
		fmt.Fprintf(&variables, "var %s%d %v\n", name, number, typ)
		fmt.Fprintf(&addresses, ", &%s%d", name, number)
	}
	for r, reg := range c.registers {
		if reg.named {
			declare("r", r, reg.Type.Kind())
		}
	}
	for s := range c.steps {
		declare("s", s, "Step")
	}
	return fmt.Sprintf("package lowered\nimport . \"machine\"\nfunc New(f Frame) func() {\n%sBind(f%s)\nreturn func() {\n%s}\n}\n",
		&variables, &addresses, c.Body)
}

// load gives the function an interpreter of its own, which is freed with it.
func (c *Code) load() {
	defer func() {
		if fault := recover(); fault != nil {
			c.fault = fmt.Errorf("rulelab could not evaluate a function, which is its own fault: %v", fault)
		}
	}()
	yaegi := interp.New(interp.Options{Stderr: io.Discard})
	err := yaegi.Use(exports)
	if err == nil {
		_, err = yaegi.Eval(c.Source())
	}
	if err != nil {
		panic(err)
	}
	c.instantiate = yaegi.Symbols("lowered")["lowered"]["New"].Interface().(func(*Frame) func())
}

func (c *Code) acquire() *Frame {
	if f, ok := c.frames.Get().(*Frame); ok {
		return f
	}
	f := &Frame{code: c, regs: make([]unsafe.Pointer, len(c.registers))}
	f.body = c.instantiate(f)
	f.allocate()
	return f
}

// allocate finds memory for the registers that yaegi does not own. Most share three blocks.
func (f *Frame) allocate() {
	var plain, words, slices []Reg
	for i, reg := range f.code.registers {
		r := Reg(i)
		switch kind := reg.Type.Kind(); {
		case reg.constant != nil && reg.named:
			f.code.move(f, r, reg.constant)
		case reg.constant != nil:
			f.regs[r] = reg.constant
		case reg.named:
			if kind == reflect.String {
				f.others = append(f.others, r)
			}
		case reg.direct:
			words = append(words, r)
		case kind == reflect.Interface:
			words = append(words, r, None)
		case kind == reflect.Slice || kind == reflect.String:
			slices = append(slices, r)
		case rtype.HasPointers(reg.Type):
			f.regs[r], f.others = reg.New(), append(f.others, r)
		case reg.Type.Size() <= 8:
			plain = append(plain, r)
		default:
			f.regs[r] = reg.New()
		}
	}
	place[uint64](f, plain)
	f.words, f.slices = place[unsafe.Pointer](f, words), place[[]byte](f, slices)
}

func place[T any](f *Frame, regs []Reg) []T {
	block := make([]T, len(regs))
	for i, r := range regs {
		if r != None {
			f.regs[r] = unsafe.Pointer(&block[i])
		}
	}
	return block
}

func (c *Code) release(f *Frame) {
	clear(f.words)
	clear(f.slices)
	for _, r := range f.others {
		c.registers[r].At(f.regs[r]).SetZero()
	}
	*at[bool](f, Failed), *at[bool](f, Recovered) = false, false
	f.thread, f.panic, f.deferrer, f.pc = nil, nil, nil, 0
	c.frames.Put(f)
}
