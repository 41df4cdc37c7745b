package sim

import (
	"context"

	"rulelab/sim/internal/items"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/vec"
)

// shuffle fills order with the numbers of the items, in random order.
func shuffle(order []int, random learner.Stream) {
	for i := range order {
		j := random.IntN(i + 1)
		order[i] = order[j]
		order[j] = i
	}
}

// A feeder puts mini-batches before a network. They are cut from the shuffled epochs laid end to end, so
// that any size of batch shows each item once an epoch. A batch belongs to the epoch in which it begins.
type feeder struct {
	data     *items.Set
	batch    int
	seed     int64
	inOrder  bool
	random   learner.Stream
	shuffled []int // this epoch's items, then the next one's
	order    []int // those of them that this epoch's batches take
}

func newFeeder(data *items.Set, batch int, o Options) *feeder {
	all := items.InOrder(data.Len())
	return &feeder{
		data: data, batch: batch, seed: o.Seed, inOrder: o.InOrder, random: learner.NewStream(0, learner.ItemOrder, 0),
		shuffled: append(all, all...),
	}
}

func (f *feeder) begin(epoch int) {
	count := f.data.Len()
	// taken is how many of an epoch's items went into the last batch of the epoch before.
	taken := func(epoch int) int { return (f.batch - epoch*count%f.batch) % f.batch }
	f.order = f.shuffled[taken(epoch) : count+taken(epoch+1)]
	if f.inOrder {
		return
	}
	f.random.Jump(f.seed, learner.ItemOrder, epoch)
	shuffle(f.shuffled[:count], f.random)
	if taken(epoch+1) > 0 {
		f.random.Jump(f.seed, learner.ItemOrder, epoch+1)
		shuffle(f.shuffled[count:], f.random)
	}
}

// updates returns how many the epoch has.
func (f *feeder) updates() int { return len(f.order) / f.batch }

// gather gives the network the batch of one of an epoch's updates, which count from 0.
func (f *feeder) gather(net *learner.Learner, update int) {
	batch := f.take(update*f.batch, f.batch)
	f.data.X.Gather(net.Plan, net.X, batch)
	f.data.Y.Gather(net.Plan, net.Y, batch)
}

// show comes before each update. It gathers the batch, and any window's items.
func (f *feeder) show(ctx context.Context, net *learner.Learner, update int) error {
	f.gather(net, update)
	w := net.Window
	if w == nil {
		return nil
	}
	w.Select(update % w.Updates)
	if update%w.Updates > 0 {
		return nil
	}
	f.data.X.Gather(net.Plan, w.Items, f.take(update*f.batch, w.Items.Cols))
	return w.Open(ctx)
}

// take returns some of this epoch's items, from its start again past its end.
func (f *feeder) take(first, count int) vec.Choice {
	if first+count <= len(f.order) {
		return items.Choose(f.order, first, count)
	}
	wrapped := make([]int, count)
	for i := range wrapped {
		wrapped[i] = f.order[(first+i)%len(f.order)]
	}
	return items.Choose(wrapped, 0, count)
}

// done comes after each update, and reports whether it was the epoch's last.
func (f *feeder) done(ctx context.Context, net *learner.Learner, update int) (last bool, err error) {
	last = update+1 == f.updates()
	if w := net.Window; w != nil && (last || (update+1)%w.Updates == 0) {
		err = w.Close(ctx)
	}
	return last, err
}

// pick returns the items of one update within a phase, drawn at random. It returns nil if an update sees them all.
func (s *Setup) pick(stage int, random learner.Stream) []int {
	count, batch := s.stages()[stage].Data.Len(), s.models[stage].Task.Items
	if batch == count {
		return nil
	}
	order := make([]int, count)
	shuffle(order, random)
	return order[:batch]
}

// addItems puts the picked items of a phase among values.
func (s *Setup) addItems(values learner.Values, stage int, picked []int) {
	if data := s.stages()[stage].Data; picked == nil {
		values[model.InputX], values[model.InputY] = data.Dense()
	} else {
		values[model.InputX], values[model.InputY] = data.X.Pick(picked), data.Y.Pick(picked)
	}
}

// inputs returns the settings, time and items of one update within a phase.
func (s *Setup) inputs(stage, epoch int, random learner.Stream) learner.Values {
	values := s.settings().Values()
	values[model.InputTime] = learner.Scalar(float64(epoch))
	s.addItems(values, stage, s.pick(stage, random))
	return values
}
