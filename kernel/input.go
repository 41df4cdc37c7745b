package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"rulelab/kernel/internal/output"
	"rulelab/kernel/internal/socket"
)

// stdinTime is how long a client has to connect its stdin socket once a cell asks for input.
const stdinTime = 5 * time.Second

var (
	errNoStdin   = errors.New("this front end does not take input")
	errCellEnded = errors.New("input is not available once its cell has ended")
)

// A question is an input request that awaits its answer.
type question struct {
	id, identity string
	answer       chan string
}

// inputFor returns the way for the cell of r to ask for input, until ended is called.
func (k *Kernel) inputFor(r *request, allowed bool) (input output.InputFunc, ended func()) {
	running, end := context.WithCancel(context.Background())
	return func(ctx context.Context, prompt string, password bool) (string, error) {
		if !allowed {
			return "", errNoStdin
		}
		if running.Err() != nil {
			return "", errCellEnded
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(running, func() { cancel(errCellEnded) })()
		return k.ask(ctx, r, object{"prompt": prompt, "password": password})
	}, end
}

// ask puts a question to the client that sent r, on its stdin socket. Goroutines take turns.
func (k *Kernel) ask(ctx context.Context, r *request, content object) (string, error) {
	select {
	case k.asking <- struct{}{}:
		defer func() { <-k.asking }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	frames, id, err := k.codec.encode(r.route, r.message, "input_request", content)
	if err != nil {
		return "", err
	}
	q := &question{id, r.from.Identity(), make(chan string, 1)}
	k.question.Store(q)
	defer k.question.Store(nil)

	for deadline := time.Now().Add(stdinTime); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if peer := k.stdin.Find(q.identity); peer != nil && peer.Send(frames) {
			break
		}
		if time.Now().After(deadline) {
			return "", errNoStdin
		}
	}
	select {
	case line := <-q.answer:
		if line == "\x04" { // how consoles pass on Ctrl-D
			return "", io.EOF
		}
		return line, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// onStdin takes the answer to the open question. Not all clients name the question that they answer.
func (k *Kernel) onStdin(from *socket.Peer, m *message) {
	q := k.question.Load()
	if q == nil || m.kind != "input_reply" || from.Identity() != q.identity || m.parentID != "" && m.parentID != q.id {
		return
	}
	var reply struct{ Value string }
	if json.Unmarshal(m.content, &reply) == nil && k.question.CompareAndSwap(q, nil) {
		q.answer <- reply.Value
	}
}
