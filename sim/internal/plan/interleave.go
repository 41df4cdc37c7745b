package plan

import (
	"math/bits"
	"slices"

	"rulelab/sim/internal/vec"
)

// A small kernel is over before its last results can be read, so one that needs them at once must wait.
// The instructions of a small program are therefore put in an order in which neighbours seldom depend on each other.

// interleave does that if the schedule is a few small kernels. Their homes must be settled.
func (p *schedule) interleave() {
	all := p.instructions
	if len(all) > 64 || slices.ContainsFunc(all, func(in *instruction) bool { return !in.kernel() || in.large() }) {
		return
	}
	var before [64]uint64 // a bit for each instruction that must come first
	var ahead [64]float64 // the cycles of the longest chain that begins with it
	for i, in := range slices.Backward(all) {
		for j := i + 1; j < len(all); j++ {
			if in.writesTo(all[j]) || all[j].writesTo(in) {
				before[j] |= 1 << i
				ahead[i] = max(ahead[i], ahead[j])
			}
		}
		ahead[i] += vec.Work{Fn: in.Fn, M: in.M, N: in.N, K: in.K}.Cycles(p.format.Lanes())
	}

	p.instructions = make([]*instruction, 0, len(all))
	var done, latest uint64
	for range all {
		best, bestWaits := -1, 0
		for i := range all {
			if done&(1<<i) != 0 || before[i]&^done != 0 {
				continue
			}
			waits := bits.OnesCount64(before[i] & latest)
			if best < 0 || waits < bestWaits || waits == bestWaits && ahead[i] > ahead[best] {
				best, bestWaits = i, waits
			}
		}
		p.instructions = append(p.instructions, all[best])
		done, latest = done|1<<best, 1<<best
	}
}

// writesTo reports whether the instruction writes memory that the other one uses.
func (in *instruction) writesTo(other *instruction) bool {
	out := in.out.memory()
	return out == other.out.memory() || slices.ContainsFunc(other.in[:], func(v view) bool { return v.memory() == out })
}

// memory returns the buffer whose memory b has, which may be b itself.
func (b *buffer) memory() *buffer {
	for b != nil && b.home != nil {
		b = b.home
	}
	return b
}
