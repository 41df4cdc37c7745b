package cell

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"os"
	"sync"
	"sync/atomic"

	"rulelab/stdlib/display"
)

// streams are the standard input and outputs of a session's cells.
type streams struct {
	target         atomic.Pointer[target]
	stdout, stderr output
	stdin          input
}

// A target is the front end of the latest cell, which also gets the output of earlier cells' goroutines.
type target struct {
	display.Frontend
	ctx context.Context
}

func newStreams() *streams {
	s := new(streams)
	s.stdout.destination = func() io.Writer { return s.writer(display.Frontend.Stdout, os.Stdout) }
	s.stderr.destination = func() io.Writer { return s.writer(display.Frontend.Stderr, os.Stderr) }
	s.stdout.streams, s.stderr.streams, s.stdin.streams = s, s, s
	s.stdin.own, s.stdin.variable = os.Stdin, os.Stdin
	return s
}

// writer returns one of the front end's streams, or the process's own if there is none.
func (s *streams) writer(stream func(display.Frontend) io.Writer, own io.Writer) io.Writer {
	if t := s.target.Load(); t != nil && t.Frontend != nil {
		return stream(t.Frontend)
	}
	return own
}

func (s *streams) attach(ctx context.Context, f display.Frontend) { s.target.Store(&target{f, ctx}) }

// frontend returns the front end, once it has all that was written before.
func (s *streams) frontend() display.Frontend {
	s.flush()
	return s.target.Load().Frontend
}

func (s *streams) flush() {
	s.stdout.flush()
	s.stderr.flush()
}

// direct returns the output behind w if that is one of the pipes, between which order would be lost, and otherwise w.
func (s *streams) direct(w io.Writer) io.Writer {
	switch f, _ := w.(*os.File); {
	case s.stdout.owns(f):
		return &s.stdout
	case s.stderr.owns(f):
		return &s.stderr
	}
	return w
}

func (s *streams) takeLogger() {
	log.SetOutput(&s.stderr)
	log.SetFlags(log.LstdFlags)
	log.SetPrefix("")
}

func (s *streams) close() error {
	if log.Writer() == &s.stderr {
		log.SetOutput(os.Stderr)
	}
	return errors.Join(s.stdout.close(), s.stderr.close())
}

// ordered returns a front end that shows nothing before the text that was written ahead of it.
func (s *streams) ordered(f display.Frontend) display.Frontend { return orderedFrontend{f, s} }

type orderedFrontend struct {
	display.Frontend
	streams *streams
}

func (f orderedFrontend) Display(b display.Bundle, id string) {
	f.streams.flush()
	f.Frontend.Display(b, id)
}

func (f orderedFrontend) Clear(wait bool) {
	f.streams.flush()
	f.Frontend.Clear(wait)
}

// An output is what a cell knows as os.Stdout or os.Stderr. Package fmt writes straight to the
// front end. Only when a cell names the file itself is a pipe opened, to stand behind it.
type output struct {
	streams     *streams
	destination func() io.Writer
	variable    *os.File // which a cell may set to another file
	pipe        atomic.Pointer[os.File]

	flushing sync.Mutex
	reached  chan struct{}
}

// fence is written to a pipe to learn when all before it has been read. It is not valid text.
var fence = []byte("\xff\x00\xferulelab fence\xfe\x00")

// file returns the address of the variable.
func (o *output) file() **os.File {
	if o.pipe.Load() == nil {
		r, w, err := os.Pipe()
		if err != nil {
			panic(err)
		}
		o.variable, o.reached = w, make(chan struct{})
		o.pipe.Store(w)
		go o.drain(r)
	}
	return &o.variable
}

func (o *output) drain(r *os.File) {
	defer r.Close()
	defer close(o.reached)
	pieces := bufio.NewScanner(r)
	pieces.Split(splitAtFence)
	for pieces.Scan() {
		if bytes.Equal(pieces.Bytes(), fence) {
			o.reached <- struct{}{}
		} else {
			_, _ = o.destination().Write(pieces.Bytes()) // there is nobody to tell of a failure
		}
	}
}

// splitAtFence yields a fence, or as much as is known not to be the start of one.
func splitAtFence(data []byte, atEOF bool) (int, []byte, error) {
	if bytes.HasPrefix(data, fence) {
		return len(fence), fence, nil
	}
	if bytes.HasPrefix(fence, data) && (!atEOF || len(data) == 0) {
		return 0, nil, nil
	}
	end := len(data)
	if next := bytes.IndexByte(data[1:], fence[0]); next >= 0 {
		end = 1 + next
	}
	return end, data[:end], nil
}

func (o *output) flush() {
	if pipe := o.pipe.Load(); pipe != nil {
		o.flushing.Lock()
		defer o.flushing.Unlock()
		if _, err := pipe.Write(fence); err == nil {
			<-o.reached
		}
	}
}

func (o *output) Write(p []byte) (int, error) {
	o.streams.flush()
	return o.destination().Write(p)
}

// owns reports whether f is the pipe.
func (o *output) owns(f *os.File) bool { return f != nil && f == o.pipe.Load() }

// current returns where package fmt has to write.
func (o *output) current() io.Writer {
	if pipe := o.pipe.Load(); pipe != nil && o.variable != pipe {
		return o.streams.direct(o.variable)
	}
	return o
}

func (o *output) close() error {
	if pipe := o.pipe.Load(); pipe != nil {
		return pipe.Close()
	}
	return nil
}

// An input is what a cell knows as os.Stdin. It asks the user for each line as it is read.
type input struct {
	streams  *streams
	variable *os.File // which a cell may set to another file
	own      *os.File // stands for the input, and is never read

	mu   sync.Mutex
	line bytes.Buffer
}

func (in *input) file() **os.File { return &in.variable }

// reader returns what reading f means.
func (in *input) reader(f *os.File) io.Reader {
	if f == in.own {
		return in
	}
	return f
}

func (in *input) Read(p []byte) (int, error) {
	if in.streams.frontend() == nil {
		return in.own.Read(p)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.line.Len() == 0 {
		line, err := in.streams.frontend().Input(in.streams.target.Load().ctx, "", false)
		if err != nil {
			return 0, io.EOF // nobody can answer
		}
		in.line.WriteString(line + "\n")
	}
	return in.line.Read(p)
}
