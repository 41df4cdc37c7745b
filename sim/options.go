package sim

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/dataset"
	"rulelab/sim/network"
)

// An Activation is the function that a layer's units apply to their input.
type Activation = network.Activation

// The activation functions. Softmax is for outputs alone.
const (
	Linear  = network.Linear
	Tanh    = network.Tanh
	ReLU    = network.ReLU
	Sigmoid = network.Sigmoid
	Softmax = network.Softmax
)

// Options are the settings of a training run. A zero field takes the setting of
// Cao, Summerfield and Saxe (2020) or, for a classifier, one that suits it.
type Options struct {
	// Epochs is the number of passes over the items: 10,000, or the total of Phases.
	// A classifier takes as many as make 10,000 updates.
	Epochs int
	// Rate is the learning rate: 0.005. Updates are summed over items, not averaged.
	Rate float64
	// Seed determines the first weights, the order of items and all noise.
	Seed int64

	// Network is the network to train: the one that the rule brings, or else the standard one, which the next five
	// fields shape.
	Network *network.Network `json:"-"`
	// Hidden gives the units in each hidden layer: one layer of 32 if nil.
	// An empty list that is not nil gives no hidden layer.
	Hidden []int
	// Units is the activation function of the hidden units: Linear.
	Units Activation
	// Output is that of the outputs: Linear, Softmax or Sigmoid. The loss is then squared
	// error, cross-entropy or binary cross-entropy. The last two make the network a classifier.
	Output Activation `json:",omitempty"`
	// Bias gives each hidden and output unit a bias, which begins at zero.
	Bias bool
	// Scale is the standard deviation of the first weights: 1e-10. A deeper or nonlinear network would hardly
	// leave such a start, and takes 0.1. In a classifier it stays 0, for one over the root of each layer's inputs.
	Scale float64
	// Start gives the first weights instead, and so the sizes of the layers.
	Start []*mat.Dense `json:"-"`

	// Batch is the number of items in an update: all of them, or 64 for a classifier of over 1,000 items. With
	// fewer than all, each epoch shuffles the items, and a short last batch takes the next epoch's first ones.
	Batch int
	// InOrder keeps the items in their order, to replay the trials that a subject saw.
	InOrder bool `json:",omitempty"`
	// Online applies a rule's terms at each step of a sequence, rather than their sum at its end.
	Online bool `json:",omitempty"`
	// Phases, if any, are what the network learns, one after another. The
	// records still measure it on the data set given to Train, throughout.
	Phases []Phase `json:"-"`
	// Float32 computes in single precision, which is up to twice as fast.
	Float32 bool `json:",omitempty"`

	// Test holds other items on which each record also measures the network, as "test loss" and "test correct".
	Test *dataset.Set `json:"-"`
	// Every is the number of epochs between records: 10, or 1 for a classifier or with Test.
	Every int
	// Snapshots is the most copies of the weights to keep: one at each record,
	// or as many, evenly spaced, as fit in 128 MB. The first and last are
	// always among them, unless it is negative, which keeps none.
	Snapshots int
	// Context, if set, can cancel training.
	Context context.Context `json:"-"`
}

// A Phase is a stretch of training on one data set.
type Phase struct {
	Data   *dataset.Set
	Epochs int
}
