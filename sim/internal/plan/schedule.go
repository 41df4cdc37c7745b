package plan

import (
	"cmp"
	"slices"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/vec"
)

// An instruction is an operation whose memory is not yet placed, or a solve, or a whole loop.
type instruction struct {
	vec.Op
	in  [3]view // A, B and D
	out *buffer
	// value is what it computes, unless it only moves one.
	value *value

	solves, flipped bool // flipped says that the solution is stored transposed
	rounds          *rounds
}

// kernel reports whether the instruction is its Op.
func (in *instruction) kernel() bool { return !in.solves && in.rounds == nil }

// views returns A, B, D and C.
func (in *instruction) views() [4]view {
	result := in.out.view(in.out.Rows != in.M) // row dots may fill a row
	return [4]view{in.in[0], in.in[1], in.in[2], result}
}

// reads calls visit with each buffer that the instruction reads.
func (in *instruction) reads(visit func(*buffer)) {
	for _, v := range in.in {
		if v.buffer != nil {
			visit(v.buffer)
		}
	}
	if in.rounds != nil {
		for _, b := range in.rounds.borrowed {
			visit(b)
		}
	}
}

// A schedule is the instructions of one round of a loop, in order. The outermost
// has no loop, and computes what stays the same from one update to the next.
type schedule struct {
	*store
	loop         *loop
	parent       *schedule
	instructions []*instruction
	temporary    map[storageKey]*buffer
	// links are the values that a round changes, and kept is what else is read after it.
	links []link
	kept  []*buffer
	// borrowed lists the buffers that it uses but does not own.
	borrowed []*buffer
	// slices are read before each round.
	slices []transfer
}

func newSchedule(s *store, l *loop, parent *schedule) *schedule {
	return &schedule{store: s, loop: l, parent: parent, temporary: map[storageKey]*buffer{}}
}

// program returns a schedule within p that computes outputs, then the next value of each variable.
func (p *schedule) program(outputs []ref, updates []link) (program *schedule, results []view) {
	program = newSchedule(p.store, updating, p)
	program.links = slices.Clone(updates)
	p.findWanted(outputs, updates)
	for _, r := range outputs {
		results = append(results, program.keep(r, anyWay))
	}
	program.approach(0)
	program.commit()
	p.kept = append(p.kept, program.borrowed...)
	return program, results
}

// keep is read, for use after the last instruction.
func (p *schedule) keep(r ref, how access) view {
	v := p.read(r, how)
	p.use(v.buffer)
	p.kept = append(p.kept, v.buffer)
	return v
}

// approach computes all but the last operations of the links from the given one on, and of any that those add.
// The last operations then come together at the end, when little still reads the old values.
func (p *schedule) approach(first int) {
	for i := first; i < len(p.links); i++ {
		next := p.links[i].to.value
		for v := next; v != nil && (v == next || v.partial); v = v.d.value {
			for _, r := range v.operands() {
				if !r.partial && !r.fixed() {
					p.compute(r.value)
				}
			}
		}
	}
}

// nextValues computes those of the links. The largest come last, so that what must be copied after all is small.
func (p *schedule) nextValues() []*buffer {
	slices.SortStableFunc(p.links, func(x, y link) int {
		return cmp.Compare(x.from.Rows*x.from.Cols, y.from.Rows*y.from.Cols)
	})
	next := make([]*buffer, len(p.links))
	for i, k := range p.links {
		next[i] = p.read(k.to.flipIf(k.from.flipped), alongRows).buffer
	}
	return next
}

// scope returns the schedule, p or one around it, in which v is computed.
func (p *schedule) scope(v *value) *schedule {
	for p.parent != nil && !v.loops.has(p.loop) {
		p = p.parent
	}
	return p
}

func (p *schedule) use(b *buffer) {
	if b.owner != p {
		p.borrowed = append(p.borrowed, b)
	}
}

func (p *schedule) add(in *instruction) *buffer {
	in.reads(p.use)
	p.instructions = append(p.instructions, in)
	return in.out
}

// compute returns the buffer that holds v the way round that the layout chose.
func (p *schedule) compute(v *value) *buffer {
	key := v.key()
	if !v.computed() {
		return p.stored(key)
	}
	if p = p.scope(v); p.temporary[key] != nil {
		return p.temporary[key]
	}
	switch v.role {
	case carried:
		p.temporary[key] = p.parent.operate(v)
		p.links = append(p.links, link{v, v.next})
		p.use(p.temporary[key])
	case slice:
		p.temporary[key] = p.slice(v)
	case final, stack:
		p.runLoop(v)
	case solution:
		in := &instruction{solves: true, flipped: v.flipped, out: p.newBuffer(key.shape(), p)}
		in.in[0], in.in[1] = p.read(v.a, anyWay), p.read(v.b, anyWay)
		p.temporary[key] = p.add(in)
	default:
		p.temporary[key] = p.operate(v)
	}
	return p.temporary[key]
}

// operate adds the operation of v.
func (p *schedule) operate(v *value) *buffer {
	f := v.form(p.format.Lanes())
	op := vec.Op{Fn: f.Fn, M: f.M, N: f.N, K: f.K, Alpha: v.alpha, Beta: v.beta, Gamma: v.gamma}
	if f.Fn == vec.Product {
		op.Zeros = f.a.zeros
	}
	if f.Fn == vec.SparseProduct {
		op.Sparse = p.sparseRows(f.a)
	}
	in := &instruction{Op: op, out: p.newBuffer(v.key().shape(), p), value: v}
	f.each(func(position int, r ref, how access) {
		in.in[position] = p.read(r, how)
		if f.Fn.Elementwise() && r.shape().Rows < f.M {
			in.in[position].row = 0
		}
	})
	return p.add(in)
}

// read returns r in the form that an operation needs, first making that form if there is none.
func (p *schedule) read(r ref, how access) view {
	key := storageKey{r, how == spread}
	var b *buffer
	switch p = p.scope(r.value); {
	case r.fixed():
		b = p.stored(key)
	case how == anyWay || how == alongRows && r.asStored():
		return p.compute(r.value).view(!r.asStored())
	case p.temporary[key] != nil:
		b = p.temporary[key]
	case how == spread:
		b = p.spread(r)
		p.temporary[key] = b
	default:
		b = p.transpose(p.compute(r.value))
		p.temporary[key] = b
	}
	if how == spread {
		return view{b, b.stride, 0}
	}
	return b.view(false)
}

// transpose makes a transposed copy of b.
func (p *schedule) transpose(b *buffer) *buffer {
	out := p.newBuffer(b.T(), p)
	b.block, out.block = p.format.Block(), p.format.Block()
	op := vec.Op{Fn: vec.Transpose, M: out.Rows, N: out.Cols}
	return p.add(&instruction{Op: op, in: [3]view{b.view(false)}, out: out})
}

// spread makes each element of the column r fill a vector, by a product with a vector of ones.
func (p *schedule) spread(r ref) *buffer {
	out := p.newBuffer(graph.Shape{Rows: r.shape().Rows, Cols: p.format.Lanes()}, p)
	op := vec.Op{Fn: vec.Product, M: out.Rows, N: out.Cols, K: 1, Alpha: 1}
	return p.add(&instruction{Op: op, in: [3]view{p.read(r, anyWay), p.read(p.ones, spread)}, out: out})
}
