package notebooks

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestEditsAreKeptAndTheRestIsUpdated(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	release := func(version string, names ...string) {
		files := fstest.MapFS{}
		for _, name := range names {
			files[name+".ipynb"] = &fstest.MapFile{Data: []byte(version)}
		}
		must(write(dir, files))
	}
	release("1", "edited", "untouched", "deleted")
	must(os.WriteFile(filepath.Join(dir, "edited.ipynb"), []byte("mine"), 0o600))
	must(os.WriteFile(filepath.Join(dir, "clashing.ipynb"), []byte("mine"), 0o600))
	must(os.Remove(filepath.Join(dir, "deleted.ipynb")))
	release("2", "edited", "untouched", "deleted", "clashing")
	release("3", "edited", "untouched", "deleted", "clashing")

	for name, want := range map[string]string{"edited": "mine", "clashing": "mine", "untouched": "3", "deleted": "3"} {
		if got, err := os.ReadFile(filepath.Join(dir, name+".ipynb")); string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}
