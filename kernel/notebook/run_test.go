package notebook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"rulelab/kernel"
	"rulelab/sim/work"
	"rulelab/stdlib/display"
)

// script is a language with one verb and its argument on each line.
type script struct{}

func (script) Execute(ctx context.Context, c kernel.Cell, out display.Frontend) error {
	for line := range strings.SplitSeq(c.Code, "\n") {
		switch verb, arg, _ := strings.Cut(line, " "); verb {
		case "print":
			fmt.Fprint(out.Stdout(), arg)
		case "warn":
			fmt.Fprint(out.Stderr(), arg)
		case "show":
			out.Display(display.Text(arg), "live")
		case "update":
			out.UpdateDisplay(display.Text(arg), "live")
		case "result":
			out.Result(display.Text(arg))
		case "work":
			detach := display.Attach(ctx, out)
			task := work.Start(ctx, arg, 1)
			time.Sleep(3 * time.Second)
			task.End()
			detach()
		case "clear":
			out.Clear(arg == "later")
		case "sleep":
			select {
			case <-time.After(15 * time.Second):
			case <-ctx.Done():
				return ctx.Err()
			}
		default:
			return errors.New(line)
		}
	}
	return nil
}

// cells makes code cells. "tag|source" gives one a tag.
func cells(sources ...string) *Notebook {
	nb := new(Notebook)
	for _, source := range sources {
		c := &Cell{Type: Code, Source: Text(source), Count: new(99), Outputs: []*Output{{Type: "stream", Text: "stale"}}}
		if tag, rest, ok := strings.Cut(source, "|"); ok {
			c.Source = Text(rest)
			c.Metadata.set("tags", []string{tag})
		}
		nb.Cells = append(nb.Cells, c)
	}
	return nb
}

// summary gives each cell as its count and its outputs.
func summary(nb *Notebook) (lines []string) {
	for _, c := range nb.Cells {
		line := "-"
		if c.Count != nil {
			line = fmt.Sprint(*c.Count)
		}
		for _, out := range c.Outputs {
			line += " " + string(out.Text) + field[string](out.Data, display.MIMEText) + out.Message
		}
		lines = append(lines, line)
	}
	return lines
}

func TestRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nb := cells(
			"print a\nsleep\nprint b\nwarn c\nshow d\nresult e",
			" ",
			"update f\nprint gone\nclear\nprint gone\nclear later\nprint g\nclear later",
			"skip-execution|print never",
			"raises-exception|allowed",
			"print h\nfatal",
			"print never",
		)
		var stdout, stderr strings.Builder
		err := nb.Run(t.Context(), script{}, RunOptions{Stdout: &stdout, Stderr: &stderr})
		if e, ok := errors.AsType[*CellError](err); !ok || e.Index != 5 || e.Count != 4 || e.Failure.Message != "fatal" {
			t.Errorf("got %v", err)
		}
		if want := []string{"1 ab c f e", "-", "2 g", "-", "3 allowed", "4 h fatal", "-"}; !slices.Equal(summary(nb), want) {
			t.Errorf("got %q, want %q", summary(nb), want)
		}
		if !strings.HasPrefix(stdout.String(), "abe\nd\n") || stderr.String() != "cd\n" {
			t.Errorf("printed %q and %q", stdout.String(), stderr.String())
		}
	})
}

func TestProgressIsPrintedButNotStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nb := cells("work Sweeping\nresult a")
		var stdout strings.Builder
		err := nb.Run(t.Context(), script{}, RunOptions{Stdout: &stdout})
		if err != nil || summary(nb)[0] != "1 a" || !strings.Contains(stdout.String(), "Sweeping") {
			t.Errorf("got %v, stored %q, printed %q", err, summary(nb), stdout.String())
		}
	})
}

func TestCheckpointsAndInterrupt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nb := cells("raises-exception|print a\nsleep\nprint b\nsleep\nsleep", "print never")
		ctx, cancel := context.WithTimeout(t.Context(), 35*time.Second)
		defer cancel()
		var saved []string
		err := nb.Run(ctx, script{}, RunOptions{Checkpoint: func() { saved = append(saved, summary(nb)[0]) }})
		if err == nil || !slices.Equal(saved, []string{"1 a", "1 ab"}) || summary(nb)[1] != "-" {
			t.Errorf("got %v, checkpoints %q, and %q", err, saved, summary(nb))
		}
	})
}
