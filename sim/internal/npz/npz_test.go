package npz_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/npz"
)

func TestReadChecksVersionsAndShapes(t *testing.T) {
	var archive bytes.Buffer
	view := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6}).Slice(0, 2, 1, 3).(*mat.Dense)
	if err := npz.Write(&archive, npz.Format{Kind: "thing", Version: 2}, func(w *npz.Writer) { w.Matrix("m", view) }); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		version, rows int
		want          string
	}{{2, 2, "[2 3 5 6] <nil>"}, {3, -1, "[2 3 5 6] <nil>"}, {1, 2, "update rulelab"}, {2, 4, "m.npy: its shape is [2 2]"}} {
		var values []float64
		err := npz.Read(bytes.NewReader(archive.Bytes()), int64(archive.Len()), npz.Format{Kind: "thing", Version: c.version}, func(r *npz.Reader) error {
			values = r.Floats("m", c.rows, 2)
			return nil
		})
		if got := fmt.Sprint(values, err); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
