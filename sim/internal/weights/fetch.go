package weights

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rulelab/sim/safefile"
	"rulelab/sim/work"
)

// A Remote is a published file, and the place where it is cached.
type Remote struct {
	URL, SHA256 string
	Size        int64
	Path        string
	// Token is sent as a bearer token, if there is one.
	Token string
	// Offline names the environment variable that forbids downloading, if one does.
	Offline string
	// Patience is how long the server may send nothing.
	Patience time.Duration
}

func cacheHome() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
}

// Torch describes one of torchvision's files. It shares PyTorch's cache.
func Torch(file, sha string, size int64) Remote {
	home := cmp.Or(os.Getenv("TORCH_HOME"), filepath.Join(cacheHome(), "torch"))
	return Remote{URL: "https://download.pytorch.org/models/" + file, SHA256: sha, Size: size,
		Path: filepath.Join(home, "hub", "checkpoints", file), Patience: time.Minute}
}

// Hub describes a file on the Hugging Face Hub. It shares the cache and the environment variables of the Hub's own client.
func Hub(repo, file, sha string, size int64) Remote {
	on := func(name string) bool {
		return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(name)))
	}
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cacheHome(), "huggingface"))
	cache := cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE"), filepath.Join(home, "hub"))
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	r := Remote{URL: endpoint + "/" + repo + "/resolve/main/" + file, SHA256: sha, Size: size, Patience: time.Minute,
		Path: filepath.Join(cache, "models--"+strings.ReplaceAll(repo, "/", "--"), "blobs", sha)}
	if !on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		r.Token = strings.TrimSpace(os.Getenv("HF_TOKEN"))
	}
	if on("HF_HUB_OFFLINE") {
		r.Offline = "HF_HUB_OFFLINE"
	}
	if seconds, err := strconv.Atoi(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT")); err == nil && seconds > 0 {
		r.Patience = time.Duration(seconds) * time.Second
	}
	return r
}

// Fetch makes sure that r.Path holds the file with the pinned checksum. It downloads as a task with the given label.
func (r Remote) Fetch(ctx context.Context, label string) error {
	if f, err := os.Open(r.Path); err == nil {
		err = r.copyChecked(io.Discard, f)
		f.Close()
		if err == nil {
			return nil
		}
	}
	task := work.Start(ctx, label, r.Size)
	defer task.End()
	err := r.download(task)
	if err == nil || task.Err() != nil {
		return cmp.Or(task.Err(), err)
	}
	return fmt.Errorf("%s is not cached, and downloading it failed: %w.\nTry again, or fetch it on another machine and either save it as %s or pass its path", r.URL, err, r.Path)
}

func (r Remote) download(task *work.Task) error {
	if r.Offline != "" {
		return errors.New(r.Offline + " is set")
	}
	ctx, cancel := context.WithCancelCause(task.Context())
	defer cancel(nil)
	stalled := time.AfterFunc(r.Patience, func() { cancel(fmt.Errorf("the server sent nothing for %v", r.Patience)) })
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL, nil)
	if err != nil {
		return err
	}
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New("the server answered " + response.Status)
	}
	if err := os.MkdirAll(filepath.Dir(r.Path), 0o777); err != nil {
		return err
	}
	return safefile.Write(r.Path, func(w io.Writer) error {
		return r.copyChecked(io.MultiWriter(w, progress(func(n int) {
			stalled.Reset(r.Patience)
			task.Add(int64(n))
		})), response.Body)
	})
}

type progress func(bytes int)

func (p progress) Write(b []byte) (int, error) {
	p(len(b))
	return len(b), nil
}

func (r Remote) copyChecked(dst io.Writer, src io.Reader) error {
	hash := sha256.New()
	n, err := io.Copy(io.MultiWriter(dst, hash), io.LimitReader(src, r.Size+1<<20))
	if err != nil {
		return fmt.Errorf("it broke off after %d of %d bytes: %w", n, r.Size, err)
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); sum != r.SHA256 {
		return fmt.Errorf("the %d bytes that came have the checksum %s, not the pinned %s", n, sum, r.SHA256)
	}
	return nil
}
