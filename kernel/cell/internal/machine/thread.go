package machine

import (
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
