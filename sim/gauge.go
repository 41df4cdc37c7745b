package sim

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/items"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/meter"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
)

// A gauge measures the network on one data set. If the set is small, or is what each update
// sees, the learner computes that along with an update. Otherwise a meter does.
type gauge struct {
	setup   *Setup
	data    *items.Set
	basis   *basis // with no xv unless strengths are measured
	prefix  string // of its records' names
	meter   *meter.Meter
	classes bool // whether it counts the items that are right
	// byLogits is set if it must tell which of several sigmoids is largest, since those may all round to 1.
	byLogits bool
	first    int // the index of its first output of the learner, or −1 if it has none

	// The last reading:
	loss              float64
	output, strengths []float64
	logits            []float64
	sums              []float64 // the network's records
}

// mostInline is the most elements that a gauge may add to one of the learner's matrices.
const mostInline = 1 << 18

// mostTargets is the most that the learner may hold for a gauge's sake. A meter takes them a block at a time.
const mostTargets = 1 << 22

func newGauge(s *Setup, data *items.Set, b *basis, prefix string, cores int) *gauge {
	g := &gauge{setup: s, data: data, basis: b, prefix: prefix, first: -1, loss: math.NaN()}
	g.classes, g.byLogits = s.countsCorrect(data), s.template.Sigmoidal() && data.Shares()
	pick := func(m *model.Model) (perItem, sums []graph.ID) { return g.pick(m, m.Graph) }
	g.meter = meter.New(s.meterConfig(data, cores, pick))
	return g
}

func (s *Setup) meterConfig(data *items.Set, cores int, pick picker) meter.Config {
	return meter.Config{
		Network: s.template, Data: data, Pick: pick, Settings: s.settings(), Seed: s.options.Seed, Cores: cores,
	}
}

// measured returns the output, if there is one, and then the loss, if there is one, and the records.
func measured(m *model.Model) (perItem, sums []graph.ID) {
	if m.Output != model.None {
		perItem = append(perItem, m.Output)
	}
	if m.Loss != model.None {
		sums = append(sums, m.Loss)
	}
	for _, r := range m.Records {
		sums = append(sums, r.Node)
	}
	return perItem, sums
}

// pick returns what is measured, with any logits after the output. Those are added to the given graph.
func (g *gauge) pick(m *model.Model, to *graph.Graph) (perItem, sums []graph.ID) {
	if perItem, sums = measured(m); g.byLogits {
		perItem = append(perItem, m.Logits(to))
	}
	return perItem, sums
}

// attach adds the gauge's outputs to the plan of a phase, if that is the cheaper way.
func (g *gauge) attach(spec *plan.Spec, stage int) {
	s := g.setup
	m := s.models[stage]
	var nodes []graph.ID
	switch g.first = -1; {
	case g.data.Y.Rows*g.data.Len() > mostTargets, s.noisy():
		return
	case g.data == s.stages()[stage].Data && m.Task.Items == g.data.Len() && !m.Task.Online:
		nodes = slices.Concat(g.pick(m, spec.Graph))
	case meter.Width(s.template, g.data)*g.data.Len() <= mostInline:
		nodes = g.copyNetwork(spec)
	default:
		return
	}
	if g.basis.xv != nil {
		nodes = append(nodes, g.basis.strengths(spec.Graph, nodes[0], spec.Constants))
	}
	g.first, spec.Outputs = len(spec.Outputs), append(spec.Outputs, nodes...)
}

// copyNetwork adds the network on the gauge's items to a plan, and returns what is measured.
func (g *gauge) copyNetwork(spec *plan.Spec) []graph.ID {
	network := g.setup.template.For(g.data.Len(), g.data.Steps)
	x, y := g.data.Dense()
	constants := map[string]*mat.Dense{model.InputX: x, model.InputY: y}
	picked := slices.Concat(g.pick(network, network.Graph))
	copier := spec.Graph.CopyFrom(network.Graph)
	copier.Adjust = func(n *graph.Node) {
		if value := constants[n.Name]; n.Op == graph.Input && value != nil {
			n.Name = "all " + g.prefix + n.Name
			spec.Constants[n.Name] = value
		}
	}
	return copier.All(picked)
}

// take reads what the learner has just observed.
func (g *gauge) take(net *learner.Learner) {
	m, outputs := g.setup.template, net.Outputs[g.first:]
	if m.Output != model.None {
		g.output, outputs = outputs[0].AppendTo(g.output[:0]), outputs[1:]
	}
	if g.byLogits {
		g.logits, outputs = outputs[0].AppendTo(g.logits[:0]), outputs[1:]
	}
	if m.Loss != model.None {
		g.loss, outputs = outputs[0].Number(), outputs[1:]
	}
	g.sums = g.sums[:0]
	for i := range m.Records {
		g.sums = append(g.sums, outputs[i].Number())
	}
	if g.basis.xv != nil {
		g.strengths = outputs[len(m.Records)].AppendTo(g.strengths[:0])
	}
}

// measure reads the meter, for the given weights.
func (g *gauge) measure(ctx context.Context, weights meter.Weights) error {
	values, err := g.meter.Read(ctx, weights)
	if err != nil {
		return err
	}
	m, output := g.setup.template, &mat.Dense{}
	if m.Output != model.None {
		output, values = values[0], values[1:]
		g.output = output.RawMatrix().Data
	}
	if g.byLogits {
		g.logits, values = values[0].RawMatrix().Data, values[1:]
	}
	if m.Loss != model.None {
		g.loss, values = values[0].At(0, 0), values[1:]
	}
	g.sums = g.sums[:0]
	for _, record := range values {
		g.sums = append(g.sums, record.At(0, 0))
	}
	if g.basis.xv == nil {
		return nil
	}
	small, inputs := &graph.Graph{}, learner.Values{"output": output}
	strengths := g.basis.strengths(small, small.Input("output", graph.ShapeOf(output)), inputs)
	if values, err = plan.Evaluate(small, inputs, []graph.ID{strengths}); err == nil {
		g.strengths = values[0].RawRowView(0)
	}
	return err
}

// countsCorrect reports whether the targets are classes, which the network's outputs can get right.
func (s *Setup) countsCorrect(data *items.Set) bool {
	return s.template.Output != model.None && (data.OneHot() || s.template.Classifier && data.Bounded())
}

// each calls visit with the name and value of each record that the last reading gives, but for the run's own loss.
func (g *gauge) each(visit func(name string, value float64)) {
	m := g.setup.template
	if g.prefix != "" && m.Loss != model.None {
		visit(g.prefix+model.LossRecord, g.loss)
	}
	if g.byLogits {
		visit(g.prefix+model.CorrectRecord, g.data.Correct(g.logits))
	} else if g.classes {
		visit(g.prefix+model.CorrectRecord, g.data.Correct(g.output))
	}
	for i, r := range m.Records {
		visit(g.prefix+r.Name, g.sums[i])
	}
}
