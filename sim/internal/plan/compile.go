package plan

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
)

// A Spec says what to compile. The graph's inputs that are not among Constants are variables.
type Spec struct {
	Graph     *graph.Graph
	Constants map[string]*mat.Dense
	// Updates are all computed from the same old values, and applied together.
	Updates []Update
	// Outputs are computed by [Plan.Observe] alone.
	Outputs []graph.ID
	// Ahead is the number of consecutive updates for which the variable Items is known
	// beforehand. If it is above 1, the plan may ask for them through a [Window].
	Ahead int
	Items graph.ID
	// Zeros is about the share of Items that is zero.
	Zeros float64
	// Cores is the most goroutines that share one large operation.
	Cores int
	// Float32 makes the plan hold and compute its matrices in float32.
	Float32 bool
}

// An Update gives the next value of a variable.
type Update struct {
	Variable, Next graph.ID
	// First, if set, is the value with which the variable begins. The plan may then
	// hold it in another form, so that only [Plan.Current] and [Plan.Saved] give it.
	First *mat.Dense
}

// A change is an Update, translated.
type change struct{ variable, next term }

// A job is a Spec, translated.
type job struct {
	*algebra
	changes []change
	// outputs is called after the changes are lowered, so that they reuse that work and cannot alter it.
	outputs func() []term
	ahead   int // at least 1
}

// Compile compiles s for the instruction set in use. The constants are copied.
func Compile(s Spec) (p *Plan, err error) {
	defer graph.Catch(&err)
	t := newTranslator(s)
	t.items, t.itemZeros = s.Graph.Nodes[s.Items].Name, s.Zeros
	j := job{algebra: t.algebra, outputs: func() []term { return t.results(s.Outputs...) }, ahead: max(1, s.Ahead)}
	for _, u := range s.Updates {
		terms := t.results(u.Next, u.Variable)
		j.changes = append(j.changes, change{terms[1], terms[0]})
	}
	plain := j.draft()
	best := plain
	for i := 0; i < len(j.changes) && best == plain; i++ {
		if first := s.Updates[i].First; s.Ahead > 1 {
			best = j.withWindow(plain, j.changes[i], t.one(s.Items))
		} else if first != nil {
			best = j.withDual(plain, j.changes[i], first)
		}
	}

	p = best.build(s.Cores)
	for i, u := range s.Updates {
		if m := p.Variable(j.changes[i].variable.name); m.Exists() && u.First != nil {
			m.Load(u.First)
		}
	}
	return p, nil
}

// Evaluate computes nodes of g once, from the values of all the inputs that they need.
func Evaluate(g *graph.Graph, inputs map[string]*mat.Dense, nodes []graph.ID) ([]*mat.Dense, error) {
	return EvaluateWithin(context.Background(), Spec{Graph: g, Constants: inputs, Outputs: nodes}, nil)
}

// EvaluateWithin is [Evaluate] for the outputs of s, which may take long. What depends on constants alone is all kept
// until the end. What depends on the variables reuses its memory, and stops if ctx is cancelled.
func EvaluateWithin(ctx context.Context, s Spec, variables map[string]*mat.Dense) (results []*mat.Dense, err error) {
	defer graph.Catch(&err)
	t := newTranslator(s)
	terms := t.results(s.Outputs...)

	// Translating has computed all that needs no loop and no variable.
	var outputs []Matrix
	if rest := slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return t.fixed() }); len(rest) > 0 {
		p := job{t.algebra, nil, func() []term { return rest }, 1}.draft().build(max(1, s.Cores))
		for _, name := range slices.Sorted(maps.Keys(p.variables)) {
			if variables[name] == nil {
				graph.Fail("%s has no value here", name)
			}
			p.variables[name].Load(variables[name])
		}
		if err := p.Observe(ctx); err != nil {
			return nil, err
		}
		outputs = p.Outputs
	}
	for _, t := range terms {
		if t.fixed() {
			results = append(results, t.dense())
		} else {
			results, outputs = append(results, outputs[0].Dense()), outputs[1:]
		}
	}
	return results, nil
}
