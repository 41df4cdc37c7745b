// Package socket serves ZeroMQ peers on a listener.
//
// zmq4 does the handshake and the framing. Its own sockets are not used, since
// in them one silent or stalled peer holds up all others, subscriptions are
// never delivered, and closing drops what is queued. Here each peer has its
// own goroutines and its own queue.
package socket

import (
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// drainTime is how long Close waits for peers to take what is queued for them.
const drainTime = time.Second

// A Socket is a bound ZeroMQ socket. Its methods are safe across goroutines.
type Socket struct {
	listener net.Listener
	kind     zmq4.SocketType
	handle   func(*Peer, [][]byte)

	mu     sync.Mutex
	peers  []*Peer // past their handshake, oldest first
	closed bool
}

// Serve accepts peers on l until Close. It calls handle with each message, on
// a goroutine that belongs to the sender.
func Serve(l net.Listener, kind zmq4.SocketType, handle func(from *Peer, frames [][]byte)) *Socket {
	s := &Socket{listener: l, kind: kind, handle: handle}
	go s.accept()
	return s
}

func (s *Socket) accept() {
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, most likely, which passes
			time.Sleep(50 * time.Millisecond)
		default:
			go s.serve(conn)
		}
	}
}

func (s *Socket) serve(conn net.Conn) {
	defer conn.Close()
	p, err := open(conn, s.kind)
	if err != nil || !s.add(p) {
		return
	}
	defer s.remove(p)
	go p.write()
	for {
		frames, err := p.receive()
		if err != nil {
			return
		}
		s.handle(p, frames)
	}
}

func (s *Socket) add(p *Peer) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.peers = append(s.peers, p)
	}
	return !s.closed
}

func (s *Socket) remove(p *Peer) {
	p.finish()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers = slices.DeleteFunc(s.peers, func(q *Peer) bool { return q == p })
}

// Find returns the newest peer with the given routing identity, or nil.
func (s *Socket) Find(identity string) *Peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range slices.Backward(s.peers) {
		if identity != "" && p.identity == identity {
			return p
		}
	}
	return nil
}

// Reply sends frames to p or, if p has gone, to the peer that has taken its identity.
func (s *Socket) Reply(p *Peer, frames [][]byte) {
	if !p.Send(frames) {
		if heir := s.Find(p.identity); heir != nil {
			heir.Send(frames)
		}
	}
}

// Close stops listening, lets the queues drain for up to a second, and drops the peers.
func (s *Socket) Close() {
	s.listener.Close()
	s.mu.Lock()
	s.closed = true
	peers := slices.Clone(s.peers)
	s.mu.Unlock()
	deadline := time.Now().Add(drainTime)
	for _, p := range peers {
		_ = p.wire.SetWriteDeadline(deadline) // fails only if the peer has gone
		p.finish()
	}
	for _, p := range peers {
		<-p.drained
	}
}
