package vec

import (
	"math"
	"unsafe"
)

// Where operations go together through one part of their matrices after another, a result that only they read
// need not be stored whole. It is kept in a small matrix instead, which stays in the cache.

// number sets index and lastReader in each operation of a pass.
func number(ops []Op) {
	writer := make(map[unsafe.Pointer]int, len(ops))
	last := make([]int, len(ops))
	for i := range ops {
		o := &ops[i]
		for _, m := range []*Matrix{&o.A, &o.B, &o.D} {
			if w, ok := writer[m.address()]; ok {
				last[w] = i
			}
		}
		o.index, last[i], writer[o.C.address()] = i, i, i
	}
	for i := range ops {
		o := &ops[i]
		if o.lastReader = last[i]; !o.Temporary && writer[o.C.address()] == i {
			o.lastReader = math.MaxInt
		}
	}
}

// A scratch holds the small matrices, by the memory that they stand for.
type scratch map[standIn]Matrix

// scratches holds one for each number of a piece. Bands can share them, since two that write one matrix take turns.
type scratches map[int]scratch

func (s scratches) of(piece int) scratch {
	if s[piece] == nil {
		s[piece] = scratch{}
	}
	return s[piece]
}

type standIn struct {
	home       unsafe.Pointer
	rows, cols int
}

// room returns the matrix that stands for a part of home.
func (s scratch) room(f Format, home Matrix, rows, cols int) Matrix {
	key := standIn{home.address(), rows, cols}
	if s[key].Empty() {
		// Rows that follow without a gap cannot crowd the cache, and one step covers them all.
		stride := RoundUp(cols, f.Block())
		m := f.Aligned(rows * stride)
		m.Row = stride
		s[key] = m
	}
	return s[key]
}

// redirect moves the results that only consecutive operations read, in the same part of each. The room
// function gives the new place of an operation's result.
func redirect(parts []Op, room func(i int) Matrix) {
	end := parts[len(parts)-1].index
	moved := map[unsafe.Pointer]Matrix{}
	for i := range parts {
		o := &parts[i]
		for _, m := range []*Matrix{&o.A, &o.B, &o.D} {
			if to, ok := moved[m.address()]; ok {
				m.Data, m.Data32 = to.Data, to.Data32
				if m.Row > 1 {
					m.Row = to.Row
				} else if m.Col > 1 {
					m.Col = to.Row
				}
			}
		}
		home := o.C.address()
		delete(moved, home)
		if o.lastReader <= end && o.C.Col == 1 { // row dots may fill a row, which stays
			o.C = room(i)
			moved[home] = o.C
		}
	}
}
