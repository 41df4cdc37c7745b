// Package meter computes what a network does on a data set, a block of items at a time where the network allows that.
package meter

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/items"
	"rulelab/sim/internal/learner"
	"rulelab/sim/internal/model"
	"rulelab/sim/internal/plan"
	"rulelab/sim/internal/team"
	"rulelab/sim/internal/vec"
)

// A Config says what a [Meter] computes.
type Config struct {
	// Network is a template: see trace.Job.Template.
	Network *model.Model
	Data    *items.Set
	// Pick chooses values of the network as it is for some items, and may add nodes to its graph.
	// The first have a column for each item. The others are sums over the items.
	Pick     func(m *model.Model) (perItem, sums []graph.ID)
	Settings learner.Settings
	Seed     int64
	Cores    int
}

// A Meter computes the same values for one set of weights after another. It is not safe for concurrent use.
// Its cores each take whole blocks, on plans of their own, so they never wait for each other.
type Meter struct {
	Config
	size    int // the items in a block
	order   []int
	reading reading
	plans   []map[int]*block // for each core, by their items
	// compiling is held while Pick is called.
	compiling sync.Mutex
}

// A block is the compiled network for some number of items.
type block struct {
	*plan.Plan
	network *model.Model
	perItem int  // how many of the outputs are
	loaded  bool // with the weights of the present reading
}

const (
	// blockElements is about how many elements the largest matrix of a block has, so that it stays in the cache.
	blockElements = 1 << 17
	// leastItems is the fewest in a block that repay its pass over the weights.
	leastItems = 128
)

// Width returns the most elements that one of the network's matrices has for each item of the data.
func Width(network *model.Model, data *items.Set) int {
	width := 1
	for _, n := range network.Graph.Nodes {
		if n.Cols == network.Task.Items {
			width = max(width, n.Rows)
		}
	}
	return width * max(1, data.Steps)
}

// New returns a meter, which compiles when it is first read.
func New(c Config) *Meter {
	m := &Meter{Config: c, size: c.Data.Len()}
	size := max(1, blockElements/Width(c.Network, c.Data)/leastItems) * leastItems
	if size < m.size && c.Network.Separable() {
		m.size = size
	}
	for range max(1, min(c.Cores, m.blocks()/2)) {
		m.plans = append(m.plans, map[int]*block{})
	}
	return m
}

func (m *Meter) blocks() int { return (m.Data.Len() + m.size - 1) / m.size }

// Unsettled returns how often so far the network has not settled.
func (m *Meter) Unsettled() (count int) {
	for _, plans := range m.plans {
		for _, b := range plans {
			count += b.Unsettled()
		}
	}
	return count
}

// Quickly computes what Read would in float64, if the items are so few that compiling would not pay.
func Quickly(c Config, weights learner.Values) (values []*mat.Dense, quick bool, err error) {
	defer graph.Catch(&err)
	settles := slices.ContainsFunc(c.Network.Graph.Nodes, func(n graph.Node) bool { return n.Op == graph.Loop })
	wide := c.Network.Graph.MostElements() > blockElements/2
	if settles && wide || Width(c.Network, c.Data)*c.Data.Len() > blockElements/2 {
		return nil, false, nil
	}
	network := c.Network.For(c.Data.Len(), c.Data.Steps)
	perItem, sums := c.Pick(network)
	picked, inputs := slices.Concat(perItem, sums), c.Settings.Values()
	maps.Copy(inputs, weights)
	inputs[model.InputX], inputs[model.InputY] = c.Data.Dense()
	learner.AddNoise(network, inputs, learner.NewStream(c.Seed, learner.MeasuringNoise, 0), picked...)
	values, err = plan.Evaluate(network.Graph, inputs, picked)
	return values, true, err
}

// Weights are those of a network, with its biases, by their input names.
type Weights map[string]plan.Matrix

// View returns the weights among values, on the same memory.
func View(values learner.Values) Weights {
	weights := make(Weights, len(values))
	for name, m := range values {
		weights[name] = plan.View(m)
	}
	return weights
}

// Read returns the values that Pick chose, for all items. The next Read may overwrite them.
// A network with noise gets the same noise each time.
func (m *Meter) Read(ctx context.Context, weights Weights) ([]*mat.Dense, error) {
	if m.order == nil {
		m.order = items.InOrder(m.Data.Len())
	}
	for _, plans := range m.plans {
		for _, b := range plans {
			b.loaded = false
		}
	}
	r := &m.reading
	r.begin(m.Data.Len(), m.blocks())
	failures := make([]error, len(m.plans))
	var taken atomic.Int64 // blocks are begun in order, so that few sums wait to be added
	new(team.Team).Do(len(m.plans), m.blocks(), func(_, core int) {
		if failures[core] == nil {
			failures[core] = m.readBlock(ctx, weights, int(taken.Add(1))-1, core)
		}
	})
	if err := cmp.Or(failures...); err != nil {
		if ctx.Err() == nil && !m.Network.Separable() {
			err = fmt.Errorf("the network's items affect each other, so it is measured on all %d at once: %w",
				m.size, err)
		}
		return nil, err
	}
	return slices.Concat(r.perItem, r.totals), nil
}

func (m *Meter) readBlock(ctx context.Context, weights Weights, n, core int) (err error) {
	defer graph.Catch(&err)
	first := n * m.size
	count := min(m.size, len(m.order)-first)
	b := m.plans[core][count]
	if b == nil {
		if b, err = m.compile(count); err != nil {
			return err
		}
		m.plans[core][count] = b
	}
	b.load(weights)
	next := min(first+len(m.plans)*m.size, len(m.order)-count) // this core's, most likely
	which := vec.Choice{Now: m.order[first:][:count], Next: m.order[next:][:count]}
	m.Data.X.Gather(b.Plan, b.Variable(model.InputX), which)
	m.Data.Y.Gather(b.Plan, b.Variable(model.InputY), which)
	random := learner.NewStream(m.Seed, learner.MeasuringNoise, n)
	for _, noise := range b.network.Noise {
		random.Fill(b.Variable(noise.Name), noise)
	}
	if err := b.Observe(ctx); err != nil {
		return err
	}
	m.reading.collect(b, n, first)
	return nil
}

func (m *Meter) compile(count int) (*block, error) {
	m.compiling.Lock()
	defer m.compiling.Unlock()
	network := m.Network.For(count, m.Data.Steps)
	perItem, sums := m.Pick(network)
	x := network.Graph.Input(model.InputX, network.Task.X())
	p, err := plan.Compile(plan.Spec{
		Graph: network.Graph, Constants: m.Settings.Values(), Outputs: slices.Concat(perItem, sums),
		Items: x, Zeros: m.Data.X.Zeros(), Cores: m.Cores / len(m.plans), Float32: m.Settings.Float32,
	})
	return &block{Plan: p, network: network, perItem: len(perItem)}, err
}

// load gives the block the weights, unless it has them.
func (b *block) load(weights Weights) {
	for _, v := range b.network.Variables {
		if memory := b.Variable(v.Input()); memory.Exists() && !b.loaded {
			memory.CopyFrom(new(weights[v.Input()]))
		}
	}
	b.loaded = true
}
