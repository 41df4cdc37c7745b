package weights

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const contents = "the weights"

// hub returns the file as a local hub with the given handler has it.
func hub(t *testing.T, handler http.HandlerFunc) Remote {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for _, name := range []string{"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_IMPLICIT_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	t.Setenv("HF_TOKEN", "made-up")
	return published()
}

func published() Remote {
	return Hub("maker/net", "model.safetensors", fmt.Sprintf("%x", sha256.Sum256([]byte(contents))), int64(len(contents)))
}

func TestFetchCachesAndRepairs(t *testing.T) {
	var requests atomic.Int32
	r := hub(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path == "/maker/net/resolve/main/model.safetensors" && r.Header.Get("Authorization") == "Bearer made-up" {
			fmt.Fprint(w, contents)
		}
	})
	fetched := func(r Remote, want int32) {
		t.Helper()
		err := r.Fetch(context.Background(), "")
		got, _ := os.ReadFile(filepath.Join(os.Getenv("HF_HOME"), "hub", "models--maker--net", "blobs", r.SHA256))
		if err != nil || string(got) != contents || requests.Load() != want {
			t.Fatalf("error %v and contents %q after %d requests; want %d", err, got, requests.Load(), want)
		}
	}
	fetched(r, 1)
	fetched(r, 1)
	if err := os.WriteFile(r.Path, []byte("the weigh"), 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	offline := published()
	if err := offline.Fetch(context.Background(), ""); err == nil || !strings.Contains(err.Error(), "HF_HUB_OFFLINE is set") {
		t.Errorf("offline, a damaged cache gives the error %v", err)
	}
	fetched(r, 2)
	fetched(offline, 2)
}

func TestFailedFetchLeavesNothing(t *testing.T) {
	start := func(w http.ResponseWriter) {
		w.Header().Set("Content-Length", fmt.Sprint(len(contents)))
		fmt.Fprint(w, contents[:4])
		w.(http.Flusher).Flush()
	}
	for says, handler := range map[string]http.HandlerFunc{
		"403 Forbidden":     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"not the pinned":    func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "other weights") },
		"after 4 of 11":     func(w http.ResponseWriter, _ *http.Request) { start(w) },
		"sent nothing for ": func(w http.ResponseWriter, r *http.Request) { start(w); <-r.Context().Done() },
	} {
		r := hub(t, handler)
		if strings.HasPrefix(says, "sent nothing") {
			r.Patience = 50 * time.Millisecond
		}
		err := r.Fetch(context.Background(), "")
		if err == nil || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), r.Path) {
			t.Errorf("the error is %v; want %q and the path", err, says)
		}
		if left, _ := os.ReadDir(filepath.Dir(r.Path)); len(left) > 0 {
			t.Errorf("%s: the cache holds %v", says, left)
		}
	}
}

func TestFetchStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	r := hub(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	if err := r.Fetch(ctx, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
