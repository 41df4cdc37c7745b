package socket

import (
	"bytes"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// A dealer's greeting and READY command.
var (
	greeting = "\xff" + strings.Repeat("\x00", 8) + "\x7f\x03\x00NULL" + strings.Repeat("\x00", 48)
	ready    = "\x04\x1c\x05READY\x0bSocket-Type\x00\x00\x00\x06DEALER"
)

func serve(t *testing.T, handle func(*Peer, [][]byte)) *Socket {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := Serve(l, zmq4.Router, handle)
	t.Cleanup(s.Close)
	return s
}

func dial(t *testing.T, s *Socket) net.Conn {
	conn, err := net.Dial("tcp", s.listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
	return conn
}

// greet connects a dealer, and sends one message.
func greet(t *testing.T, s *Socket, identity string) *zmq4.Conn {
	c, err := zmq4.Open(dial(t, s), null.Security(), zmq4.Dealer, zmq4.SocketIdentity(identity), false, nil)
	if err == nil {
		err = c.SendMsg(zmq4.NewMsgString("hello"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expect(t *testing.T, c *zmq4.Conn, want string) {
	t.Helper()
	if m, err := c.RecvMsg(); err != nil || string(m.Bytes()) != want {
		t.Fatalf("got %.20q, %v; want %.20q", m.Bytes(), err, want)
	}
}

func TestBadAndSilentPeersAffectNobodyElse(t *testing.T) {
	s := serve(t, func(p *Peer, frames [][]byte) { p.Send(frames) })
	dial(t, s)
	for name, sent := range map[string]string{
		"not ZeroMQ":        strings.Repeat("GET / HTTP/1.1\r\n", 4),
		"short metadata":    greeting + "\x04\x08\x05READY\x01a",
		"a terabyte, early": greeting + "\x06\x00\x00\x01\x00\x00\x00\x00\x00",
		"a terabyte":        greeting + ready + "\x02\x00\x00\x01\x00\x00\x00\x00\x00",
		"endless frames":    greeting + ready + strings.Repeat("\x01\x00", maxFrames+1),
	} {
		conn := dial(t, s)
		if _, err := io.WriteString(conn, sent); err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("%s: the connection was not closed: %v", name, err)
		}
		expect(t, greet(t, s, ""), "hello")
	}
}

func TestCloseDeliversWhatIsQueued(t *testing.T) {
	peers := make(chan *Peer, 1)
	s := serve(t, func(p *Peer, _ [][]byte) { peers <- p })
	c, p := greet(t, s, ""), <-peers
	text := strings.Repeat("x", 1<<16)
	for range 100 {
		p.Send([][]byte{[]byte(text)})
	}
	go s.Close()
	for range 100 {
		expect(t, c, text)
	}
}

func TestAPeerThatFallsFarBehindIsDropped(t *testing.T) {
	peers := make(chan *Peer, 1)
	s := serve(t, func(p *Peer, _ [][]byte) { peers <- p })
	greet(t, s, "")
	p, megabyte := <-peers, [][]byte{make([]byte, 1<<20)}
	for sent := 0; p.Send(megabyte); sent++ {
		if sent > 3*maxQueue>>20 {
			t.Fatal("the queue grows without bound")
		}
	}
}

func TestAReplyFollowsAPeerThatReconnects(t *testing.T) {
	peers := make(chan *Peer, 1)
	s := serve(t, func(p *Peer, _ [][]byte) { peers <- p })
	greet(t, s, "lab").Close()
	asker := <-peers
	<-asker.drained
	again := greet(t, s, "lab")
	<-peers
	s.Reply(asker, [][]byte{[]byte("answer")})
	expect(t, again, "answer")
}

// A recording is a connection that reads from memory and writes to nowhere.
type recording struct {
	net.Conn
	r io.Reader
}

func (c recording) Read(p []byte) (int, error) { return c.r.Read(p) }
func (recording) Write(p []byte) (int, error)  { return len(p), nil }
func (recording) SetDeadline(time.Time) error  { return nil }

func FuzzPeer(f *testing.F) {
	f.Add([]byte(ready + "\x01\x01a\x02\x00\x00\x00\x00\x00\x00\x00\x01b\x04\x07\x04PING\x00\x00\x00\x01c"))
	f.Add([]byte("\x04\x08\x05READY\x01a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := open(recording{r: bytes.NewReader(slices.Concat([]byte(greeting), data))}, zmq4.Router)
		for err == nil {
			var frames [][]byte
			frames, err = p.receive()
			for _, frame := range frames {
				if !bytes.Contains(data, frame) {
					t.Fatalf("received %q, which was not sent", frame)
				}
			}
		}
	})
}
