package cell

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"rulelab/stdlib/display"
)

// shellGrace is how long output is still read after the shell has ended, from programs that it left running.
const shellGrace = 200 * time.Millisecond

// shell runs one line in the system's shell, with no input. An interrupt kills all that it started.
func shell(ctx context.Context, line string, f display.Frontend) error {
	cmd := shellCommand(ctx, line)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = f.Stdout(), f.Stderr(), shellGrace
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}
