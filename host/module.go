package host

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
)

// A Module is a library's machine code for this ISA. Its instances share one copy of the code.
type Module struct {
	bytes            []byte // the image, as it was validated, and its lines
	exports, imports []string

	mu        sync.Mutex
	image     uintptr // the runtime's copy, once an instance has run in this process
	instances int
	closed    bool
}

// Load takes a module, as `pnacl translate` writes one for a library pexe, and validates its machine code. So the module
// may come from anyone.
func Load(module []byte) (*Module, error) {
	described, err := nexe.ReadModule(module)
	if err != nil {
		return nil, fmt.Errorf("pnacl: %w", err)
	}
	if described.Target.GOARCH != runtime.GOARCH {
		return nil, fmt.Errorf("pnacl: the module is for %s, and this program runs on %s: translate the pexe for this ISA",
			described.Target.Name, runtime.GOARCH)
	}
	return &Module{bytes: described.Loadable(), exports: namesOf(described.Interface.Exports), imports: namesOf(described.Interface.Imports)}, nil
}

func namesOf(symbols []cdecl.Symbol) []string {
	names := make([]string, len(symbols))
	for i, s := range symbols {
		names[i] = s.Name
	}
	return names
}

// An Export is the number of a function or variable in a library's interface.
type Export uint32

// Export finds an export by its C name.
func (m *Module) Export(name string) (Export, error) {
	i := slices.Index(m.exports, name)
	if i < 0 {
		return 0, fmt.Errorf("pnacl: the library does not export %s", name)
	}
	return Export(i), nil
}

// Close frees the module's code, once the last of its instances is closed.
func (m *Module) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.unloadIfUnused()
	return nil
}

// retain counts an instance. One in this process needs the code mapped.
func (m *Module) retain(inProcess bool) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return ErrClosed
	}
	if inProcess && m.image == 0 {
		if m.image, err = loadImage(m.bytes); err != nil {
			return err
		}
	}
	m.instances++
	return nil
}

func (m *Module) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.instances--
	m.unloadIfUnused()
}

func (m *Module) unloadIfUnused() {
	if m.closed && m.instances == 0 && m.image != 0 {
		unloadImage(m.image)
		m.image = 0
	}
}

// importedFunctions lists what the options supply, in the order of the library's pointers to them.
func (m *Module) importedFunctions(c *config) (functions []hostFunction, err error) {
	for _, name := range m.imports {
		f := c.imports[name]
		if f.run == nil {
			err = errors.Join(err, fmt.Errorf("pnacl: the library imports %s, and no option supplies it", name))
		}
		functions = append(functions, f)
	}
	for name := range c.imports {
		if !slices.Contains(m.imports, name) {
			return nil, fmt.Errorf("pnacl: an option supplies %s, which the library does not import", name)
		}
	}
	return functions, err
}
