package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// ConfigName is the file that describes a release.
const ConfigName = "pnacl.yaml"

// Config says what goes into a bundle. It is pnacl.yaml, and the flags of "pnacl bundle".
type Config struct {
	Format       int               `yaml:"format,omitempty"`
	Name         string            `yaml:"name,omitempty" check:"name"`
	Version      string            `yaml:"version,omitempty" check:"line"`
	Programs     []ProgramConfig   `yaml:"programs,omitempty"`
	Data         []DataConfig      `yaml:"data,omitempty"`
	ISAs         []string          `yaml:"isas,omitempty" check:"target"`
	Variants     []string          `yaml:"variants,omitempty" check:"target"`
	Optimization int               `yaml:"optimization,omitempty" check:"level"`
	Hardening    string            `yaml:"hardening,omitempty" check:"hardening"`
	SplitDebug   bool              `yaml:"split_debug,omitempty"`
	DebugOutput  string            `yaml:"debug_output,omitempty"`
	Components   []ComponentConfig `yaml:"components,omitempty"`
	Notices      []string          `yaml:"notices,omitempty"`
	LibcNotices  bool              `yaml:"libc_notices,omitempty"`
	WebOptions   `yaml:",inline"`
}

// ProgramConfig is a pexe, and its name in the bundle if that is not the file's.
type ProgramConfig struct {
	Name string `yaml:"name,omitempty" check:"name"`
	Pexe string `yaml:"pexe"`
}

// DataConfig is a file or folder, and its path among the data if that is not its name.
type DataConfig struct {
	From string `yaml:"from"`
	To   string `yaml:"to,omitempty"`
	// Globbed says that a pattern may have found From, which so does not count as named.
	Globbed bool `yaml:"-"`
}

// UnmarshalYAML lets a path stand for the whole entry.
func (p *ProgramConfig) UnmarshalYAML(n *yaml.Node) error {
	type longForm ProgramConfig
	if n.Kind == yaml.ScalarNode {
		return n.Decode(&p.Pexe)
	}
	return n.Decode((*longForm)(p))
}

// UnmarshalYAML lets a path stand for the whole entry.
func (d *DataConfig) UnmarshalYAML(n *yaml.Node) error {
	type longForm DataConfig
	if n.Kind == yaml.ScalarNode {
		return n.Decode(&d.From)
	}
	return n.Decode((*longForm)(d))
}

// Load sets what the file at path sets. Its paths are relative to its folder.
func (c *Config) Load(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := decodeStrictly(path, text, Format, c); err != nil {
		return err
	}
	resolve := func(name *string) {
		if !filepath.IsAbs(*name) {
			*name = filepath.Join(filepath.Dir(path), *name)
		}
	}
	for i := range c.Programs {
		resolve(&c.Programs[i].Pexe)
	}
	for i := range c.Data {
		resolve(&c.Data[i].From)
	}
	for _, dir := range []*string{&c.DebugOutput, &c.Page} {
		if *dir != "" {
			resolve(dir)
		}
	}
	for i := range c.Notices {
		resolve(&c.Notices[i])
	}
	return nil
}

func (p ProgramConfig) name() string {
	return cmp.Or(p.Name, strings.TrimSuffix(filepath.Base(p.Pexe), ".pexe"))
}

func (c *Config) name() string { return cmp.Or(c.Name, c.Programs[0].name()) }

// check applies the file's rules to what flags have set.
func (c *Config) check() error {
	if len(c.Programs) == 0 {
		return errors.New("no program to bundle: name a pexe, or list it under programs in " + ConfigName)
	}
	sources := map[string]string{}
	for _, p := range c.Programs {
		if err := checkName(p.name()); err != nil {
			return err
		}
		if other, taken := sources[p.name()]; taken {
			return fmt.Errorf("%s and %s would both be named %s; name one as in other=%[2]s", other, p.Pexe, p.name())
		}
		sources[p.name()] = p.Pexe
	}
	return cmp.Or(checkName(c.name()), checkLine(c.Version), checkLevel(strconv.Itoa(c.Optimization)), checkHardening(c.Hardening))
}

// requireHardening keeps a pexe from a weaker link out of a release. Only the link can harden one.
func (c *Config) requireHardening(programs []linked) error {
	if c.Hardening == "" {
		return nil
	}
	for i, p := range programs {
		if p.Hardening != "" && p.Hardening != c.Hardening {
			return fmt.Errorf("%s was linked with -fsecret=%s, but the bundle's hardening is %s; link it with -fsecret=%[3]s", c.Programs[i].Pexe, p.Hardening, c.Hardening)
		}
	}
	if !slices.ContainsFunc(programs, func(p linked) bool { return p.Hardening != "" }) {
		return fmt.Errorf(`the bundle's hardening is %s, but no program has a secret; mark one with \secret(), or drop the setting`, c.Hardening)
	}
	return nil
}

func (c *Config) targets() ([]*isa.Target, error) {
	if len(c.ISAs) == 0 {
		return lookupTargets(slices.Concat(isa.Names(), c.Variants))
	}
	return lookupTargets(slices.Concat(c.ISAs, c.Variants))
}

func lookupTargets(names []string) ([]*isa.Target, error) {
	var targets []*isa.Target
	for _, name := range names {
		t, err := isa.Lookup(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	return targets, nil
}

// rank orders nexes, so that a bundle does not depend on the order in which they were asked for.
// Unknown targets come first.
func rank(label string) int {
	return slices.IndexFunc(isa.Named(), func(t *isa.Target) bool { return t.Label() == label })
}
