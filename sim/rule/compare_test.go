package rule_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/network"
	"rulelab/sim/rule"
)

// descend completes a rule that has an error E.
const descend = "\ndW2 = rate*E*H1'; dW1 = rate*W2'*E*X'"

const contrast = `
gamma = 0.01; h = zeros(H1); o = zeros(Y)
repeat 40 { h = h + 0.5*(W1*X + gamma*W2'*o - h); o = o + 0.5*(W2*h - o) }
c = W1*X + gamma*W2'*Y
dW1 = rate/gamma*(c - h)*X'; dW2 = rate*(Y*c' - o*h')`

func prepare(t *testing.T, text string, o sim.Options) (*sim.Setup, error) {
	t.Helper()
	r, err := rule.ParseOn(o.Network, "typed", text)
	if err != nil {
		t.Fatal(err)
	}
	if o.Batch > 8 {
		return sim.Prepare(dataset.Tree(5), r, o)
	}
	return sim.Prepare(dataset.Tree(3), r, o)
}

// batches are all of 8 items, one of those, and so many that the check takes fewer. The last is also the hidden units.
var batches = []int{0, 1, 32}

func TestARuleMayReachTheOutputInItsOwnWay(t *testing.T) {
	for name, text := range map[string]string{
		"weak feedback":  contrast,
		"nearly settled": "h = zeros(H1); repeat 30 { h = h + 0.2*(W1*X - h) }; E = Y - W2*h" + descend,
		"inference":      "h = W1*X; repeat 20 { h += 0.1*(W1*X - h + W2'*(Y - W2*h)) }; E = Y - W2*h" + descend,
		"dropout":        "keep = 0.7; E = Y - W2*(H1 .* (uniform(H1) < keep)/keep)" + descend,
		"normal dropout": "E = Y - W2*(2*H1 .* (noise(H1) > 0))" + descend,
		"noisy inputs":   "E = Y - W2*W1*(X + 0.3*noise(X))" + descend,
		"look ahead":     "state A = zeros(W1); E = Y - W2*(W1 + 0.9*A)*X; a = 0.9*A + W2'*E*X'; next A = a; dW1 = rate*a",
		"correlations":   "dW2 = rate*(Y*X' - W2*W1*(X*X'))*W1'",
		"transposed":     "E = (Y' - X'*W1'*W2')'" + descend,
		"negated":        "E = -Yhat + Y" + descend,
		"two terms":      "dW2.hebb = rate*Y*H1'; dW2.anti = -rate*Yhat*H1'",
		"decay between":  "dW2 = rate*(Y*H1' - 0.1*W2 - Yhat*H1')",
		"smoothed":       "E = 0.9*Y + 0.05 - Yhat" + descend,
		"hinge":          "E = (2*Y - 1) .* ((2*Y - 1) .* Yhat < 1)" + descend,
		"error trace":    "state V = zeros(Y); E = Y - Yhat + 0.9*V; next V = E" + descend,
		"gradient":       "dW1 = -rate*grad(sum(abs(Y - Yhat)), W1); dW2 = -rate*grad(loss, W2)",
		"Hebb":           "dW2 = rate*(Y*H1' - W2)",
	} {
		for _, batch := range batches {
			if _, err := prepare(t, text, sim.Options{Batch: batch}); err != nil {
				t.Errorf("%s, in batches of %d: %v", name, batch, err)
			}
		}
	}
}

func TestARuleForAnotherNetworkIsRefusedHoweverItCompares(t *testing.T) {
	linear, err := network.Parse("linear", "weight W = noise(outputs, inputs); output Z = W*X")
	if err != nil {
		t.Fatal(err)
	}
	const own = "%%network"
	for _, c := range []struct {
		text, advice string
		on           *network.Network
	}{
		{"P = softmax(Yhat); dW2 = rate*(Y*H1' - P*H1')", "sim.Softmax", nil},
		{"E = -sigmoid(Yhat) + Y" + descend, "describe its network", nil},
		{"E = (Y' - softmax(Yhat)')'" + descend, "sim.Softmax", nil},
		{"dW2 = rate*grad(sum(Y .* log(softmax(Yhat))), W2)", own, nil},
		{"dW = rate*grad(sum(Y .* log(softmax(Z))), W)", own, linear},
		{"state c = zeros(outputs, 1); E = Y - Yhat - c; next c = c + rate*rowsums(E)" + descend, own, nil},
		{"state S = zeros(Y*X'); E = Y - Yhat - S*X; next S = S + rate*E*X'" + descend, own, nil},
		{"state F = zeros(W2); E = Y - (W2 + F)*H1; next F = 0.9*F + rate*E*H1'" + descend, own, nil},
		{"E = Y - W2*(H1 .* (noise(H1) > 0))" + descend, own, nil},
		{"h = tanh(W1*X); dW2 = rate*(Y*h' - W2*(h*h'))", own, nil},
		{"E = Y - W2*tanh(W1*X)" + descend, "sim.Tanh", nil},
		{strings.Replace(contrast, "0.01", "0.5", 1), own, nil},
		{"h = H1; o = Yhat; repeat 20 { h = W1*X + 0.5*W2'*o; o = W2*h }; dW2 = Y*(H1 + 0.5*W2'*Y)' - o*h'", own, nil},
	} {
		for _, batch := range batches {
			_, err := prepare(t, c.text, sim.Options{Batch: batch, Network: c.on})
			if err == nil || !strings.Contains(err.Error(), c.advice) {
				t.Errorf("%s\ngives %v, want the advice %q", c.text, err, c.advice)
			}
		}
	}
}

func TestASweepCannotTurnARuleToAnotherNetwork(t *testing.T) {
	for _, batch := range batches {
		setup, err := prepare(t, contrast, sim.Options{Epochs: 1, Batch: batch})
		if err != nil {
			t.Fatal(err)
		}
		weaker, err := setup.Vary(setup.Options(), map[string]float64{"gamma": 0.001})
		if err == nil {
			_, err = weaker.Train(context.Background())
		}
		if err != nil {
			t.Error(err)
		}
		_, err = setup.Vary(setup.Options(), map[string]float64{"gamma": 0.5})
		if err == nil || !strings.Contains(err.Error(), "other than the network's output") {
			t.Errorf("strong feedback gives %v", err)
		}
	}
}

func TestARuleMayBeWrittenForItsNumberOfItems(t *testing.T) {
	for _, text := range []string{"E = Y - W2*W1*X*eye(32)", "E = Y - W2*W1*X*N/32"} {
		if _, err := prepare(t, text+descend, sim.Options{Batch: 32}); err != nil {
			t.Error(err)
		}
	}
	const regression = "dW2 = 0.1*((Y*H1')*solve(H1*H1', eye(H1)) - W2); dW1 = rate*W2'*(Y - W2*tanh(H1))*X'"
	if _, err := prepare(t, regression, sim.Options{Batch: 32, Hidden: []int{20}}); err != nil {
		t.Error(err)
	}
}

// On a few items these would be singular, or nearly right.
func TestItemsThatAffectEachOtherAreCheckedTogether(t *testing.T) {
	for _, text := range []string{"E = Y - W2*solve(H1*H1'/N, H1)", "E = Y - W2*(H1 .* (1 - 0.001*N))", "E = Y - W2*(H1 - 0.001*H1*H1'*H1)"} {
		if _, err := prepare(t, text+descend, sim.Options{Batch: 32, Hidden: []int{16}}); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func TestTheCheckOfARuleCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := prepare(t, contrast, sim.Options{Context: ctx}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestARuleMaySpellOutAClassifiersLoss(t *testing.T) {
	r, err := rule.Parse("typed", "L = -sum(Y .* log(softmax(W2*W1*X))); dW2 = -rate*grad(L, W2)")
	if err == nil {
		classes, _ := dataset.New(dataset.Tree(3).Y, dataset.Tree(3).X)
		_, err = sim.Prepare(classes, r, sim.Options{Output: sim.Softmax})
	}
	if err != nil {
		t.Error(err)
	}
}
