// Package model holds a traced network, with or without a rule, as data. A model is what is
// compiled, stored, hashed for resuming and sent to a cluster.
//
// A model is first traced for one step of its items. [Model.OverTime] then gives the model of whole sequences.
package model

import (
	"slices"

	"rulelab/sim/internal/graph"
)

// None stands for a value that a model does not have.
const None graph.ID = -1

// Derivative is the operation that stands for a gradient in a graph that is only printed.
const Derivative graph.Op = "grad"

// A Task is all that a trace depends on, but for the user's functions and parameters.
type Task struct {
	Inputs, Outputs int // the rows of X and Y in one step
	Items           int // their columns in one update
	// Steps is the length of the sequences, or 0 if the items are not sequences.
	Steps int `json:",omitempty"`
	// Padded is set if some sequences are shorter than that.
	Padded bool `json:",omitempty"`
	Online bool `json:",omitempty"`
	Layout Layout
}

// X returns the shape of the inputs of a whole update.
func (t Task) X() graph.Shape { return graph.Shape{Rows: t.Inputs * max(1, t.Steps), Cols: t.Items} }

// Y returns the shape of its targets.
func (t Task) Y() graph.Shape { return graph.Shape{Rows: t.Outputs * max(1, t.Steps), Cols: t.Items} }

// A Layout holds the options that shape a network of layers.
type Layout struct {
	Hidden        []int
	Units, Output int
	Bias          bool
}

// The values of a Layout's Units and Output.
const (
	Linear = iota
	Tanh
	ReLU
	Sigmoid
	Softmax
)

// ActivationNames are what users call those.
var ActivationNames = []string{Linear: "Linear", Tanh: "Tanh", ReLU: "ReLU", Sigmoid: "Sigmoid", Softmax: "Softmax"}

// A Model is a network, and perhaps the rule by which it learns. It does not change once traced.
type Model struct {
	Network, Rule string // their names
	// Equations are the text from which the network and the rule were parsed, if they were.
	Equations string `json:",omitempty"`
	Task      Task
	Graph     *graph.Graph

	Params map[string]float64
	// Sizes lists the parameters on which the graph itself depends.
	Sizes []string `json:",omitempty"`
	// Standard is set for the standard network. ReadsLayout is set for any that reads Task.Layout.
	Standard, ReadsLayout bool
	// UsualScale and UsualRate, unless zero, are the values of the options Scale and Rate if none is given.
	UsualScale, UsualRate float64 `json:",omitempty"`
	// Classifier is set if the output is a softmax or a sigmoid.
	Classifier bool
	// Provisional is set if it depends on the parameters whether the rule trains this network.
	Provisional bool `json:",omitempty"`

	Variables []Variable
	Terms     []Term  `json:",omitempty"`
	Noise     []Noise `json:",omitempty"`
	Wholes    []Whole `json:",omitempty"`

	Activities []Value
	// Loss is what is recorded, and Objective what backpropagation descends.
	Output, Loss, Objective graph.ID
	Records, RuleRecords    []Value `json:",omitempty"`

	// Plain is set for a rule that no graph describes.
	Plain *Plain `json:",omitempty"`
}

// A Kind is a sort of variable.
type Kind string

// The kinds. A Trace, of the network or of the rule, begins again with each sequence.
const (
	Weight Kind = "weight"
	Bias   Kind = "bias"
	State  Kind = "state"
	Trace  Kind = "trace"
)

// A Variable is a matrix that lasts from one update, or one step, to the next.
type Variable struct {
	Name string
	Kind Kind
	// Node is the input that holds it. Next includes its terms, and is Node itself if it never changes.
	Node, First, Next graph.ID
}

// Input returns the name of the variable's input.
func (v Variable) Input() string { return string(v.Kind) + " " + v.Name }

// A Term is one part of the change to a variable.
type Term struct {
	Variable int // its index
	Name     string
	Node     graph.ID
}

// A Value is a node with a name.
type Value struct {
	Name string
	Node graph.ID
}

// A Noise is an input that gets fresh random numbers for each update.
type Noise struct {
	Name string
	graph.Shape
	// Uniform numbers lie between 0 and 1. The others are standard normal.
	Uniform bool `json:",omitempty"`
	// OfNetwork is set unless the rule asked for it.
	OfNetwork bool `json:",omitempty"`
}

// A Whole is an input of one step that stands for a value of the whole sequence:
// the sum of Of over the steps, or the derivative of that with respect to Weight.
type Whole struct{ Node, Of, Weight graph.ID }

// The names of the inputs that training supplies, beside variables, noise and parameters.
const (
	InputX = "X"
	// InputY has NaN for a missing target in a model of whole sequences, and 0 in a model of one step.
	InputY = "Y"
	// InputKnown is 1 where a step has a target.
	InputKnown = "known"
	InputRate  = "rate"
	InputScale = "scale"
	InputTime  = "time"
)

// ParamInput names the input of a parameter.
func ParamInput(name string) string { return "param " + name }

// Of returns the variables of one kind.
func (m *Model) Of(kind Kind) (variables []Variable) {
	for _, v := range m.Variables {
		if v.Kind == kind {
			variables = append(variables, v)
		}
	}
	return variables
}

// Shape returns the shape of a variable.
func (m *Model) Shape(v Variable) graph.Shape { return m.Graph.Shape(v.Node) }

// TermsOf returns the terms that change a variable.
func (m *Model) TermsOf(v Variable) (terms []Term) {
	for _, t := range m.Terms {
		if m.Variables[t.Variable].Node == v.Node {
			terms = append(terms, t)
		}
	}
	return terms
}

// Change returns the sum of a variable's terms, within g, a clone of the model's graph.
func (m *Model) Change(g *graph.Graph, v Variable) graph.ID {
	var nodes []graph.ID
	for _, t := range m.TermsOf(v) {
		nodes = append(nodes, t.Node)
	}
	return g.Total(m.Shape(v), nodes)
}

// Inputs returns the inputs that have one of the given names.
func (m *Model) Inputs(names ...string) (ids []graph.ID) {
	for id := range m.Graph.Nodes {
		if n := &m.Graph.Nodes[id]; n.Op == graph.Input && slices.Contains(names, n.Name) {
			ids = append(ids, graph.ID(id))
		}
	}
	return ids
}

// Supervised marks the nodes that depend on the targets: directly or through a state, but not through the weights.
func (m *Model) Supervised() graph.Marks {
	sources := m.Inputs(InputY)
	for {
		marks, count := m.Graph.Depends(sources...), len(sources)
		for _, v := range m.Of(State) {
			if !marks.Has(v.Node) && (marks.Has(v.First) || marks.Has(v.Next)) {
				sources = append(sources, v.Node)
			}
		}
		if len(sources) == count {
			return marks
		}
	}
}

// nodes returns a pointer to each node that the model refers to.
func (m *Model) nodes() (ids []*graph.ID) {
	for i := range m.Variables {
		v := &m.Variables[i]
		ids = append(ids, &v.Node, &v.First, &v.Next)
	}
	for _, values := range [][]Value{m.Activities, m.Records, m.RuleRecords} {
		for i := range values {
			ids = append(ids, &values[i].Node)
		}
	}
	ids = append(ids, &m.Output, &m.Loss, &m.Objective)
	for i := range m.Wholes {
		w := &m.Wholes[i]
		ids = append(ids, &w.Node, &w.Of, &w.Weight)
	}
	for i := range m.Terms {
		ids = append(ids, &m.Terms[i].Node)
	}
	return slices.DeleteFunc(ids, func(id *graph.ID) bool { return *id == None })
}

// Roots returns each node that the model refers to.
func (m *Model) Roots() (ids []graph.ID) {
	for _, id := range m.nodes() {
		ids = append(ids, *id)
	}
	return ids
}

// clone returns a model whose lists and graph can be changed without changing m.
func (m *Model) clone() *Model {
	c := *m
	c.Graph = m.Graph.Clone()
	c.Variables, c.Terms = slices.Clone(m.Variables), slices.Clone(m.Terms)
	c.Noise, c.Wholes = slices.Clone(m.Noise), slices.Clone(m.Wholes)
	c.Activities = slices.Clone(m.Activities)
	c.Records, c.RuleRecords = slices.Clone(m.Records), slices.Clone(m.RuleRecords)
	return &c
}

// Compact returns the model with only the nodes that it needs, and one of any that are equal.
func (m *Model) Compact() *Model { return m.copyWith(nil) }

func (m *Model) copyWith(adjust func(*graph.Node)) *Model {
	c := m.clone()
	c.Graph = &graph.Graph{Lenient: m.Graph.Lenient}
	copier := c.Graph.CopyFrom(m.Graph)
	copier.Adjust = adjust
	for _, id := range c.nodes() {
		*id = copier.Copy(*id)
	}
	return c
}
