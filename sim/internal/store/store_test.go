package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir, Key{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func record(i int) (Key, []byte) {
	value := bytes.Repeat([]byte{'\n', byte(i)}, i)
	return Hash(value), value
}

// kept counts the first n records that s has, and fails on a wrong one.
func kept(t *testing.T, s *Store, n int) (count int) {
	t.Helper()
	for i := range n {
		key, want := record(i)
		if got, ok := s.Get(key); ok {
			count++
			if !bytes.Equal(got, want) {
				t.Fatalf("record %d is %v", i, got)
			}
		}
	}
	return count
}

func TestDamageCostsOnlyItsRecord(t *testing.T) {
	const n = 5
	dir := t.TempDir()
	s := open(t, dir)
	for i := range n {
		if err := s.Put(record(i)); err != nil {
			t.Fatal(err)
		}
	}
	path := s.file.Name()
	s.Close()
	whole, _ := os.ReadFile(path)
	reopen := func(data []byte) *Store {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return open(t, dir)
	}
	for at := range whole {
		torn := reopen(whole[:at])
		clean := at == 0 || whole[at-1] == '\n'
		if want := bytes.Count(whole[:at], []byte("\n")); kept(t, torn, n) != want || clean == strings.Contains(torn.Damage(), filepath.Base(path)) {
			t.Fatalf("cut at %d: kept %d, want %d; damage is %q", at, kept(t, torn, n), want, torn.Damage())
		}
		changed := slices.Clone(whole)
		changed[at] ^= 2
		if got := kept(t, reopen(changed), n); got < n-2 || got < n-1 && whole[at] != '\n' {
			t.Fatalf("byte %d changed: kept %d", at, got)
		}
	}
}

func TestRefreshWaitsForAWholeLine(t *testing.T) {
	reader := open(t, t.TempDir())
	line := encode(record(3))
	for want, data := range [][]byte{line[:9], line} {
		if err := os.WriteFile(filepath.Join(reader.dir, "other"+suffix), data, 0o600); err != nil {
			t.Fatal(err)
		}
		if news, err := reader.Refresh(); err != nil || news != (want == 1) || kept(t, reader, 4) != want {
			t.Errorf("after %d bytes: news %v, error %v", len(data), news, err)
		}
	}
}

func TestTildeIsHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	if got := filepath.Dir(open(t, "~/runs").dir); got != filepath.Join(home, "runs") {
		t.Errorf("the store is in %s", got)
	}
}

func TestHashKeepsPartsApart(t *testing.T) {
	if Hash([]byte("ab"), []byte("c")) == Hash([]byte("a"), []byte("bc")) {
		t.Error("two lists of parts share a key")
	}
}
