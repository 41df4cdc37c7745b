package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/items"
	"rulelab/sim/internal/model"
)

// describeNetwork returns words such as "8-32-15 linear network".
func (s *Setup) describeNetwork() string {
	m, o := s.model(), s.options
	if !m.ReadsLayout {
		return "network " + m.Network
	}
	var sizes []string
	for _, size := range slices.Concat([]int{m.Task.Inputs}, o.Hidden, []int{m.Task.Outputs}) {
		sizes = append(sizes, strconv.Itoa(size))
	}
	words := []string{strings.Join(sizes, "-")}
	if m.Standard && (len(o.Hidden) > 0 || o.Output == Linear) || o.Units != Linear {
		words = append(words, o.Units.String())
	}
	if !m.Standard {
		words = append(words, m.Network)
	}
	if words = append(words, "network"); o.Output != Linear {
		words = append(words, "with", o.Output.String(), "outputs")
	}
	return strings.Join(words, " ")
}

// String says what was trained, and how it ended.
func (r *Run) String() string {
	if len(r.Loss) == 0 {
		return "empty run"
	}
	name, on := r.Rule+model.DescribeParams(r.Params), ""
	if r.Network != "" {
		on = ", on the " + r.Network
	}
	if err := r.Check(); err != nil {
		return name + ": " + strings.TrimPrefix(err.Error(), "sim: ")
	}
	if r.Diverged {
		return fmt.Sprintf("%s: diverged at epoch %d%s%s", name, r.DivergedAt, on, r.divergenceHint()+r.overflowHint())
	}
	return fmt.Sprintf("%s: %s after %d epochs%s%s", name, r.outcome(), r.last().Epoch, on, r.remarks())
}

// outcome gives the last of the main records.
func (r *Run) outcome() string {
	var parts []string
	for _, name := range r.RecordNames() {
		values := r.Record(name)
		switch last := values[len(values)-1]; name {
		case model.LossRecord:
			parts = append(parts, fmt.Sprintf("loss %.3g", cmp.Or(last, 0))) // which drops the sign of −0
		case model.CorrectRecord:
			parts = append(parts, fmt.Sprintf("%.1f%% correct", 100*last))
		case model.TestPrefix + model.CorrectRecord:
			parts = append(parts, fmt.Sprintf("%.1f%% of the test set correct", 100*last))
		case model.TestPrefix + model.LossRecord:
			if r.findRecord(model.TestPrefix+model.CorrectRecord) < 0 {
				parts = append(parts, fmt.Sprintf("test loss %.3g", last))
			}
		default:
			if r.Setup != nil && r.Setup.template.Loss == model.None && len(parts) < 2 {
				parts = append(parts, fmt.Sprintf("%s %.3g", name, last))
			}
		}
	}
	if len(parts) == 0 {
		return "no loss to report"
	}
	return strings.Join(parts, ", ")
}

// remarks say what went amiss, such as why some or all of the network has not learned.
func (r *Run) remarks() (remarks string) {
	if r.Interrupted {
		remarks += "; it was interrupted, and can Continue"
	}
	if r.Unsettled > 0 {
		remarks += fmt.Sprintf("; %d times it blew up as it settled, or had not settled after %d steps, "+
			"so its numbers are not those of an equilibrium",
			r.Unsettled, graph.SettleRounds)
	}
	var frozen []string
	if r.Setup != nil {
		for _, w := range r.Setup.model().Of(model.Weight) {
			if w.Next == w.Node {
				frozen = append(frozen, w.Name)
			}
		}
	}
	grown := slices.ContainsFunc(r.Weights, func(w *mat.Dense) bool { return mat.Norm(w, 2) >= 1e-6 })
	switch {
	case len(frozen) > 0:
		remarks += "; the rule has no term for " + strings.Join(frozen, ", ") + ", which did not learn"
	case len(r.Weights) > 0 && !grown:
		remarks += "; the weights are still near zero, so try more Epochs or a larger Scale"
	case r.beganBelowRounding():
		remarks += "; its first weights were smaller than Float32's rounding of the last, " +
			"so a late mode may come early or never, unless you raise Scale or leave Float32 off"
	}
	return remarks
}

// beganBelowRounding reports whether a run in float32 has so outgrown its first weights that rounding is the larger.
func (r *Run) beganBelowRounding() bool {
	if r.Setup == nil || !r.Setup.at(r.Epochs[0]).options.Float32 || len(r.Weights) < 2 {
		return false
	}
	first := r.Setup.snapshot(r.private.first).Weights[0]
	if first == nil {
		return false
	}
	size := mat.Norm(first, 2)
	return 0 < size && size < 1e-8*mat.Norm(r.Weights[0], 2)
}

const float32Range = "; with Float32, numbers overflow from 3e38, and their squares from 1e19"

// overflowHint is for a diverged run that may have been meant to grow.
func (r *Run) overflowHint() string {
	if r.Options.Float32 && r.Setup != nil && !r.Setup.lossMatters() {
		return float32Range
	}
	return ""
}

func (r *Run) divergenceHint() string {
	if r.DivergedAt == 1 && r.last().Epoch == 0 {
		return "; the rule may divide by zero or take the log or root of a negative number, " +
			"or the Rate may be far too high"
	}
	linear := r.Setup != nil && r.Layered() && r.Options.Units == Linear && !r.Classifier()
	if linear && r.Params["gamma"] > 0 && beyondLinear(r.Setup.data) {
		return "; no linear network fits this task exactly, " +
			"so with gamma > 0 the feedback term (YYᵀ − ŶŶᵀ)W never vanishes"
	}
	return "; a lower Rate may help"
}

// beyondLinear reports whether it is quick to see that no matrix maps the inputs exactly to the targets.
func beyondLinear(data *items.Set) bool {
	if rows := data.X.Rows + data.Y.Rows; data.Steps > 0 || rows*data.Len()*min(rows, data.Len()) > 1e8 {
		return false
	}
	rank := func(m mat.Matrix) int {
		var svd mat.SVD
		if !svd.Factorize(m, mat.SVDNone) {
			return 0
		}
		return svd.Rank(1e-10)
	}
	x, y := data.Dense()
	var both mat.Dense
	both.Stack(x, y)
	return rank(&both) != rank(x)
}
