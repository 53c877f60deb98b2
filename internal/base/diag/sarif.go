package diag

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

type object = map[string]any

var notInRuleID = lazy.MustCompile(`[^a-z0-9]+`)

// WriteSARIF writes messages as a log of SARIF 2.1.0, which tools for code review show beside the source.
func WriteSARIF(w io.Writer, warnings, errors []*Error) error {
	rules, results, ids := []object{}, []object{}, map[string]bool{}
	for i, e := range slices.Concat(warnings, errors) {
		rule := cmp.Or(e.Rule, e.Msg)
		id := strings.Trim(notInRuleID.ReplaceAllString(strings.ToLower(rule), "-"), "-")
		if !ids[id] {
			ids[id], rules = true, append(rules, object{"id": id, "shortDescription": sarifText(rule)})
		}
		result := object{"ruleId": id, "level": "error", "message": sarifText(strings.Join(append([]string{e.Msg}, e.Notes...), "\n"))}
		if i < len(warnings) {
			result["level"] = "warning"
		}
		if e.Pos.File != "" {
			result["locations"] = []object{{"physicalLocation": sarifPlace(e.Pos)}}
		}
		var related []object
		for n, r := range e.Related {
			related = append(related, object{"id": n, "physicalLocation": sarifPlace(r.Pos), "message": sarifText(r.Text)})
		}
		if len(related) > 0 {
			result["relatedLocations"] = related
		}
		results = append(results, result)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object{
		"version": "2.1.0",
		"runs":    []object{{"tool": object{"driver": object{"name": "pnacl", "rules": rules}}, "results": results}},
	})
}

// sarifText escapes the brackets, which would make a link.
func sarifText(text string) object {
	return object{"text": strings.NewReplacer("[", `\[`, "]", `\]`).Replace(text)}
}

func sarifPlace(p Pos) object {
	uri := url.URL{Path: path.Clean(p.File)}
	if path.IsAbs(p.File) {
		uri.Scheme = "file"
	}
	place := object{"artifactLocation": object{"uri": uri.String()}}
	if p.Line > 0 {
		place["region"] = object{"startLine": p.Line}
	}
	return place
}
