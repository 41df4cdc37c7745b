package trace

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
)

// Some faults of a rule show only in its values. A trial computes those for one step, at random weights.
type trial struct {
	*model.Model // compact
	ctx          context.Context
	params       map[string]float64
	inputs       map[string]*mat.Dense
	others       map[string]*mat.Dense // the same weights, with other items
}

func newTrial(m *model.Model) *trial {
	return &trial{Model: m, ctx: context.Background(), params: maps.Clone(m.Params)}
}

// draw gives all inputs their values. The weights are large enough for any function of the units to show.
func (t *trial) draw(seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 2))
	normal := func(s graph.Shape, sd float64) *mat.Dense {
		d := mat.NewDense(s.Rows, s.Cols, nil)
		d.Apply(func(int, int, float64) float64 { return sd * random.NormFloat64() }, d)
		return d
	}
	t.inputs = map[string]*mat.Dense{}
	for _, n := range t.Graph.Nodes {
		if n.Op == graph.Input {
			t.inputs[n.Name] = normal(n.Shape, 1)
		}
	}
	for name, x := range map[string]float64{
		model.InputRate: 0.01, model.InputScale: 0.01, model.InputTime: 1, model.InputKnown: 1,
		graph.InputTolerance: 1e-8,
	} {
		t.fill(name, x)
	}
	for name, x := range t.params {
		t.fill(model.ParamInput(name), x)
	}
	t.others = map[string]*mat.Dense{model.InputX: normal(graph.Shape{Rows: t.Task.Inputs, Cols: t.Task.Items}, 1)}
	for _, v := range t.Variables {
		s, value := t.Shape(v), t.values(v.First)[0]
		if v.Kind != model.State || v.Next != v.Node {
			value.Add(value, normal(s, 0.6/math.Sqrt(float64(s.Cols))))
		}
		if t.inputs[v.Input()] = value; v.Kind == model.Trace {
			t.others[v.Input()] = normal(s, 0.5)
		}
	}
}

// restVelocities sets to zero each state that is a weight's last change, up to a factor. A rule that
// looks ahead along it, as Nesterov's does, ends at the network that is measured.
func (t *trial) restVelocities() {
	for _, v := range t.Of(model.State) {
		for _, term := range t.Terms {
			n := t.Graph.Nodes[term.Node]
			isChange := term.Node == v.Next || n.Op == graph.Mul && slices.Contains(n.Args, v.Next)
			if isChange && v.Next != v.Node && t.Variables[term.Variable].Kind != model.State {
				t.fill(v.Input(), 0)
			}
		}
	}
}

// twice returns a value for the trial's items, and for others.
func (t *trial) twice(id graph.ID) (value, other *mat.Dense) {
	second := &trial{Model: t.Model, ctx: t.ctx, inputs: maps.Clone(t.inputs)}
	maps.Copy(second.inputs, t.others)
	return t.values(id)[0], second.values(id)[0]
}

// averaged returns nodes as they are with its mean in the place of each of the rule's noises, and of what is made
// of one element by element. So a rule may explore around the output, or drop units and scale up the rest.
func (t *trial) averaged(ids []graph.ID) []graph.ID {
	g, samples := t.Graph, graph.Shape{Rows: 1, Cols: 2000}
	inputs, random := maps.Clone(t.inputs), rand.New(rand.NewPCG(3, 4))
	var noises, others, made []graph.ID
	for _, noise := range t.Noise {
		if !noise.OfNetwork {
			noises = append(noises, t.Inputs(noise.Name)...)
			inputs[noise.Name] = quantiles(samples.Cols, noise.Uniform, random)
		}
	}
	for id, n := range g.Nodes {
		isSetting := n.Scalar() && (n.Op == graph.Constant || strings.HasPrefix(n.Name, model.ParamInput("")))
		if !n.Op.ElementWise() && !isSetting && !slices.Contains(noises, graph.ID(id)) {
			others = append(others, graph.ID(id))
		}
	}
	noisy, mixed := g.Depends(noises...), g.Depends(others...)
	for id := range graph.ID(len(g.Nodes)) {
		if noisy.Has(id) && !mixed.Has(id) {
			made = append(made, id)
		}
	}
	if len(made) == 0 {
		return ids
	}
	sampled := &trial{Model: &model.Model{Graph: &graph.Graph{}}, ctx: t.ctx, inputs: inputs}
	copier := sampled.Graph.CopyFrom(g)
	copier.Adjust = func(n *graph.Node) {
		isNoise := n.Op == graph.Input && !strings.HasPrefix(n.Name, model.ParamInput(""))
		isSampled := func(arg graph.ID) bool { return sampled.Graph.Shape(arg) == samples }
		if isNoise || slices.ContainsFunc(n.Args, isSampled) {
			n.Shape = samples
		}
	}
	means := map[graph.ID]graph.ID{}
	for i, value := range sampled.values(copier.All(made)...) {
		means[made[i]] = g.Fill(g.Shape(made[i]), mat.Sum(value)/float64(samples.Cols))
	}
	return g.Substitute(means).All(ids)
}

// quantiles returns a row of numbers that are spread just as a noise is, in random order.
func quantiles(count int, uniform bool, random *rand.Rand) *mat.Dense {
	row := make([]float64, count)
	for i, rank := range random.Perm(count) {
		if row[i] = (float64(rank) + 0.5) / float64(count); !uniform {
			row[i] = math.Sqrt2 * math.Erfinv(2*row[i]-1)
		}
	}
	return mat.NewDense(1, count, row)
}

// fill sets all elements of an input, if the model has it.
func (t *trial) fill(name string, x float64) {
	if d := t.inputs[name]; d != nil {
		d.Apply(func(int, int, float64) float64 { return x }, d)
	}
}

func (t *trial) values(ids ...graph.ID) []*mat.Dense {
	if len(ids) == 0 {
		return nil
	}
	values, err := plan.EvaluateWithin(t.ctx, plan.Spec{Graph: t.Graph, Constants: t.inputs, Outputs: ids}, nil)
	if err = cmp.Or(err, context.Cause(t.ctx)); err != nil {
		panic(&graph.Mistake{Message: err.Error(), Cause: err})
	}
	return values
}

// outside returns nodes as they are at the start and at the end of any loops that they are inside.
func (t *trial) outside(ids []graph.ID) []graph.ID {
	g := t.Graph
	for at, loop := range slices.Backward(slices.Clone(g.Nodes)) {
		if loop.Op != graph.Loop {
			continue
		}
		inside := g.Inside(loop.Loop)
		var moved []graph.ID
		for _, atEnd := range []bool{false, true} {
			c, ends := g.CopyFrom(g), g.Ends(graph.ID(at))
			c.Replace = func(id graph.ID) (graph.ID, bool) {
				i := slices.IndexFunc(loop.Carries(), func(c graph.Carry) bool { return c.Node == id })
				switch {
				case i >= 0 && atEnd:
					return ends[i], true
				case i >= 0:
					return g.Nodes[id].Args[0], true
				}
				return id, !inside.Has(id)
			}
			moved = append(moved, c.All(ids)...)
		}
		slices.Sort(moved)
		ids = slices.Compact(moved)
	}
	return ids
}

// checkPadding refuses to learn from the steps that only fill up short sequences.
func checkPadding(tracer *Tracer) {
	if !tracer.Task.Padded {
		return
	}
	t := newTrial(tracer.Compact())
	for name, x := range t.params {
		t.params[name] = cmp.Or(x, 0.1) // what is switched off, a sweep may switch on
	}
	t.draw(0)
	t.fill(model.InputKnown, 0)
	var wholes, parts []graph.ID
	for _, w := range t.Wholes {
		wholes, parts = append(wholes, w.Node), append(parts, w.Of)
	}
	for _, term := range t.Terms {
		parts = append(parts, term.Node)
	}
	if t.Loss != model.None {
		parts = append(parts, t.Loss)
	}
	for _, value := range t.values(slices.DeleteFunc(parts, t.Graph.Depends(wholes...).Has)...) {
		if mat.Norm(value, 2) > 1e-10 {
			graph.Fail("the sequences differ in length, " +
				"and the loss or a term would also count the steps that fill up " +
				"the shorter ones, since it is not zero where there is no target; give the sequences one length")
		}
	}
}
