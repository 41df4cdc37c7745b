// Package forest joins numbers into groups.
package forest

// A Forest holds the parent of each number from 0 on. Each group is a tree, whose root names it.
type Forest []int

// Grow adds count numbers, each in a group of its own, and returns the first.
func (f *Forest) Grow(count int) (first int) {
	first = len(*f)
	for i := range count {
		*f = append(*f, first+i)
	}
	return first
}

// Root returns the name of the group that holds i.
func (f *Forest) Root(i int) int {
	parent := *f
	for parent[i] != i {
		i, parent[i] = parent[i], parent[parent[i]]
	}
	return i
}

// Join puts the group of i into that of j, which keeps its name.
func (f *Forest) Join(i, j int) { (*f)[f.Root(i)] = f.Root(j) }
