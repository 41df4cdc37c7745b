package graph

import "strconv"

// Units is the activation function of a network's hidden units.
type Units int

// The activation functions.
const (
	LinearUnits Units = iota
	TanhUnits
	ReLUUnits
	SigmoidUnits
)

// The names of the inputs that every rule may read.
const (
	InputX    = "X"
	InputY    = "Y"
	InputRate = "rate"
	InputTime = "time"
)

// WeightInput names the weights of layer k, counting from 1.
func WeightInput(k int) string { return "W" + strconv.Itoa(k) }

// BiasInput names the biases of layer k.
func BiasInput(k int) string { return "b" + strconv.Itoa(k) }

// ChangeInput names what a rule's plain Go function adds to the weights of layer k.
func ChangeInput(k int) string { return "change " + strconv.Itoa(k) }

// NoiseInput names a rule's kth noise.
func NoiseInput(k int) string { return "noise " + strconv.Itoa(k) }

// ParamInput names a parameter of the rule.
func ParamInput(name string) string { return "param " + name }

// StateInput names a state of the rule.
func StateInput(name string) string { return "state " + name }

// A Network is the architecture for which a rule is traced.
type Network struct {
	Sizes []int // units in each layer, the inputs first
	Items int   // columns of X and Y in one update
	Units Units
	Bias  bool
}

// Depth returns the number of layers of weights.
func (n Network) Depth() int { return len(n.Sizes) - 1 }

// X returns the inputs of one update.
func (n Network) X(g *Graph) ID { return g.Input(InputX, Shape{n.Sizes[0], n.Items}) }

// Y returns the targets of one update.
func (n Network) Y(g *Graph) ID { return g.Input(InputY, Shape{n.Sizes[n.Depth()], n.Items}) }

// W returns the weights of layer k.
func (n Network) W(g *Graph, k int) ID {
	return g.Input(WeightInput(k), Shape{n.Sizes[k], n.Sizes[k-1]})
}

// B returns the biases of layer k, a column of zeros if the network has none.
func (n Network) B(g *Graph, k int) ID {
	if !n.Bias {
		return g.Fill(Shape{n.Sizes[k], 1}, 0)
	}
	return g.Input(BiasInput(k), Shape{n.Sizes[k], 1})
}

// Drive returns the input to layer k's units, given the activity of the layer below.
func (n Network) Drive(g *Graph, k int, below ID) ID {
	z := g.Apply(Product, n.W(g, k), below)
	if n.Bias {
		z = g.Apply(Add, z, n.B(g, k))
	}
	return z
}

// Activate returns the activity of layer k's units under the drive z. Outputs are linear.
func (n Network) Activate(g *Graph, k int, z ID) ID {
	switch {
	case k == n.Depth() || n.Units == LinearUnits:
		return z
	case n.Units == ReLUUnits:
		return g.Apply(Max, z, g.Number(0))
	case n.Units == TanhUnits:
		return g.Apply(Tanh, z)
	}
	return g.Apply(Sigmoid, z)
}

// Gate returns signal times the slope of layer k's activation function at the drive z.
func (n Network) Gate(g *Graph, k int, z, signal ID) ID {
	a := n.Activate(g, k, z)
	switch {
	case a == z:
		return signal
	case n.Units == ReLUUnits:
		return g.Apply(Select, z, signal, g.Number(0))
	case n.Units == TanhUnits:
		return g.Apply(Mul, signal, g.Apply(Sub, g.Number(1), g.Apply(Mul, a, a)))
	}
	return g.Apply(Mul, signal, g.Apply(Mul, a, g.Apply(Sub, g.Number(1), a)))
}

// Forward returns each layer's drive and activity for the inputs x. Both lists begin with x.
func (n Network) Forward(g *Graph, x ID) (drives, activities []ID) {
	drives, activities = []ID{x}, []ID{x}
	for k := 1; k <= n.Depth(); k++ {
		drives = append(drives, n.Drive(g, k, activities[k-1]))
		activities = append(activities, n.Activate(g, k, drives[k]))
	}
	return drives, activities
}

// Deltas returns, for each layer from 1, how fast half the summed squared error
// falls as the layer's drive rises. Element 0 is not used.
func (n Network) Deltas(g *Graph, x, y ID) []ID {
	drives, activities := n.Forward(g, x)
	deltas := make([]ID, n.Depth()+1)
	deltas[n.Depth()] = g.Apply(Sub, y, activities[n.Depth()])
	for k := n.Depth() - 1; k >= 1; k-- {
		back := g.Apply(Product, g.Apply(Transpose, n.W(g, k+1)), deltas[k+1])
		deltas[k] = n.Gate(g, k, drives[k], back)
	}
	return deltas
}
