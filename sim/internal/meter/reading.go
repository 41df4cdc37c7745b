package meter

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/vec"
)

// A reading collects the outputs of blocks, from any goroutines and in any order.
type reading struct {
	items, blocks int
	begun         sync.Once
	perItem       []*mat.Dense // kept from one reading to the next

	adding  sync.Mutex
	totals  []*mat.Dense
	added   int                  // how many blocks are in the totals
	waiting map[int][]*mat.Dense // the sums of later blocks, which are nil if there are none
}

func (r *reading) begin(items, blocks int) {
	r.items, r.blocks = items, blocks
	r.totals, r.added, r.waiting = nil, 0, map[int][]*mat.Dense{}
}

// collect takes the outputs of block n, which begins at the item first.
func (r *reading) collect(b *block, n, first int) {
	outputs := b.Outputs[:b.perItem]
	if r.blocks == 1 {
		outputs = nil // they are whole, whatever their shape
	}
	r.begun.Do(func() {
		for _, output := range outputs {
			r.perItem = append(r.perItem, mat.NewDense(output.Rows, r.items, vec.Floats(output.Rows*r.items)))
		}
	})
	for i, output := range outputs {
		output.CopyTo(r.perItem[i].Slice(0, output.Rows, first, first+output.Cols).(*mat.Dense))
	}
	var sums []*mat.Dense
	for _, output := range b.Outputs[len(outputs):] {
		sums = append(sums, output.Dense())
	}
	r.add(n, sums)
}

// add adds up the blocks' sums in their order, so that the result does not depend on the cores.
func (r *reading) add(n int, sums []*mat.Dense) {
	r.adding.Lock()
	defer r.adding.Unlock()
	r.waiting[n] = sums
	for ; r.waiting[r.added] != nil; r.added++ {
		next := r.waiting[r.added]
		delete(r.waiting, r.added)
		if r.added == 0 {
			r.totals = next
			continue
		}
		for i, sum := range next {
			r.totals[i].Add(r.totals[i], sum)
		}
	}
}
