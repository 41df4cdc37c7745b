package plan

import (
	"slices"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/vec"
)

// maxBytes bounds the memory of a plan.
const maxBytes = 16 << 30

// outputShare is how often the outputs are taken to be wanted, for each pass over the items.
const outputShare = 0.1

// A draft is a plan's operations and layout, before they have an order or memory.
type draft struct {
	format   vec.Format
	values   []*value
	updates  []link
	outputs  []ref
	routines [][]link
	weights  []float64 // of the routines
	ones     ref
	cycles   float64 // of an update and its share of the rest, roughly
	// finish, if set, completes the plan, given the program of each routine.
	finish func(*Plan, []program)
}

// A routine is changes that are made apart from the updates.
type routine struct {
	changes []change
	weight  float64 // how often, per update
}

func (j job) draft(routines ...routine) *draft {
	l := &lowering{uses: make(uses, j.count), done: make(map[term]ref, j.count), coefLimit: j.coefLimit()}
	passes := []*pass{newPass(j.algebra, expandProducts), newPass(j.algebra, regroup)}
	lower := func(terms []term, weight float64) []ref {
		for _, p := range passes {
			terms = p.run(terms)
		}
		return l.results(terms, weight)
	}
	links := func(r routine) (links []link) {
		var next []term
		for _, c := range r.changes {
			next = append(next, c.next)
		}
		for i, to := range lower(next, r.weight) {
			links = append(links, link{l.lower(r.changes[i].variable).value, to})
		}
		return links
	}
	d := &draft{format: j.format, updates: links(routine{j.changes, 1})}
	for _, r := range routines {
		d.routines, d.weights = append(d.routines, links(r)), append(d.weights, r.weight)
	}
	d.outputs = lower(j.outputs(), outputShare/float64(j.ahead))
	d.ones = l.lower(j.number(1))
	j.guessZeros(l.values, d.allLinks())
	d.values, d.cycles = l.values, chooseLayout(l.values, d.allLinks(), d.format.Lanes())
	return d
}

func (d *draft) allLinks() []link { return slices.Concat(d.updates, slices.Concat(d.routines...)) }

// build schedules the programs and gives them their memory.
func (d *draft) build(cores int) *Plan {
	memory := &store{format: d.format, ones: d.ones}
	memory.lasting, memory.sparse = map[storageKey]*buffer{}, map[ref][][]vec.Element{}
	for _, u := range d.allLinks() {
		memory.stored(u.from.key()).updated = true
	}
	updated := len(memory.order)
	steady := newSchedule(memory, nil, nil)
	var schedules []*schedule // the step, the routines, and last the step with the outputs
	for _, updates := range slices.Concat([][]link{d.updates}, d.routines) {
		s, _ := steady.program(nil, updates)
		schedules = append(schedules, s)
	}
	observe, results := steady.program(d.outputs, d.updates)
	schedules = append(schedules, observe)

	stateSize := placeLasting(memory.order[:updated], 0)
	shared := steady.place(placeLasting(memory.order[updated:], stateSize))
	size := shared
	for _, s := range schedules {
		size = max(size, s.place(shared))
	}
	bytes := size * d.format.Size()
	if bytes > maxBytes {
		graph.Fail("training would need %d GB of memory, and the limit is %d", bytes>>30, maxBytes>>30)
	}

	frequencies := slices.Concat([]float64{1}, d.weights, []float64{0, 0})
	mayPay := d.cycles >= leastSplit && bytes <= mostSplit
	isSplit := mayPay && split(d.format, append(schedules, steady), frequencies, stateSize)

	a := newAssembler(d.format, size, cores, isSplit)
	p := &Plan{variables: map[string]Matrix{}, offsets: map[string]int{}, stale: true}
	p.sides, p.gatherers, a.unsettled = a.sides, a.gatherers(), &p.unsettled
	for side, arena := range a.arenas {
		p.state[side] = arena.Slice(0, stateSize)
	}
	for _, b := range memory.order {
		if b.content.expr != nil {
			b.content.copyTo(a.memory(b.view(false), 0), b.Rows, b.Cols)
		}
	}
	var programs []program
	for _, s := range schedules {
		programs = append(programs, a.assemble(s))
	}
	p.steady = a.ended(a.assemble(steady)) // or else a cancel could leave it half done, and no longer stale
	p.step, p.observe = programs[0], programs[len(programs)-1]
	for _, v := range results {
		p.Outputs = append(p.Outputs, a.matrix(v))
	}
	for _, v := range d.values {
		if b := memory.lasting[v.key()]; b != nil && !v.fixed() {
			p.variables[v.source.name] = a.matrix(b.view(v.flipped))
			if b.offset < stateSize {
				p.offsets[v.source.name] = b.offset
			}
		}
	}
	if d.finish != nil {
		d.finish(p, programs[1:])
	}
	return p
}

// placeLasting puts buffers one after another from start, and returns where they end.
func placeLasting(buffers []*buffer, start int) (end int) {
	for _, b := range buffers {
		b.offset = start
		start += vec.RoundUp(b.size(), vec.CacheLine)
	}
	return start
}
