package kernel

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// session numbers the one session that history covers: the life of this process.
const session = 1

// An entry is one stored execution.
type entry struct {
	line          int
	input, output string
}

type history []entry

type historyRequest struct {
	Access      string `json:"hist_access_type"`
	Output      bool
	Session     int // 0 is the current one
	Start, Stop int // Stop is excluded, and 0 means the end
	N           *int
	Pattern     string
	Unique      bool
}

func (k *Kernel) recall(_ *request, c historyRequest) object {
	rows := [][3]any{}
	for _, e := range k.history.find(c) {
		row := [3]any{session, e.line, e.input}
		if c.Output && e.output == "" {
			row[2] = [2]any{e.input, nil}
		} else if c.Output {
			row[2] = [2]string{e.input, e.output}
		}
		rows = append(rows, row)
	}
	return object{"history": rows}
}

func (h history) find(c historyRequest) history {
	switch c.Access {
	case "range":
		return slices.DeleteFunc(slices.Clone(h), func(e entry) bool {
			return c.Session != 0 && c.Session != session || e.line < c.Start || c.Stop > 0 && e.line >= c.Stop
		})
	case "search":
		h = h.search(cmp.Or(c.Pattern, "*"), c.Unique)
	}
	if c.N != nil && *c.N >= 0 && *c.N < len(h) {
		return h[len(h)-*c.N:]
	}
	return h
}

// search returns the entries whose input matches a glob. With unique it keeps the last of equal inputs.
func (h history) search(glob string, unique bool) history {
	pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob))
	matcher, err := regexp.Compile("(?s)^" + pattern + "$")
	if err != nil {
		return nil
	}
	var found history
	seen := map[string]bool{}
	for _, e := range slices.Backward(h) {
		if matcher.MatchString(e.input) && !seen[e.input] {
			found = append(found, e)
			seen[e.input] = unique
		}
	}
	slices.Reverse(found)
	return found
}
