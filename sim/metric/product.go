package metric

import (
	"context"
	"runtime"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/graph"
	"rulelab/sim/internal/plan"
)

// leastInterrupted is the number of multiplications from which a measure is a task, which can be interrupted.
const leastInterrupted = 1e8

// gram returns mᵀm.
func gram(m mat.Matrix) *mat.Dense { return product(m.T(), m) }

// product returns a·b. A large one is made on the vector kernels, some rows at a time, if it fits a graph.
func product(a, b mat.Matrix) *mat.Dense {
	const together = 512
	rows, terms := a.Dims()
	_, cols := b.Dims()
	result := mat.NewDense(rows, cols, nil)
	small := float64(rows)*float64(terms)*float64(cols) < leastInterrupted
	if small || terms*max(cols, together) > graph.MaxElements {
		result.Mul(a, b)
		return result
	}
	left, right := mat.DenseCopyOf(a), mat.DenseCopyOf(b)
	steps("Comparing", (rows+together-1)/together, func(i int) {
		first, end := i*together, min(rows, (i+1)*together)
		part := result.Slice(first, end, 0, cols).(*mat.Dense)
		part.Copy(onKernels(left.Slice(first, end, 0, terms).(*mat.Dense), right))
	})
	return result
}

func onKernels(a, b *mat.Dense) *mat.Dense {
	g := &graph.Graph{}
	node := g.Apply(graph.Product, g.Input("a", graph.ShapeOf(a)), g.Input("b", graph.ShapeOf(b)))
	spec := plan.Spec{Graph: g, Outputs: []graph.ID{node}, Cores: runtime.GOMAXPROCS(0)}
	results, err := plan.EvaluateWithin(context.Background(), spec, map[string]*mat.Dense{"a": a, "b": b})
	if err != nil {
		panic(err)
	}
	return results[0]
}
