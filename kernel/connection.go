package kernel

import (
	"cmp"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"net"
	"os"
	"strconv"
)

// A Connection is the content of a connection file: where to listen, and how to sign.
type Connection struct {
	Transport     string `json:"transport"` // "tcp", the default, or "ipc"
	IP            string `json:"ip"`        // for ipc, the start of the sockets' paths
	ShellPort     int    `json:"shell_port"`
	ControlPort   int    `json:"control_port"`
	StdinPort     int    `json:"stdin_port"`
	IOPubPort     int    `json:"iopub_port"`
	HeartbeatPort int    `json:"hb_port"`
	Key           string `json:"key"`              // empty for no signatures
	Scheme        string `json:"signature_scheme"` // "hmac-sha256" by default
}

// ReadConnection reads a connection file.
func ReadConnection(path string) (Connection, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Connection{}, fmt.Errorf("kernel: %w", err)
	}
	var file struct {
		Connection
		Key      *string `json:"key"`
		CurveKey string  `json:"curve_secretkey"`
	}
	switch err = json.Unmarshal(text, &file); {
	case err != nil:
	case file.Key == nil:
		err = errors.New(`it has no "key"; only an empty one turns signatures off`)
	case file.CurveKey != "":
		err = errors.New("it asks for Curve encryption, which this kernel does not have")
	default:
		file.Connection.Key = *file.Key
		return file.Connection, nil
	}
	return Connection{}, fmt.Errorf("kernel: connection file %s: %w", path, err)
}

func (c Connection) hash() (func() hash.Hash, error) {
	switch c.Scheme {
	case "", "hmac-sha256":
		return sha256.New, nil
	case "hmac-sha384":
		return sha512.New384, nil
	case "hmac-sha512":
		return sha512.New, nil
	}
	return nil, fmt.Errorf("kernel: signature scheme %q is not hmac-sha256, hmac-sha384 or hmac-sha512", c.Scheme)
}

// listen binds one port. It refuses what Go would take to mean any address or any port.
func (c Connection) listen(port int) (net.Listener, error) {
	if c.IP == "" || port <= 0 {
		return nil, errors.New("the connection file lacks its ip or this port")
	}
	switch cmp.Or(c.Transport, "tcp") {
	case "ipc":
		return net.Listen("unix", c.IP+"-"+strconv.Itoa(port))
	case "tcp":
		host, network := c.IP, "tcp4" // as ZeroMQ has it: "tcp" would widen 0.0.0.0 to IPv6
		if host == "*" {
			host = "0.0.0.0"
		} else if ip := net.ParseIP(host); ip != nil && ip.To4() == nil {
			network = "tcp6"
		}
		return net.Listen(network, net.JoinHostPort(host, strconv.Itoa(port)))
	}
	return nil, fmt.Errorf("transport %q is neither tcp nor ipc", c.Transport)
}
