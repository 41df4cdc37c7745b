package vec

import (
	"fmt"
	"slices"
	"unsafe"

	"rulelab/sim/internal/team"
)

// Items are rows of numbers that lie one after another, and never change. Any number of goroutines can read them.
type Items struct {
	width, count int
	values       []float64
	// If there are codes, each indexes the values, which are then there in both types.
	codes    []byte
	values32 []float32
	ramp     *ramp // nil unless that gives the same
}

// NewItems returns the items of the given width whose numbers are values or, if
// there are codes, the values that those index. It keeps the longer slice.
func NewItems(width int, values []float64, codes []byte) *Items {
	if codes == nil {
		return &Items{width: width, count: len(values) / max(1, width), values: values}
	}
	s := &Items{width, len(codes) / width, make([]float64, 256), codes, make([]float32, 256), newRamp(values)}
	copy(s.values, values)
	convert(s.values32, s.values)
	return s
}

func (s *Items) has(chosen []int) bool {
	return !slices.ContainsFunc(chosen, func(item int) bool { return uint(item) >= uint(s.count) })
}

// A Gatherer copies chosen items into matrices of one format. It is not safe for concurrent use.
type Gatherer struct {
	Format
	machine
	team  *team.Team
	steps []*[3]step // for each core
}

// NewGatherer returns one that shares large copies among at most cores goroutines of the team.
func (f Format) NewGatherer(t *team.Team, cores int) *Gatherer {
	g := &Gatherer{Format: f, machine: assembly[f], team: t}
	for range max(1, cores) {
		g.steps = append(g.steps, new([3]step))
	}
	return g
}

// Gathered is the number of elements that a kernel copies at a time.
const Gathered = 32

// A Choice names some items, and as many that are likely to be chosen next. All must exist.
type Choice struct{ Now, Next []int }

func (c Choice) part(rows stripe) Choice {
	return Choice{c.Now[rows.first:rows.end], c.Next[rows.first:rows.end]}
}

// Gather sets each row i of dst, which may have any strides, to item c.Now[i].
// Items lie anywhere in memory, so it also begins to fetch the next ones.
func (g *Gatherer) Gather(dst Matrix, s *Items, c Choice) {
	count := len(c.Now)
	last := (count-1)*dst.Row + (s.width-1)*dst.Col
	if last >= dst.Len() || len(c.Next) != count || !s.has(c.Now) || !s.has(c.Next) {
		panic(fmt.Sprintf("vec: %d chosen items are not all among the %d, or do not fit", count, s.count))
	}
	const leastShared = 8 << 10 // elements for a core
	cores := min(len(g.steps), count*s.width/leastShared)
	if cores <= 1 {
		g.copy(0, dst, s, c)
		return
	}
	g.team.Do(cores, cores, func(i, core int) {
		if rows := evenStripe(count, i, cores, CacheLine); rows.first < rows.end {
			g.copy(core, dst.From(rows.first, 0), s, c.part(rows))
		}
	})
}

func (g *Gatherer) copy(core int, dst Matrix, s *Items, c Choice) {
	if s.width >= Gathered && g.run != nil && dst.Col == 1 && dst.size() == g.Size() {
		steps := g.steps[core]
		steps[0], steps[1] = g.step(dst, s, c, 0, s.width/Gathered), step{}
		if s.width%Gathered > 0 {
			steps[1] = g.step(dst, s, c, s.width-Gathered, 1) // which overlaps the group before
		}
		g.run(&steps[0], 1)
		return
	}
	switch {
	case s.codes == nil:
		for i, item := range c.Now {
			dst.SetRow(i, s.values[item*s.width:][:s.width])
		}
	case dst.Data32 != nil:
		decode(*dst.grid32(), s, c.Now, s.values32)
	default:
		decode(*dst.grid64(), s, c.Now, s.values)
	}
}

// step returns the call that copies some groups, from the given column on.
func (g *Gatherer) step(dst Matrix, s *Items, c Choice, column, groups int) step {
	call := step{c: dst.From(0, column).operand(), m: len(c.Now), n: groups, rows: &c.Now[0], nextRows: &c.Next[0]}
	if s.codes == nil {
		call.code, call.a = g.gatherValues, operand{data: unsafe.Pointer(&s.values[column]), row: 8 * s.width}
		return call
	}
	call.code, call.a = g.gatherCodes, operand{data: unsafe.Pointer(&s.codes[column]), row: s.width}
	switch {
	case !g.Float32:
		call.b.data = unsafe.Pointer(&s.values[0])
	case s.ramp == nil:
		call.b.data = unsafe.Pointer(&s.values32[0])
	default:
		call.code, call.b.data = g.gatherLevels, unsafe.Pointer(s.ramp)
	}
	return call
}

// decode takes one number of every item before the next, so that the processor waits for all the items at once.
func decode[T float](dst grid[T], s *Items, chosen []int, values []T) {
	palette, width := (*[256]T)(values), s.width
	for j := range width {
		codes, column := s.codes[j:], dst.data[j*dst.col:]
		for i, item := range chosen {
			column[i*dst.row] = palette[codes[item*width]]
		}
	}
}
