package machine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"rulelab/kernel/cell/internal/rtype"
)

const (
	// MaxDepth is how deep calls may nest. A level takes about 5 kB.
	MaxDepth = 120_000
	// stackDepth is how many levels share a goroutine's stack. Go copies a stack
	// to grow it, which cannot be interrupted, and ends the process at a gigabyte.
	stackDepth = 2500
	// callbackDepth is the depth that a call from compiled code counts for.
	callbackDepth = 10
	// cleanupTime is how long deferred calls may go on after their run was stopped.
	cleanupTime = 100 * time.Millisecond
)

// A thread is a goroutine, for as long as it has lowered functions on its stack.
type thread struct {
	run       *Run
	running   atomic.Pointer[bool] // the Running register of its innermost function with a loop
	base      int                  // the depth at which its present stack began
	depth     int
	panicking bool
	cleaning  int    // deferred calls under way for a fatal panic
	crossing  *Panic // that is passing through compiled code
	deferrer  *Frame // whose deferred call is passing through package reflect
}

// threads maps each goroutine to its thread.
var threads sync.Map

func (t *thread) attach() (detach func()) {
	id := rtype.Goroutine()
	threads.Store(id, t)
	return func() { threads.Delete(id) }
}

func (t *thread) setPanicking(on bool) {
	switch {
	case on && !t.panicking:
		t.run.panicking.Add(1)
	case !on && t.panicking:
		t.run.panicking.Add(-1)
	}
	t.panicking = on
}

func currentThread() *thread {
	found, _ := threads.Load(rtype.Goroutine())
	t, _ := found.(*thread)
	return t
}

// Stopped returns a channel that is closed when the calling goroutine's run is stopped.
// Compiled code that a cell called may wait on it: the caller unwinds once that code returns.
func Stopped() <-chan struct{} {
	if t := currentThread(); t != nil {
		return t.run.stopped
	}
	return nil
}

// MustStop reports whether the calling goroutine will unwind as soon as it returns to a cell's code.
func MustStop() bool {
	t := currentThread()
	return t != nil && t.mustStop()
}

// mustStop reports whether the thread has to unwind now.
func (t *thread) mustStop() bool {
	s := t.run.stop.Load()
	return s != nil && !t.mayClean(s)
}

func (t *thread) mayClean(s *stop) bool { return t.cleaning > 0 && time.Since(s.at) < cleanupTime }

func stopPanic() *Panic { return &Panic{Value: ErrStopped, Fatal: true} }

// caught turns what Go's recover returned into a Panic.
func (t *thread) caught(value any) *Panic {
	crossing := t.crossing
	t.crossing = nil
	if fatal, ok := value.(Fatal); ok {
		if crossing != nil && crossing.Is(fatal.Err) {
			return crossing
		}
		return &Panic{Value: fatal.Err, Fatal: true}
	}
	if crossing != nil && identical(crossing.Value, value) {
		return crossing
	}
	return &Panic{Value: value}
}

// call calls c with the values at the given registers of the caller, and
// returns the panic that ended it, or nil. The call may recover from the panic of deferrer.
func (t *thread) call(c *Closure, caller []unsafe.Pointer, args, results []Reg, deferrer *Frame) *Panic {
	code := c.Func.code.Load()
	if p := t.admit(code); p != nil {
		return p
	}
	f := code.acquire()
	f.thread, f.deferrer = t, deferrer
	for i, r := range args {
		code.move(f, code.Params[i], caller[r])
	}
	for i, r := range code.Free {
		if code.registers[r].direct {
			*at[unsafe.Pointer](f, r) = c.Env[i]
		} else {
			code.move(f, r, c.Env[i])
		}
	}
	if t.depth++; t.depth-t.base < stackDepth {
		f.run()
	} else {
		t.runOnNewStack(f)
	}
	t.depth--
	p := f.panic
	if p == nil {
		for i, r := range results {
			from := code.Results[i]
			code.registers[from].Move(caller[r], f.regs[from])
		}
	}
	code.release(f)
	return p
}

func (f *Frame) run() {
	if f.evaluate(); f.panic != nil {
		f.unwind()
	}
}

func (t *thread) runOnNewStack(f *Frame) {
	base, done := t.base, make(chan struct{})
	t.base = t.depth
	go func() {
		defer close(done)
		defer t.attach()()
		f.run()
	}()
	<-done
	t.base = base
}

// admit returns the reason why a call of code cannot begin, or nil.
func (t *thread) admit(code *Code) *Panic {
	switch {
	case t.mustStop():
		return stopPanic()
	case t.depth >= MaxDepth:
		return &Panic{Value: ErrOverflow, Fatal: true}
	case code.stale != nil:
		return &Panic{Value: code.stale, Fatal: true}
	}
	if code.compile.Do(code.load); code.fault != nil {
		return &Panic{Value: code.fault, Fatal: true}
	}
	for _, v := range code.Globals {
		if reason := v.stale.Load(); reason != nil {
			return &Panic{Value: *reason, Fatal: true}
		}
	}
	return nil
}

// evaluate has yaegi run the function's body.
func (f *Frame) evaluate() {
	if t := f.thread; f.code.registers[Running].named {
		running := at[bool](f, Running)
		*running = t.run.stop.Load() == nil
		defer t.running.Store(t.running.Swap(running))
	}
	defer f.catch()
	f.body()
}

// catch must be deferred.
func (f *Frame) catch() {
	if value := recover(); value != nil {
		f.raise(f.thread.caught(value))
	}
}

// raise makes p the frame's panic. Nothing replaces a fatal one.
func (f *Frame) raise(p *Panic) {
	if p != nil && (f.panic == nil || !f.panic.Fatal) {
		f.panic = p
	}
}

// unwind runs the deferred calls of a panicking function, and resumes it if one recovers.
func (f *Frame) unwind() {
	pc := f.pc
	f.thread.setPanicking(true)
	f.runDefers()
	if f.panic != nil {
		f.panic.leave(f.code.Name, f.code.sites[pc])
		return
	}
	f.thread.setPanicking(false)
	*at[bool](f, Failed), *at[bool](f, Recovered) = false, true
	f.evaluate()
}

func (f *Frame) runDefers() {
	for len(f.defers) > 0 {
		last := len(f.defers) - 1
		next := f.defers[last]
		f.defers[last], f.defers = deferred{}, f.defers[:last]
		fatal := f.panic != nil && f.panic.Fatal
		if fatal && f.exiting() {
			continue
		}
		next.frame.thread, next.frame.deferrer = f.thread, f
		if fatal {
			f.thread.cleaning++
		}
		f.raise(next.run())
		if fatal {
			f.thread.cleaning--
		}
	}
}

func (f *Frame) exiting() bool {
	cause := f.panic
	if cause.Is(ErrStopped) && f.thread.run.Cause() != nil {
		cause = f.thread.run.Cause()
	}
	_, exit := cause.Value.(Exit)
	return exit
}

// A deferred is a call whose operands have been evaluated into a frame of its own.
type deferred struct {
	frame *Frame
	op    Op
}

func (d deferred) run() *Panic {
	func() {
		defer d.frame.catch()
		d.op(d.frame)
	}()
	return d.frame.panic
}

// postpone copies the registers that op reads or writes.
func (f *Frame) postpone(op Op, operands []Reg) deferred {
	copied := &Frame{code: f.code, regs: append([]unsafe.Pointer(nil), f.regs...), postponed: true}
	for _, r := range operands {
		copied.regs[r] = f.code.registers[r].Clone(f.regs[r])
	}
	return deferred{copied, op}
}

// Defer defers op, which uses the given registers. The stack register names the
// function that will run it, or is [None] for this one.
func Defer(op Op, operands []Reg, stack Reg) Op {
	return func(f *Frame) {
		owner := f
		if stack != None {
			owner = *at[*Frame](f, stack)
		}
		owner.defers = append(owner.defers, f.postpone(op, operands))
	}
}

// DeferStack names the running function, for the deferred calls in its loops over functions.
func DeferStack(dst Reg) Op { return func(f *Frame) { *at[*Frame](f, dst) = f } }

// RunDefers runs the deferred calls of a function that is returning.
func RunDefers(f *Frame) { f.runDefers() }

// Go runs op, which uses the given registers, on a new goroutine.
func Go(op Op, operands []Reg) Op {
	return func(f *Frame) {
		call, run, site := f.postpone(op, operands), f.thread.run, f.code.sites[f.pc]
		run.spawn(func(t *thread) *Panic {
			call.frame.thread = t
			return call.run()
		}, func(p *Panic) {
			if p != nil {
				p.leave(call.frame.code.Name, site)
			}
			run.fail(p)
		})
	}
}

// Raise panics with the empty interface in src.
func Raise(src Reg) Op {
	return func(f *Frame) {
		value := *at[any](f, src)
		if value == nil {
			value = new(runtime.PanicNilError)
		}
		f.raise(&Panic{Value: value})
	}
}

// RaiseRuntimeError panics as the Go runtime would, with the given message.
func RaiseRuntimeError(message string) Op {
	return func(f *Frame) { f.raise(&Panic{Value: runtimeError(message)}) }
}

// Recover is the built-in recover.
func Recover(dst Reg) Op {
	return func(f *Frame) {
		var value any
		if d := f.recoversFrom(); d != nil && d.panic != nil && !d.panic.Fatal {
			value, d.panic = d.panic.Value, nil
		}
		*at[any](f, dst) = value
	}
}

// recoversFrom returns the frame whose panic a call of recover would stop.
// In "defer recover()" the caller is the deferring function, unless that is itself panicking.
func (f *Frame) recoversFrom() *Frame {
	switch {
	case !f.postponed:
		return f.deferrer
	case f.deferrer != nil && f.deferrer.panic == nil:
		return f.deferrer.deferrer
	}
	return nil
}

// alert has the loops of a stopped run poll. It writes to their [Running] registers with
// no lock, so a write may go astray. That is harmless, and it tries again, ever more seldom.
func (r *Run) alert() {
	for pause, alive := time.Millisecond, true; alive; pause += pause / 8 {
		time.Sleep(pause)
		alive = false
		for _, value := range threads.Range {
			if t := value.(*thread); t.run == r {
				alive = true
				clearFlag(t.running.Load())
			}
		}
	}
}

//go:norace
func clearFlag(flag *bool) {
	if flag != nil {
		*flag = false
	}
}

// Poll unwinds the function if its run has been stopped.
func Poll(f *Frame) {
	if f.thread.mustStop() {
		panic(Fatal{ErrStopped})
	}
	*at[bool](f, Running) = f.thread.run.stop.Load() == nil
}

// Mark does nothing. It stands before arithmetic that may panic, to record the place.
func Mark(*Frame) {}
