package rtype

import (
	"errors"
	"reflect"
	"sync"
	"unsafe"
)

// A Thunk is what a function value points to, for a function made at run time.
// As the first field of a struct, it lets that struct be found from the function value.
type Thunk struct {
	code   *byte
	target unsafe.Pointer
}

// NewThunk returns a thunk for a function of type t that calls body.
func NewThunk(t reflect.Type, body func([]reflect.Value) []reflect.Value) Thunk {
	return Thunk{thunkCode, Words(reflect.MakeFunc(t, body).Interface()).Data}
}

// ThunkOf returns the thunk that a function value points to, or nil for a compiled function.
func ThunkOf(fn unsafe.Pointer) *Thunk {
	if fn == nil || *(**byte)(fn) != thunkCode {
		return nil
	}
	return (*Thunk)(fn)
}

// An Entry is the address of a method's machine code.
type Entry struct{ address *byte }

// A method table holds bare code addresses, with no room for a closure. So the
// binary has a row of stubs, each of which jumps to the thunk in its own slot.
const (
	// MaxEntries is the most entries that can be in use at once.
	MaxEntries = 1 << 15 // as in the assembly
	stubSize   = 16
)

var (
	slots              [MaxEntries]*Thunk
	thunkCode, stubRow = addresses()

	slotsMu   sync.Mutex
	slotsUsed int
	freeSlots []Entry
)

// Implemented in assembly. Only the addresses of the first two are used.
func enterThunk() //nolint:unused // named in the assembly
func stubs()      //nolint:unused // named in the assembly
func addresses() (enterThunk, stubs *byte)

// Goroutine returns a number that no other running goroutine has.
func Goroutine() uintptr

// ErrNoEntries reports that all entries are in use.
var ErrNoEntries = errors.New("the kernel has no room for more methods; restart it")

// NewEntry returns code that calls t.
func NewEntry(t *Thunk) (e Entry, err error) {
	slotsMu.Lock()
	defer slotsMu.Unlock()
	switch {
	case slotsUsed < MaxEntries:
		e = Entry{(*byte)(unsafe.Add(unsafe.Pointer(stubRow), slotsUsed*stubSize))}
		slotsUsed++
	case len(freeSlots) > 0:
		e, freeSlots = freeSlots[0], freeSlots[1:]
	default:
		return e, ErrNoEntries
	}
	slots[e.slot()] = t
	return e, nil
}

func (e Entry) slot() uintptr {
	return (uintptr(unsafe.Pointer(e.address)) - uintptr(unsafe.Pointer(stubRow))) / stubSize
}

// Free lets the entry be used for another method. The oldest free entry is the first to be.
func (e Entry) Free() {
	slotsMu.Lock()
	defer slotsMu.Unlock()
	slots[e.slot()], freeSlots = &freed, append(freeSlots, e)
}

var freed = NewThunk(reflect.TypeFor[func()](), func([]reflect.Value) []reflect.Value {
	panic(errors.New("this method belongs to a session that has been closed"))
})

// Thunk returns what the entry calls, or nil for a compiled method or a free entry.
func (e Entry) Thunk() *Thunk {
	if i := e.slot(); i < MaxEntries && slots[i] != &freed {
		return slots[i]
	}
	return nil
}

// Func returns a function value for the entry's code.
func (e Entry) Func() unsafe.Pointer { return unsafe.Pointer(&e) }
