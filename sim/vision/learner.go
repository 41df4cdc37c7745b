package vision

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/internal/graph"
)

// A Learner is a network after training, with its history and its final tests.
type Learner struct {
	// Backbone is the network's name, and Version that of the program.
	Backbone, Version string
	Curriculum        Schedule
	// Options are those used, with the defaults filled in and this learner's own Seed.
	Options Options
	// Pooled says that the noise came from a [Pool], so that the result is an approximation.
	Pooled bool
	History

	net  *Network
	view view
	// ruleSource identifies a rule that is a plain Go function.
	ruleSource []byte
	rule       *graph.Rule    // as traced for the view
	model      *convnet.Model // after training
	readouts   [][]float32    // over the view, at the end of each stage
}

// A History is what happened to a learner.
type History struct {
	Trials []Trial
	// Loss is the cross-entropy at each step, and StageEnds the number of steps done at the end of each stage.
	Loss      []float64
	StageEnds []int
	// Changes follow the readout of each tap, and then each convolution that learns.
	Changes []Change
	// Diverged says that the weights stopped being finite after len(Loss) steps. The tests are then NaN.
	Diverged bool

	// Angle is that of the two final tests, which are without learning and with fresh noise.
	Angle float64
	// Trained is the test on the trained patch, and Transfer that on the changed one.
	Trained, Transfer Score
	// Specificity is the share of the learning that is lost at transfer:
	//
	//	(Transfer.Loss − Trained.Loss) / (ln 2 − Trained.Loss)
	//
	// It is 0 for full transfer, 1 for none, and above 1 for answers worse
	// than guessing. It is NaN if Trained.Loss is not under ln 2, the loss of
	// guessing. The paper gives no formula; this one is ours.
	Specificity float64
}

// A Change follows one layer's weights through training.
type Change struct {
	Layer string
	// Skip tells a tap's readout weights from a convolution's.
	Skip  bool
	Steps []int
	// Distance is the norm of the weights' change since the start. Growth is
	// the change of their norm, which is what the authors' code records.
	Distance, Growth []float64
}

// Moved returns the norm of the change in all skip weights and in all convolutions' weights, at the end.
func (h History) Moved() (skips, convolutions float64) {
	for _, c := range h.Changes {
		if last := c.Distance[len(c.Distance)-1]; c.Skip {
			skips = math.Hypot(skips, last)
		} else {
			convolutions = math.Hypot(convolutions, last)
		}
	}
	return skips, convolutions
}

// Network returns the network as it was before training.
func (l *Learner) Network() *Network { return l.net }

// readout returns the weights of all features after so many stages.
func (l *Learner) readout(stages int) []float32 {
	if stages == 0 {
		return l.view.widen(l.start(), l.net.units)
	}
	return l.view.widen(l.readouts[stages-1], l.net.units)
}

// Weights returns the readout at the end of the last finished stage: the taps
// in order, each by channel, row and column, as PyTorch would flatten them.
func (l *Learner) Weights() []float64 {
	w, ordered := l.readout(len(l.readouts)), make([]float64, l.net.units)
	for place, weight := range w {
		ordered[l.net.torchPlace(place)] = float64(weight)
	}
	return ordered
}

// Top returns the n units with the largest absolute readout weights, the
// largest first: the paper's important units. Units of zero weight are left out.
func (l *Learner) Top(n int) []Unit {
	units := []Unit{}
	for _, place := range largest(l.readout(len(l.readouts)), n) {
		units = append(units, l.net.unit(place))
	}
	return units
}

// TopShare returns the share of the readout's squared norm that its n largest weights hold.
func (l *Learner) TopShare(n int) float64 {
	w := l.readout(len(l.readouts))
	var top, all float64
	for _, place := range largest(w, n) {
		top += float64(w[place]) * float64(w[place])
	}
	for _, weight := range w {
		all += float64(weight) * float64(weight)
	}
	return top / all
}

// largest returns the places of the n largest magnitudes other than zero. Of equal ones, the earlier comes first.
func largest(w []float32, n int) []int {
	if n <= 0 {
		return nil
	}
	size := func(place int) float32 { return max(w[place], -w[place]) }
	var kept []int
	var floor float32
	trim := func() {
		slices.SortFunc(kept, func(a, b int) int { return cmp.Or(cmp.Compare(size(b), size(a)), a-b) })
		if len(kept) >= n {
			kept, floor = kept[:n], size(kept[n-1])
		}
	}
	for place := range w {
		if size(place) > floor {
			if kept = append(kept, place); len(kept)/2 >= n {
				trim()
			}
		}
	}
	trim()
	return kept
}

// Setting names the backbone and whatever else a reader of the results must know: "gabor, frozen, pooled noise".
func (l *Learner) Setting() string {
	s, o := l.Backbone, l.Options
	for _, part := range []struct {
		applies bool
		text    string
	}{
		{o.Frozen, "frozen"}, {o.NoSkips, "no skips"}, {o.Only != nil, fmt.Sprintf("limited to %d units", len(l.view))},
		{o.Rule != nil, fmt.Sprint("rule ", o.Rule)}, {l.Pooled, "pooled noise (approximate)"},
	} {
		if part.applies {
			s += ", " + part.text
		}
	}
	return s
}

// String gives the setting and the final tests.
func (l *Learner) String() string {
	head := fmt.Sprintf("%s on %s, seed %d", l.Curriculum.Name, l.Setting(), l.Options.Seed)
	if l.Diverged {
		return fmt.Sprintf("%s: diverged after %d steps; try a lower Rate", head, len(l.Loss))
	}
	return fmt.Sprintf("%s: after %d steps, loss %.3g at %g° and %.3g at transfer; specificity %.3f",
		head, len(l.Loss), l.Trained.Loss, l.Angle, l.Transfer.Loss, l.Specificity)
}
