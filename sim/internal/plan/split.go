package plan

import (
	"slices"

	"rulelab/sim/internal/vec"
)

// A dimension, such as the units of one layer, runs through many operations and matrices. If some are cut in half,
// two sides can each keep their halves in their own caches: see vec.Pair. An operation without such a dimension
// is done by both, and one that sums over it costs an exchange. The choice does not depend on the cores.

const (
	// leastSplit is the number of cycles in an update from which two sides may pay.
	leastSplit = 2e4
	// mostSplit is the most bytes in a plan with two sides, each of which reserves that much.
	mostSplit = 128 << 20
	// A meeting of the sides takes so many cycles, and each cache line that they exchange so many more.
	meetingCycles, exchangedCycles = 2500, 8
	// If cores share single operations instead, an update takes about this share of its time on one core,
	// and so many more cycles for each cache line of the variables.
	sharedShare, movedCycles = 0.7, 10
)

// A splitter chooses the dimensions to cut.
type splitter struct {
	format vec.Format
	dimensions
	instructions []*instruction
	frequencies  []float64 // per update
}

// collect adds the instructions of a schedule. It reports whether they are all kernels, or loops of nothing else.
func (s *splitter) collect(p *schedule, frequency float64) bool {
	for _, in := range p.instructions {
		switch r := in.rounds; {
		case in.kernel():
			s.instructions, s.frequencies = append(s.instructions, in), append(s.frequencies, frequency)
			s.Grow(axesEach)
		case in.solves, len(r.made()) > 0, !s.collect(r.schedule, frequency*r.loop.usualRounds()):
			return false
		}
	}
	return true
}

// cut cuts the given dimensions, and estimates the cycles of an update on one side.
// It reports false if they would cut an instruction twice.
func (s *splitter) cut(chosen []axis) (cycles float64, ok bool) {
	for i, in := range s.instructions {
		in.Cut = vec.Whole
		for _, cut := range instructionCuts {
			if !slices.Contains(chosen, s.Root(instructionAxis(i, cut))) {
				continue
			}
			if in.Cut != vec.Whole {
				return 0, false
			}
			in.Cut = cut
		}
		if s.frequencies[i] > 0 {
			cycles += s.frequencies[i] * s.cycles(in)
		}
	}
	return cycles, true
}

func (s *splitter) cycles(in *instruction) float64 {
	cycles := s.format.Cycles(s.format.Half(in.Op, 1)) // the longer one
	if in.Cut == vec.ByTerms {
		cycles += meetingCycles + exchangedCycles*s.format.Lines(in.out.size())
	}
	return cycles
}

// candidates returns the dimensions that are long enough to cut.
func (s *splitter) candidates() (found []axis) {
	const most = 64 // which bounds the time of the search
	for i, in := range s.instructions {
		for _, cut := range instructionCuts {
			a := s.Root(instructionAxis(i, cut))
			if s.frequencies[i] > 0 && in.length(cut) >= 2*vec.CacheLine && !slices.Contains(found, a) {
				found = append(found, a)
			}
		}
		if len(found) >= most {
			break
		}
	}
	return found
}

// choose takes the dimension that saves most, for as long as one does. It returns none unless they beat the limit.
func (s *splitter) choose(cycles, limit float64) (chosen []axis) {
	for candidates := s.candidates(); ; {
		best := -1
		for i, a := range candidates {
			if with, ok := s.cut(append(chosen, a)); ok && with < 0.99*cycles {
				best, cycles = i, with
			}
		}
		if best < 0 {
			break
		}
		chosen = append(chosen, candidates[best])
	}
	if cycles > limit {
		return nil
	}
	return chosen
}

// split sets Cut in the instructions and buffers of the schedules, and reports whether it cut any.
// The frequencies say how often each is run for an update, and state is the size of the updated variables.
func split(f vec.Format, schedules []*schedule, frequencies []float64, state int) bool {
	s := &splitter{format: f, dimensions: dimensions{buffers: map[*buffer]axis{}}}
	for i, p := range schedules {
		if !s.collect(p, frequencies[i]) {
			return false
		}
	}
	// The schedules compute the same values in buffers of their own, and must round them alike.
	first := map[*value]int{}
	for i, in := range s.instructions {
		s.add(i, in)
		if twin, ok := first[in.value]; ok {
			for _, cut := range instructionCuts {
				s.Join(instructionAxis(i, cut), instructionAxis(twin, cut))
			}
		} else if in.value != nil {
			first[in.value] = i
		}
	}
	whole, _ := s.cut(nil)
	shared := sharedShare*whole + movedCycles*f.Lines(state)
	chosen := s.choose(whole, min(shared, 0.8*whole-meetingCycles))
	s.cut(chosen)
	for _, in := range s.instructions {
		for _, v := range in.views() {
			for _, cut := range bufferCuts {
				if v.buffer != nil && slices.Contains(chosen, s.Root(s.bufferAxis(v.memory(), cut))) {
					v.cut, v.memory().cut = cut, cut
				}
			}
		}
	}
	return len(chosen) > 0
}
