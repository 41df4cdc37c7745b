package plan

import (
	"math"

	"rulelab/sim/internal/vec"
)

// mayOverwrite reports whether the instruction can write its result where it reads b.
func (in *instruction) mayOverwrite(b *buffer) bool {
	for position, v := range in.in {
		if v.buffer == b && (position < 2 && !in.Fn.Elementwise() || v != b.view(false)) {
			return false
		}
	}
	return in.kernel() && b.Shape == in.out.Shape
}

// lastReads returns the index of the last instruction that reads each buffer.
// The kept ones are read after all instructions.
func (p *schedule) lastReads() map[*buffer]int {
	last := make(map[*buffer]int, len(p.instructions))
	for i, in := range p.instructions {
		in.reads(func(b *buffer) { last[b] = i })
	}
	for _, b := range p.kept {
		last[b] = math.MaxInt
	}
	return last
}

// commit computes the next value of each link. Where nothing still needs the old
// value, the new one is computed in its place. Otherwise it is copied there at the end.
func (p *schedule) commit() {
	next := p.nextValues()
	p.order(next)
	last := p.lastReads()
	for _, b := range next {
		last[b] = math.MaxInt
	}
	writer := make(map[*buffer]int, len(p.instructions))
	for i, in := range p.instructions {
		writer[in.out] = i
	}
	for n, k := range p.links {
		home := p.compute(k.from)
		lastOld, read := last[home]
		// A sum that is built up by several operations can be in place from an earlier one on.
		for b := next[n]; b.home == nil; {
			i, written := writer[b]
			in := p.instructions[i]
			if !written || read && (i < lastOld || i == lastOld && !in.mayOverwrite(home)) {
				break
			}
			b.home, home.block = home, max(home.block, b.block)
			b = in.in[2].buffer
			if b == nil || b.owner != p || last[b] != i || !in.mayOverwrite(b) {
				break
			}
		}
		if next[n].home != home {
			op := vec.Op{Fn: vec.Copy, M: home.Rows, N: home.Cols, Alpha: 1}
			p.add(&instruction{Op: op, in: [3]view{next[n].view(false)}, out: home})
		}
	}
	p.interleave()
}

// place gives offsets from start to the buffers of the schedule and its loops,
// reusing memory as soon as it is free, and returns where they end.
func (p *schedule) place(start int) (end int) {
	last := p.lastReads()
	free := map[int][]int{} // offsets, by size
	end = start
	release := func(b *buffer) {
		if b.owner == p && b.home == nil {
			free[b.size()] = append(free[b.size()], b.offset)
		}
		last[b] = -1
	}
	allocate := func(b *buffer) {
		switch spare := free[b.size()]; {
		case b.owner != p:
		case b.home != nil:
			b.offset = b.home.offset
		case len(spare) > 0:
			b.offset, free[b.size()] = spare[len(spare)-1], spare[:len(spare)-1]
		default:
			b.offset, end = end, end+vec.RoundUp(b.size(), vec.CacheLine)
		}
	}
	for i, in := range p.instructions {
		in.reads(func(b *buffer) {
			if last[b] == i && in.mayOverwrite(b) {
				release(b)
			}
		})
		if in.rounds == nil {
			allocate(in.out)
		} else {
			for _, b := range in.rounds.made() {
				allocate(b)
			}
		}
		in.reads(func(b *buffer) {
			if last[b] == i {
				release(b)
			}
		})
	}
	own := end
	for _, in := range p.instructions {
		if in.rounds != nil {
			end = max(end, in.rounds.place(own))
		}
	}
	return end
}
