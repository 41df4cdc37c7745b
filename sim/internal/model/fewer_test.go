package model_test

import (
	"testing"

	"rulelab/sim/internal/model"
	"rulelab/sim/internal/trace"
	"rulelab/sim/network"
	"rulelab/sim/rule"
)

func step(t *testing.T, r *rule.Rule, items int) *model.Model {
	t.Helper()
	net := r.Network()
	if net == nil {
		net = network.Layered()
	}
	layout := model.Layout{Hidden: []int{64, 13}, Units: model.Tanh, Bias: true}
	task := model.Task{Inputs: 64, Outputs: 5, Items: items, Layout: layout}
	m, err := trace.Job{Network: (*trace.Source)(net), Rule: (*trace.Source)(r), Task: task}.Step()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// There are as many items as inputs and as units of one layer, and the number asked for is that of the other layer.
func TestFewerItemsGiveTheShapesOfTracingAgain(t *testing.T) {
	for _, r := range []*rule.Rule{
		rule.PredictiveCoding(3), rule.EquilibriumPropagation(rule.UntilSettled), rule.Adam(rule.NodePerturbation()),
	} {
		got, want := step(t, r, 64).WithFewerItems(13), step(t, r, 14)
		if got == nil || !got.PerItem(got.Output) {
			t.Fatalf("%s has no model in which fewer items are each on their own", r)
		}
		if err := got.Graph.Check(got.Roots()...); err != nil {
			t.Errorf("%s: %v", r, err)
		}
		wanted := want.Roots()
		for i, id := range got.Roots() {
			if is, should := got.Graph.Shape(id), want.Graph.Shape(wanted[i]); is != should {
				t.Errorf("%s: a value is %v, want %v", r, is, should)
			}
		}
	}
}
