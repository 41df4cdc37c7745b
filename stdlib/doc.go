package stdlib

import (
	"compress/gzip"
	"encoding/json"
	"strings"
	"sync"
)

// docs holds the doc comments of each package that has been asked about.
var docs sync.Map

// Doc returns the doc comment of "Name" or "Type.Member" in a package, or with
// an empty name that of the package. It returns "" if there is none.
func Doc(path, name string) string {
	if text, ok := docs.Load(path); ok {
		return text.(map[string]string)[name]
	}
	file, err := typeData.Open("typedata/" + strings.ReplaceAll(path, "/", "-") + ".doc.bin")
	if err != nil {
		return ""
	}
	defer file.Close()
	var text map[string]string
	if r, err := gzip.NewReader(file); err != nil || json.NewDecoder(r).Decode(&text) != nil {
		return ""
	}
	docs.Store(path, text)
	return text[name]
}
