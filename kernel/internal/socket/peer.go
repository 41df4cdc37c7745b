package socket

import (
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

const (
	handshakeTime = 30 * time.Second
	// maxQueue is how many bytes a peer may fall behind before it is dropped.
	// A ZeroMQ client then connects again by itself.
	maxQueue = 512 << 20
)

// A Peer is one connection to a socket.
type Peer struct {
	identity string
	wire     *wire
	conn     *zmq4.Conn
	writing  sync.Mutex    // held while conn writes to wire
	drained  chan struct{} // closed once nothing more will be written

	mu       sync.Mutex
	changed  sync.Cond
	queue    [][][]byte
	queued   int // bytes
	finished bool
}

// open shakes hands with the peer on conn.
func open(conn net.Conn, kind zmq4.SocketType) (p *Peer, err error) {
	defer func() {
		if v := recover(); v != nil { // zmq4 indexes past the end of short metadata
			p, err = nil, fmt.Errorf("socket: bad handshake: %v", v)
		}
	}()
	p = &Peer{wire: newWire(conn), drained: make(chan struct{})}
	p.changed.L = &p.mu
	if err := conn.SetDeadline(time.Now().Add(handshakeTime)); err != nil {
		return nil, err
	}
	if p.conn, err = zmq4.Open(p.wire, null.Security(), kind, nil, true, nil); err != nil {
		return nil, err
	}
	p.identity = p.conn.Peer.Meta["Identity"]
	p.wire.buffered = true
	return p, conn.SetDeadline(time.Time{})
}

// Identity returns the routing identity that the peer chose. It may be empty.
func (p *Peer) Identity() string { return p.identity }

// Send queues a message without blocking, and reports whether the peer is still there.
// The frames must not change afterwards.
func (p *Peer) Send(frames [][]byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queued > maxQueue {
		p.finished, p.queue = true, nil
		p.wire.Close()
	}
	if !p.finished {
		p.queue = append(p.queue, frames)
		p.queued += size(frames)
	}
	p.changed.Signal()
	return !p.finished
}

// size estimates the memory that a queued message holds.
func size(frames [][]byte) int {
	const overhead = 64
	n := 0
	for _, f := range frames {
		n += len(f) + overhead
	}
	return n
}

// finish refuses further messages. Those in the queue are still written.
func (p *Peer) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished = true
	p.changed.Signal()
}

// take waits for messages and empties the queue. It returns none once the peer is finished.
func (p *Peer) take() [][][]byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) == 0 && !p.finished {
		p.changed.Wait()
	}
	batch := p.queue
	p.queue, p.queued = nil, 0
	return batch
}

func (p *Peer) write() {
	defer close(p.drained)
	defer p.wire.Close()
	for {
		batch := p.take()
		if len(batch) == 0 || p.writeBatch(batch) != nil {
			return
		}
	}
}

func (p *Peer) writeBatch(batch [][][]byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	for _, frames := range batch {
		if err := p.conn.SendMsg(zmq4.NewMsgFrom(frames...)); err != nil {
			return err
		}
	}
	return p.wire.out.Flush()
}

// receive returns the next message, passing over ZMTP's own commands.
func (p *Peer) receive() ([][]byte, error) {
	for {
		command, err := p.wire.atCommand()
		if err != nil {
			return nil, err
		}
		if !command {
			msg, err := p.conn.RecvMsg()
			return msg.Frames, err
		}
		if err := p.obey(); err != nil {
			return nil, err
		}
	}
}

// obey reads a command. zmq4 answers a PING as it reads, so this counts as writing.
func (p *Peer) obey() error {
	p.writing.Lock()
	defer p.writing.Unlock()
	if _, err := p.conn.RecvMsg(); err != nil {
		return err
	}
	return p.wire.out.Flush()
}
