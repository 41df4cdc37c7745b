package dataset

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Tree returns a binary hierarchy of 2^depth items with one-hot inputs. Each node of the tree is a feature
// that the items below it share: the root comes first, then each level in turn, and last the items themselves.
// Tree(3) is the task of Cao, Summerfield and Saxe (2020), with its plants and animals.
// Tree panics unless depth is between 1 and 13.
func Tree(depth int) *Set {
	need(depth >= 1 && depth <= 13, "Tree(%d): the depth must be between 1 and 13", depth)
	s := Branching(slices.Repeat([]int{2}, depth)...)
	s.Name = fmt.Sprintf("tree of depth %d", depth)
	if depth == 3 {
		s.Items = []string{"oak", "pine", "rose", "daisy", "robin", "canary", "sunfish", "salmon"}
		s.Inputs = slices.Clone(s.Items)
		s.Features = []string{"grows", "has roots", "moves", "has bark", "has petals", "flies", "swims"}
		for _, item := range s.Items {
			s.Features = append(s.Features, "is "+item)
		}
	}
	return s
}

// Branching returns a hierarchy like [Tree] in which each node of level k has branches[k] children:
// Branching(2, 3) has two categories of three items. It panics unless each count is at least 2.
func Branching(branches ...int) *Set {
	need(len(branches) > 0 && slices.Min(branches) >= 2, "Branching(%v): give one count of at least 2 for each level", branches)
	leaves, nodes := 1.0, 1.0
	for _, b := range branches {
		leaves *= float64(b)
		nodes += leaves
	}
	needRoom(nodes, leaves)
	items := int(leaves)
	y := mat.NewDense(int(nodes), items, nil)
	var features []string
	span := items
	for level, b := range append([]int{1}, branches...) {
		span /= b
		for first := 0; first < items; first += span {
			for item := range span {
				y.Set(len(features), first+item, 1)
			}
			features = append(features, fmt.Sprintf("level %d node %d", level, first/span+1))
		}
	}
	features[0] = "root"
	return oneHot(fmt.Sprintf("tree with branching %v", branches), y, nil, features)
}

// need panics with an error unless ok.
func need(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Errorf("dataset: "+format, args...))
	}
}

// needRoom panics if a set with one-hot inputs would pass MaxValues. Sizes are floats so that they cannot overflow.
func needRoom(features, items float64) {
	need(math.Max(features, items)*items <= MaxValues, "%.0f items with %.0f features pass the limit of %d numbers in a matrix", items, features, MaxValues)
}
