package kernel

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"unicode/utf8"
)

const separator = "\x00" // between frames, in the fuzzers' inputs

func signed(c *codec, parts [][]byte) [][]byte {
	return slices.Concat([][]byte{delimiter, hex.AppendEncode(nil, c.sign(parts[:min(4, len(parts))]))}, parts)
}

func addRequests(f *testing.F) {
	for kind, content := range map[string]string{
		"execute_request":     `{"code":"1","silent":false,"user_expressions":{"a":"b"},"stop_on_error":false}`,
		"complete_request":    `{"code":"γ𝐖","cursor_pos":1}`,
		"inspect_request":     `{"code":"\ud835","cursor_pos":-9223372036854775808}`,
		"is_complete_request": `null`,
		"history_request":     `{"hist_access_type":"search","pattern":"\\*[","n":-1,"output":true}`,
		"comm_open":           `{"comm_id":7}`,
	} {
		f.Add([]byte(`{"msg_id":"1","msg_type":"` + kind + `"}` + "\x00{}\x00{}\x00" + content))
	}
	f.Add([]byte("{\"msg_type\":\"a\xff\"}\x00{}\x00{}\x00{}"))
	f.Add([]byte("null\x00null\x00null\x00null\x00buffer"))
}

func FuzzDecode(f *testing.F) {
	addRequests(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		c := newCodec("key", sha256.New)
		parts := bytes.Split(data, []byte(separator))
		for _, frames := range [][][]byte{parts, signed(newCodec("other", sha256.New), parts)} {
			if _, err := c.decode(frames); err == nil {
				t.Fatal("accepted a message without the key")
			}
		}
		m, err := c.decode(signed(c, parts))
		if err != nil {
			return
		}
		if _, err := c.decode(signed(c, parts)); !errors.Is(err, errReplayed) {
			t.Fatalf("the second time: %v", err)
		}
		reply, _, err := c.encode(nil, m, "reply", object{})
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range reply[2:] {
			if !json.Valid(part) || !utf8.Valid(part) {
				t.Fatalf("a client could not read %q", part)
			}
		}
	})
}

// FuzzRequest checks that no signed content makes a handler panic or answer with what is not JSON.
func FuzzRequest(f *testing.F) {
	addRequests(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		c := newCodec("", sha256.New)
		m, err := c.decode(signed(c, bytes.Split(data, []byte(separator))))
		if err != nil || shellHandlers[m.kind] == nil {
			return
		}
		k := &Kernel{interpreter: parrot{}, codec: c, stop: func() {}, history: history{{1, "a*b", ""}, {2, "γ", "1"}}}
		k.iopub.codec = c
		reply, _ := shellHandlers[m.kind](k, &request{message: m, ctx: t.Context()})
		if _, err := json.Marshal(reply); err != nil {
			t.Fatal(err)
		}
	})
}
