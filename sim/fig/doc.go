// Package fig draws runs, sweeps and plain numbers as figures that are fit for a paper.
//
// Every function returns a [*Figure], which a notebook displays and [Figure.Save]
// writes as PNG, SVG or PDF. [Row], [Column] and [Panels] join figures into one.
// Methods such as [Figure.Title] change the figure and return it, so calls chain:
//
//	fig.Row(fig.Loss(run).LogY(), fig.Similarity(run)).Letters().Save("run.pdf")
//
// So that calls can nest, a mistake such as series of unequal lengths is kept in
// the figure, and is returned by [Figure.Err], Render and Save.
//
// A figure copies the numbers that it is given. NaN and infinity leave a gap in a
// line and a grey cell in a map, and zero on a log axis falls off its lower end.
// Sizes are in inches.
package fig
