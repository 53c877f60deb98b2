package bundle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/github/go-spdx/v2/spdxexp"

	"github.com/rules-pnacl/pnacl/internal/base/diag"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// ComponentConfig describes a library of the user's, of which the link knows only the name of its archive, or nothing.
type ComponentConfig struct {
	Name    string `yaml:"name" check:"line"`
	Version string `yaml:"version,omitempty" check:"line"`
	License string `yaml:"license,omitempty" check:"license"`
	Archive string `yaml:"archive,omitempty" check:"line"` // without one, every program holds it
}

// ParseComponent reads [ARCHIVE=]NAME[,VERSION[,LICENSE]].
func ParseComponent(text string) (ComponentConfig, error) {
	parts := append(strings.SplitN(text, ",", 3), "", "")
	c := ComponentConfig{Name: parts[0], Version: parts[1], License: strings.TrimSpace(parts[2])}
	if archive, name, found := strings.Cut(c.Name, "="); found {
		c.Archive, c.Name = archive, name
	}
	if c.Name == "" {
		return c, fmt.Errorf("the component %q has no name; give [ARCHIVE=]NAME[,VERSION[,LICENSE]]", text)
	}
	return c, cmp.Or(checkLine(text), checkLicense(c.License))
}

func checkLicense(expression string) error {
	valid, _ := spdxexp.ValidateLicensesWithOptions([]string{expression}, spdxexp.ValidateLicensesOptions{FailAllDocumentRefs: true})
	if expression != "" && !valid {
		return fmt.Errorf("the license %q is no SPDX expression, such as MIT, Zlib OR Apache-2.0, or LicenseRef-Ours", expression)
	}
	return nil
}

// A linked is a program or a library, with what it holds.
type linked struct {
	Entry
	abi        int
	components []abi.Component
}

// describeComponents puts what the user says in the place of the archives' names.
func describeComponents(programs []linked, described []ComponentConfig) error {
	var archives []string
	used := map[string]bool{"": true}
	for i, p := range programs {
		var all []abi.Component
		for _, c := range p.components {
			if used[c.Name] = true; c.License == "" {
				archives = append(archives, c.Name)
			}
			if !slices.ContainsFunc(described, func(d ComponentConfig) bool { return d.Archive == c.Name }) {
				all = append(all, c)
			}
		}
		for _, d := range described {
			if d.Archive == "" || slices.ContainsFunc(p.components, func(c abi.Component) bool { return c.Name == d.Archive }) {
				all = append(all, abi.Component{Name: d.Name, Version: d.Version, License: d.License})
			}
		}
		programs[i].components = abi.SortComponents(all)
	}
	for _, d := range described {
		if !used[d.Archive] {
			return diag.Errorf(diag.Pos{}, "the component %s names the archive %s, from which no program has any code", d.Name, d.Archive).
				Note("the archives are: %s", cmp.Or(strings.Join(slices.Compact(slices.Sorted(slices.Values(archives))), ", "), "none"))
		}
	}
	return nil
}
