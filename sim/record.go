package sim

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/finite"
	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/meter"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
	"rulelab/sim/internal/vec"
)

// The outputs that a recorder watches. The squared norm of each term follows them, then the rule's records, then the
// gauges'.
const (
	weightSumOutput = iota
	peakOutput
	updateOutput
	termOutputs
)

// A recorder fills in a Run.
type recorder struct {
	run    *Run
	setup  *Setup
	gauges []*gauge // the first is on the run's data
	album  *album
	// peaks holds, for each record, the highest loss that an update has met so far, where that is watched.
	peaks []float64
	peak  float64
	// firstSpread is how much the outputs differed between items at the first record.
	firstSpread float64

	strengths []float64
	// outputs holds Ŷ at the last record. Its share of the integral waits for the gap to the next.
	outputs, integral []float64
	lastGap           int
}

func newRecorder(s *Setup, first learner.Values, from, cores int) (*recorder, error) {
	b := &basis{}
	if s.hasModes() {
		var err error
		if b, err = s.modes.basis(); err != nil {
			return nil, err
		}
	}
	series := func() []float64 { return make([]float64, 0, s.records()) }
	run := s.newRun()
	run.Modes, run.Epochs, run.Loss, run.UpdateNorm = b.copyModes(), make([]int, 0, s.records()), series(), series()
	run.private.first = first
	for _, m := range s.models {
		supervised := m.Supervised()
		for _, t := range m.TermsOf(m.Of(model.Weight)[0]) {
			if !slices.ContainsFunc(run.Terms, func(old Term) bool { return old.Name == t.Name }) {
				run.Terms = append(run.Terms, Term{Name: t.Name, Supervised: supervised.Has(t.Node), Norm: series()})
			}
		}
	}
	r := &recorder{
		run: run, setup: s, gauges: []*gauge{newGauge(s, s.data, b, "", cores)}, album: newAlbum(s, from, cores),
		peaks: series(), strengths: make([]float64, 0, s.records()*len(run.Modes.S)),
	}
	if s.test != nil {
		r.gauges = append(r.gauges, newGauge(s, s.test, &basis{}, model.TestPrefix, cores))
	}
	return r, nil
}

// watch returns the function that adds the outputs to the plan of a phase.
func (r *recorder) watch(stage int) func(*plan.Spec) {
	m := r.setup.models[stage]
	return func(spec *plan.Spec) {
		g, first := spec.Graph, m.Of(model.Weight)[0]
		var sums []graph.ID
		for _, v := range slices.Concat(m.Of(model.Weight), m.Of(model.Bias)) {
			sums = append(sums, g.Sum(v.Node))
		}
		spec.Outputs = []graph.ID{
			weightSumOutput: g.Total(graph.Shape{}, sums),
			peakOutput:      r.setup.watchPeak(spec, stage),
			updateOutput:    g.SumSquares(m.Change(g, first)),
		}
		for _, term := range r.run.Terms {
			node := g.Number(0)
			for _, t := range m.TermsOf(first) {
				if t.Name == term.Name {
					node = g.SumSquares(t.Node)
				}
			}
			spec.Outputs = append(spec.Outputs, node)
		}
		for _, record := range m.RuleRecords {
			spec.Outputs = append(spec.Outputs, record.Node)
		}
		for _, gauge := range r.gauges {
			gauge.attach(spec, stage)
		}
	}
}

// read measures the saved network, which net has just observed, and reports whether it was finite.
func (r *recorder) read(ctx context.Context, net *learner.Learner, saved *plan.State) (ok bool, err error) {
	if !finite.Is(net.Outputs[weightSumOutput].Number()) {
		return false, nil
	}
	var weights meter.Weights
	for _, g := range r.gauges {
		if g.first >= 0 {
			g.take(net)
			continue
		}
		if weights == nil {
			weights = savedWeights(r.setup.model(), net, saved)
		}
		if err := g.measure(ctx, weights); err != nil {
			return false, err
		}
	}
	return r.setup.template.Loss == model.None || finite.Is(r.gauges[0].loss), nil
}

func savedWeights(m *model.Model, net *learner.Learner, saved *plan.State) meter.Weights {
	weights := meter.Weights{}
	for _, v := range slices.Concat(m.Of(model.Weight), m.Of(model.Bias)) {
		if memory := net.Saved(saved, v.Input()); memory.Exists() {
			weights[v.Input()] = memory
		} else {
			weights[v.Input()] = plan.View(net.Value(v.Input()))
		}
	}
	return weights
}

// has reports whether an epoch has a record already.
func (r *recorder) has(epoch int) bool {
	return len(r.run.Epochs) > 0 && r.run.Epochs[len(r.run.Epochs)-1] == epoch
}

// due reports whether an epoch before the last is to have a record.
func (r *recorder) due(epoch int) bool {
	return len(r.run.Epochs) == 0 || epoch%r.setup.options.Every == 0
}

// record keeps what was just read of the saved network, unless that epoch has a record already.
func (r *recorder) record(net *learner.Learner, epoch int, saved *plan.State, last bool) {
	run, kept := r.run, len(r.run.Snapshots)
	if r.album.wants(len(run.Epochs), last) && (kept == 0 || run.Snapshots[kept-1].Epoch < epoch) {
		run.Snapshots = append(run.Snapshots, r.album.take(net, saved, epoch))
		defer r.album.wait()
	}
	if !r.has(epoch) {
		r.appendReadings(epoch)
		r.appendUpdate(net.Outputs)
	}
}

// appendReadings begins a record with what the gauges last read.
func (r *recorder) appendReadings(epoch int) {
	run, main := r.run, r.gauges[0]
	if count := len(run.Epochs); count > 0 {
		r.integrate(epoch - run.Epochs[count-1])
	}
	run.Epochs, run.Loss = append(run.Epochs, epoch), append(run.Loss, main.loss)
	r.strengths = append(r.strengths, main.strengths...)
	if len(run.Epochs) == 1 {
		r.outputs, r.integral = vec.Floats(len(main.output)), vec.Floats(len(main.output))
		r.firstSpread = spread(main.output, r.setup.data.Len())
	}
	copy(r.outputs, main.output)
	for _, g := range r.gauges {
		g.each(run.appendRecord)
	}
}

// appendUpdate completes a record with what the learner observed of its update.
func (r *recorder) appendUpdate(outputs []plan.Matrix) {
	run := r.run
	r.peak = max(r.peak, outputs[peakOutput].Number())
	r.peaks = append(r.peaks, r.peak)
	run.UpdateNorm = append(run.UpdateNorm, math.Sqrt(outputs[updateOutput].Number()))
	for i := range run.Terms {
		run.Terms[i].Norm = append(run.Terms[i].Norm, math.Sqrt(outputs[termOutputs+i].Number()))
	}
	for i, record := range r.setup.model().RuleRecords {
		run.appendRecord(record.Name, outputs[termOutputs+len(run.Terms)+i].Number())
	}
}

// integrate adds the last record's outputs to the integral, now that the gap after it is known.
func (r *recorder) integrate(gap int) {
	floats.AddScaled(r.integral, float64(r.lastGap+gap)/2, r.outputs)
	r.lastGap = gap
}

// finish returns the run, which ends with the given network.
func (r *recorder) finish(values learner.Values) *Run {
	run := r.run
	run.setLast(r.setup.snapshot(values).Copy())
	r.integrate(0)
	run.OutputIntegral, run.Strengths = &mat.Dense{}, &mat.Dense{}
	if count := r.setup.data.Len(); len(r.integral) > 0 {
		run.OutputIntegral = mat.NewDense(len(r.integral)/count, count, r.integral)
	}
	if modes := len(run.Modes.S); modes > 0 {
		run.Strengths = mat.NewDense(len(run.Epochs), modes, r.strengths)
	}
	for _, g := range r.gauges {
		run.Unsettled += g.meter.Unsettled()
	}
	run.judge(r.peaks, r.died())
	return run
}
