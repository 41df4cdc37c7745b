package notebook

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"rulelab/kernel/internal/output"
)

// liveEvery is how often a change to an output, such as a progress bar, is printed while its cell runs.
const liveEvery = 5 * time.Second

// An echo prints a run's output as plain text, fit for a terminal or a job's log.
// Errors in printing are ignored, since the notebook still gets the output.
type echo struct {
	stdout, stderr io.Writer
	// live holds the outputs that change in place. Their last state is printed when the cell ends.
	live     []output.Event
	lastLive time.Time
}

func newEcho(stdout, stderr io.Writer) *echo {
	return &echo{stdout: cmp.Or(stdout, io.Discard), stderr: cmp.Or(stderr, io.Discard), lastLive: time.Now()}
}

func (p *echo) show(e output.Event) {
	switch {
	case e.Name == "stdout":
		fmt.Fprintf(p.stdout, "%s", e.Text)
	case e.Name == "stderr":
		fmt.Fprintf(p.stderr, "%s", e.Text)
	case e.ID == "":
		printPlain(p.stdout, e)
	default:
		p.live = append(slices.DeleteFunc(p.live, func(old output.Event) bool { return old.ID == e.ID }), e)
		if time.Since(p.lastLive) > liveEvery {
			p.lastLive = time.Now()
			printPlain(p.stderr, e)
		}
	}
}

func (p *echo) endCell() {
	for _, e := range p.live {
		printPlain(p.stdout, e)
	}
	p.live, p.lastLive = nil, time.Now()
}

func printPlain(w io.Writer, e output.Event) {
	if text := strings.TrimRight(e.Bundle.String(), "\n"); text != "" {
		fmt.Fprintln(w, text)
	}
}
