package trace

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/model"
	"rulelab/sim/work"
)

// A rule that compares the targets with something that depends on the weights must, at least once, compare them
// with the network's output. Otherwise it trains another network than the one measured.

// nearEnough is how far a rule's own output may be from the network's, as a share of how far the network's moves
// from one input to another. It leaves room for a loop that has all but settled, and for very weak feedback.
const nearEnough = 0.02

const otherNetwork = "it compares the targets with something other than the network's output, so the loss and " +
	"metrics would be those of a network that it does not train"

const (
	// fewItems is enough to try a rule on. Settling at random weights can take minutes for a large batch.
	fewItems = 13
	// leastWatched is the size of matrix from which the check may take long enough to be interrupted.
	leastWatched = 1 << 18
)

// checkComparison refuses a rule that trains another network than the one measured.
func (j Job) checkComparison(tracer *Tracer) {
	if tracer.Output == model.None || tracer.Task.Outputs == 0 || tracer.descendsLoss {
		return
	}
	c := newComparison(tracer.Compact())
	if c.plainlyRight() {
		return
	}
	c = c.onFewItems()
	needed := c.Graph.Needed(c.answers...)
	for name, x := range c.Params {
		if slices.ContainsFunc(c.Inputs(model.ParamInput(name)), needed.Has) && c.Task.Steps == 0 {
			tracer.Provisional = true
		} else if x == 0 {
			c.params[name] = 0.1 // what it switches off, a sweep may switch on
		}
	}
	defer c.watch(j.Context)()
	if !c.try() {
		graph.Fail("%s; %s", otherNetwork, j.advice(c))
	}
}

// Recheck returns an error if, with other values of its parameters, a rule would train another network than its own.
// The context may be nil.
func Recheck(ctx context.Context, m *model.Model, params map[string]float64) (err error) {
	if !m.Provisional {
		return nil
	}
	defer graph.Catch(&err)
	with := m.Compact()
	with.Params = params
	c := newComparison(with).onFewItems()
	defer c.watch(ctx)()
	if !c.try() {
		graph.Fail("with these parameters %s; %s", otherNetwork, describeOwn)
	}
	return nil
}

// onFewItems returns the comparison on fewItems if each item is answered on its own, and otherwise c.
func (c *comparison) onFewItems() *comparison {
	m := c.WithFewerItems(fewItems)
	if m == nil {
		return c
	}
	if few := newComparison(m); len(few.answers) > 0 && m.PerItem(few.answers...) && m.PerItem(m.Output) {
		return few
	}
	return c
}

// watch lets a context, which may be nil, cancel the trial. So can an interrupt, if it is large, until end is called.
func (t *trial) watch(ctx context.Context) (end func()) {
	t.ctx = cmp.Or(ctx, t.ctx)
	if t.Graph.MostElements() < leastWatched {
		return func() {}
	}
	task := work.Start(t.ctx, "Checking the rule", 0)
	t.ctx = task.Context()
	return task.End
}

// A comparison is what a rule does with the targets.
type comparison struct {
	*trial
	roots   []graph.ID // all that the rule changes
	weights []graph.ID
	states  []graph.ID // those that change

	used, fromTargets, fromInputs graph.Marks

	answers     []graph.ID // what the rule compares the targets with
	differences []graph.ID // between the targets and those
	unfinished  []graph.ID // differences from which it goes on to take more
	samples     []sample
}

func newComparison(m *model.Model) *comparison {
	g, c := m.Graph, &comparison{trial: newTrial(m)}
	for _, t := range m.Terms {
		c.roots = append(c.roots, t.Node)
	}
	for _, w := range m.Wholes {
		c.roots = append(c.roots, w.Of)
	}
	for _, v := range m.Variables {
		c.roots = append(c.roots, v.Next)
		if v.Kind == model.Weight {
			c.weights = append(c.weights, v.Node)
		} else if v.Kind == model.State && v.Next != v.Node {
			c.states = append(c.states, v.Node)
		}
	}
	c.used = g.Needed(c.roots...)
	c.fromTargets, c.fromInputs = g.Depends(m.Inputs(model.InputY)...), g.Depends(m.Inputs(model.InputX)...)
	if !slices.ContainsFunc(m.Inputs(model.InputY), c.used.Has) {
		return c
	}
	if c.findDifferences(); len(c.answers)+len(c.unfinished) == 0 {
		c.answers = c.lastAnswers(c.roots...)
	}
	return c
}

// findDifferences finds where the rule takes an answer from the targets.
func (c *comparison) findDifferences() {
	g := c.Graph
	fromWeights, varies := g.Depends(c.weights...), g.Varies(c.weights...)
	shaped := func(id graph.ID) bool { return c.used.Has(id) && g.Shape(id) == g.Shape(c.Output) }
	for i, n := range g.Nodes {
		for side := 0; side < 2 && n.Op == graph.Sub; side++ {
			id, target, answer := graph.ID(i), n.Args[side], n.Args[1-side]
			isTarget := c.fromTargets.Has(target) && !varies.Has(target)
			switch {
			case !shaped(id) || !isTarget || !shaped(answer) || !fromWeights.Has(answer) || answer == target:
			case c.goesOn(id):
				c.unfinished = append(c.unfinished, id)
			default:
				c.differences, c.answers = append(c.differences, id), append(c.answers, answer)
			}
		}
	}
}

// goesOn reports whether all that the rule does with a difference is to take a learned part of the answer
// from it too: a bias, or a path from the inputs, that it keeps in a state.
func (c *comparison) goesOn(difference graph.ID) bool {
	if len(c.states) == 0 || slices.Contains(c.roots, difference) {
		return false
	}
	learned := c.Graph.Depends(c.states...)
	for id, n := range c.Graph.Nodes {
		side := slices.Index(n.Args, difference)
		if side < 0 || !c.used.Has(graph.ID(id)) {
			continue
		}
		if n.Op != graph.Sub {
			return false
		}
		part := n.Args[1-side]
		isBias := c.Graph.Shape(part) == graph.Shape{Rows: c.Task.Outputs, Cols: 1}
		if !learned.Has(part) || c.fromTargets.Has(part) || !isBias && !c.fromInputs.Has(part) {
			return false
		}
	}
	return true
}

// lastAnswers is for where there is no plain difference, as with Y·Hᵀ − Ŷ·Hᵀ. It returns values that have the shape
// of the output and come through the last weights, and of those the last on each way to one of the roots.
// A network with a loss of its own gives the targets a meaning that is not known here.
func (c *comparison) lastAnswers(roots ...graph.ID) (answers []graph.ID) {
	g, through := c.Graph, c.Output
	if c.Standard {
		through = c.weights[len(c.weights)-1]
	} else if c.Loss == c.Objective {
		return nil
	}
	fromLast, shape := g.Varies(through), g.Shape(c.Output)
	reached := make(graph.Marks, len(g.Nodes))
	for _, id := range roots {
		reached[id] = true
	}
	for id := graph.ID(len(reached) - 1); id >= 0; id-- {
		n := g.Nodes[id]
		isAnswer := fromLast.Has(id) && c.fromInputs.Has(id) && !c.fromTargets.Has(id) && n.Op != graph.Transpose
		if reached[id] && isAnswer && n.Shape == shape {
			answers = append(answers, id)
			continue
		}
		for _, arg := range n.Args {
			reached[arg] = reached[arg] || reached[id]
		}
	}
	return answers
}

// comparesCorrelations reports whether the rule has a difference such as Y·Hᵀ − W₂·(H·Hᵀ), which has no answer.
func (c *comparison) comparesCorrelations() bool {
	g, fromLast := c.Graph, c.Graph.Varies(c.weights[len(c.weights)-1])
	for id, n := range g.Nodes {
		if !c.Standard || n.Op != graph.Sub || !c.used.Has(graph.ID(id)) {
			continue
		}
		wanted, given := n.Args[0], g.Nodes[n.Args[1]]
		if !c.fromTargets.Has(wanted) || fromLast.Has(wanted) || c.fromTargets.Has(n.Args[1]) {
			continue
		}
		if given.Op == graph.Product && fromLast.Has(given.Args[0]) && c.fromInputs.Has(given.Args[1]) {
			return true
		}
	}
	return false
}

// plainlyRight reports whether no values are needed to see that the rule trains this network.
func (c *comparison) plainlyRight() bool {
	if len(c.answers)+len(c.unfinished) == 0 {
		return !c.comparesCorrelations()
	}
	if slices.Contains(c.answers, c.Output) {
		return true
	}
	return c.used.Has(c.Loss) || slices.ContainsFunc(c.differences, c.Graph.Needed(c.Loss).Has)
}

// A sample is one random draw of all inputs, with the rule's answers for it.
type sample struct {
	inputs, others map[string]*mat.Dense
	answers        []*mat.Dense
}

// try reports whether some sum of the rule's vanishes just when the targets are the output, or an answer is that.
func (c *comparison) try() bool {
	c.draw(0)
	sizes, answers := c.outside(c.averaged(c.sums())), c.outside(c.averaged(c.answers))
	right, wrong := make([]float64, len(sizes)), make([]float64, len(sizes))
	// A few numbers could agree by chance.
	for seed := range min(max(2, 48/(c.Task.Outputs*c.Task.Items)), 12) {
		c.draw(seed)
		c.restVelocities()
		output, other := c.twice(c.Output)
		c.inputs[model.InputY] = other
		for i, size := range c.values(sizes...) {
			wrong[i] += size.At(0, 0)
		}
		c.inputs[model.InputY] = output
		values := c.values(slices.Concat(sizes, answers)...)
		for i, size := range values[:len(sizes)] {
			right[i] += size.At(0, 0)
		}
		c.samples = append(c.samples, sample{c.inputs, c.others, values[len(sizes):]})
	}
	for i := range sizes {
		if math.Sqrt(right[i]/wrong[i]) < nearEnough {
			return true
		}
	}
	// A classifier's loss meets the targets with the logarithm of the output, and so may the rule.
	references := append(c.lastAnswers(c.Loss), c.Output)
	return slices.ContainsFunc(references, func(id graph.ID) bool { return c.answersAs(c.Model, id) })
}

// answersAs reports whether one of the answers that were tried is a value of a network.
func (c *comparison) answersAs(network *model.Model, value graph.ID) bool {
	misses, spread := make([]float64, len(c.samples[0].answers)), 0.0
	for _, s := range c.samples {
		output, other := (&trial{Model: network, ctx: c.ctx, inputs: s.inputs, others: s.others}).twice(value)
		spread += distance(other, output)
		for i, answer := range s.answers {
			misses[i] += distance(answer, output)
		}
	}
	return slices.ContainsFunc(misses, func(miss float64) bool { return !(miss > nearEnough*spread) })
}

// sums returns the squared size of each sum or difference that depends on the targets.
// What is only rounding, or all that is left of a loop's last step, does not count as smaller than a floor.
func (c *comparison) sums() (sizes []graph.ID) {
	const floor = 1e-10
	g := c.Graph
	for id := range graph.ID(len(c.used)) {
		n := g.Nodes[id]
		isSum := n.Op == graph.Add || n.Op == graph.Sub
		if isSum && c.used.Has(id) && c.fromTargets.Has(id) && !slices.Contains(c.unfinished, id) {
			least := g.Apply(graph.Mul, g.Number(floor), g.SumSquares(n.Args[0]))
			sizes = append(sizes, g.Apply(graph.Add, g.SumSquares(id), least))
		}
	}
	return sizes
}

func distance(a, b *mat.Dense) float64 {
	var difference mat.Dense
	difference.Sub(a, b)
	return mat.Norm(&difference, 2)
}

const describeOwn = "describe its network with %%network or network.New, and put the rule on that"

// advice says how to make the network the one whose output the rule computes.
func (j Job) advice(c *comparison) string {
	if !c.Standard {
		return "use the network's output, or " + describeOwn
	}
	j.Rule, j.Task.Items = nil, c.Task.Items
	given := j.Task.Layout
	for units, unitsName := range model.ActivationNames[:model.Softmax] {
		for _, output := range []int{model.Linear, model.Softmax, model.Sigmoid} {
			j.Task.Layout.Units, j.Task.Layout.Output = units, output
			other, err := j.Step()
			if err != nil || !c.answersAs(other, other.Output) {
				continue
			}
			const useYhat = ", and write the error as Y - Yhat"
			switch outputName := model.ActivationNames[output]; {
			case output == given.Output:
				return "set the option Units to sim." + unitsName +
					", or write the rule for any units with Activate, or act in equations"
			case units == given.Units || len(given.Hidden) == 0:
				return "set the option Output to sim." + outputName + useYhat
			default:
				return "set the options Units to sim." + unitsName + " and Output to sim." + outputName + useYhat
			}
		}
	}
	return "choose its units with the option Units and apply them with Activate, or act in equations; or " + describeOwn
}
