package socket

import (
	"bufio"
	"encoding/binary"
	"errors"
	"net"
)

// Limits on one incoming message.
const (
	maxMessage = 256 << 20
	maxFrames  = 1 << 12
)

// The layout of ZMTP 3: https://rfc.zeromq.org/spec/23/.
const (
	greetingSize = 64
	flagMore     = 1
	flagLong     = 2
	flagCommand  = 4
)

var errTooLarge = errors.New("socket: message is too large")

// A wire is a buffered connection that follows the frames passing through it.
// zmq4 allocates whatever length a frame declares, so without this check nine
// stray bytes could end the process.
type wire struct {
	net.Conn
	in       *bufio.Reader
	out      *bufio.Writer
	buffered bool // whether writes wait for out.Flush

	left          int // bytes before the next frame's header
	bytes, frames int // of the message so far
}

func newWire(conn net.Conn) *wire {
	return &wire{Conn: conn, in: bufio.NewReader(conn), out: bufio.NewWriterSize(conn, 16<<10), left: greetingSize}
}

func (w *wire) Write(p []byte) (int, error) {
	if w.buffered {
		return w.out.Write(p)
	}
	return w.Conn.Write(p)
}

func (w *wire) Read(p []byte) (int, error) {
	if w.left == 0 {
		if err := w.admitFrame(); err != nil {
			return 0, err
		}
	}
	n, err := w.in.Read(p[:min(len(p), w.left)])
	w.left -= n
	return n, err
}

// admitFrame checks the coming frame's header, and lets Read through to the frame's end.
func (w *wire) admitFrame() error {
	header, err := w.in.Peek(2)
	if err != nil {
		return err
	}
	flags, size := header[0], uint64(header[1])
	if flags&flagLong != 0 {
		if header, err = w.in.Peek(9); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	if size > uint64(maxMessage-w.bytes) || w.frames == maxFrames {
		return errTooLarge
	}
	w.left = len(header) + int(size)
	if flags&flagMore == 0 {
		w.bytes, w.frames = 0, 0
	} else {
		w.bytes, w.frames = w.bytes+int(size), w.frames+1
	}
	return nil
}

// atCommand waits for the next message, and reports whether it is a command.
func (w *wire) atCommand() (bool, error) {
	flags, err := w.in.Peek(1)
	return err == nil && flags[0]&flagCommand != 0, err
}
