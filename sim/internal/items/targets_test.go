package items

import (
	"math"
	"testing"
)

func TestTheFirstLargestOutputWinsEvenAfterNaN(t *testing.T) {
	if got := firstLargest([]float64{0.1, math.NaN(), 0.9, 0.9}, 1, 4); got != 2 {
		t.Errorf("output %d was chosen, want 2", got)
	}
}
