package rule

// Activity returns layer k's activity in the feedforward sweep, with the
// network's units and biases. Layer 0 is the inputs, and layer Depth the outputs.
func (n *Net) Activity(k int) Expr {
	_, activities := n.network.Forward(n.graph(), n.X().id)
	return n.expr(activities[n.layer("Activity", k, 0)])
}

// Output returns the network's outputs in the feedforward sweep.
func (n *Net) Output() Expr { return n.Activity(n.Depth()) }

// Drive returns W(k)·below + B(k): the input to layer k's units, given the activity of the layer below.
func (n *Net) Drive(k int, below Expr) Expr {
	return n.expr(n.network.Drive(n.graph(), n.layer("Drive", k, 1), n.node(below)))
}

// Activate returns the activity of layer k's units under a drive. Output units are always linear.
func (n *Net) Activate(k int, drive Expr) Expr {
	return n.expr(n.network.Activate(n.graph(), n.layer("Activate", k, 1), n.node(drive)))
}

// Gate returns signal times the slope of layer k's activation function at a drive.
func (n *Net) Gate(k int, drive, signal Expr) Expr {
	return n.expr(n.network.Gate(n.graph(), n.layer("Gate", k, 1), n.node(drive), n.node(signal)))
}

// Delta returns the error that backpropagation brings to layer k: how fast half
// the summed squared error falls as the layer's drive rises.
func (n *Net) Delta(k int) Expr {
	return n.expr(n.network.Deltas(n.graph(), n.X().id, n.Y().id)[n.layer("Delta", k, 1)])
}

// Associate is the usual form of a term: it adds post·preᵀ to the weights of
// layer k, and the sum of post over items to its biases.
func (n *Net) Associate(k int, name string, post, pre Expr) {
	n.Learn(k, name, post.Mul(pre.T()))
	n.LearnBias(k, name, post.RowSums())
}
