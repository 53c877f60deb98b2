package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/bind"
	"github.com/rules-pnacl/pnacl/internal/run/bundle"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/cdecl"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/wasm"
	"github.com/rules-pnacl/pnacl/translator"
)

// readPexeToBind returns the library, and the licences that its bindings must carry.
func (s *session) readPexeToBind(ctx context.Context, o *bindOptions, input string, targets []*isa.Target) (*bind.Library, map[string][]byte, error) {
	library, err := o.newLibrary(cli.WithSuffix(filepath.Base(input), ""))
	if err = cmp.Or(o.bundled.refuse(input), err); err != nil {
		return nil, nil, err
	}
	pexe, err := s.ReadInput(input)
	if err != nil {
		return nil, nil, err
	}
	module, err := abi.ReadPexe(pexe)
	if err == nil {
		library.Interface, err = abi.InterfaceOf(module)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", input, err)
	}
	notices, err := s.readNotices(ctx, nil, abi.Components(module), o.notices)
	if err != nil {
		return nil, nil, err
	}
	modules, err := s.translateLibrary(ctx, o, input, pexe, targets)
	if err != nil {
		return nil, nil, err
	}
	return library, notices, addModules(library, input, targets, modules)
}

func (s *session) translateLibrary(ctx context.Context, o *bindOptions, input string, pexe []byte, targets []*isa.Target) ([][]byte, error) {
	given := map[string][]byte{}
	for _, file := range o.modules {
		module, err := s.ReadInput(file)
		if err != nil {
			return nil, err
		}
		if wasm.Is(module) {
			_, target, err := bundle.ValidWasm(ctx, module)
			if err == nil && target.WasmThreads {
				err = errors.New("it is a module for wasm32-threads, and bindings need one for wasm32")
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			given[target.Name] = module
			continue
		}
		target, err := nexe.TargetOf(module)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		given[target.Name] = module
	}
	modules := make([][]byte, len(targets))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.Jobs)
	for i, target := range targets {
		group.Go(func() (err error) {
			if modules[i] = given[target.Name]; modules[i] == nil {
				modules[i], err = s.Translate(ctx, pexe, translator.Config{Arch: target.Label(), OptLevel: o.optLevel, Name: input})
			}
			return err
		})
	}
	return modules, group.Wait()
}

func (s *session) readBundleToBind(ctx context.Context, o *bindOptions, input string, targets []*isa.Target) (*bind.Library, map[string][]byte, error) {
	bundled, err := s.openLibrary(ctx, &o.bundled, input, launch.LibraryRequest{Targets: targets, Notices: true})
	if err != nil {
		return nil, nil, err
	}
	library, err := o.newLibrary(bundled.Name)
	if err != nil {
		return nil, nil, err
	}
	if bundled.HasData {
		s.Logf("pnacl: warning: bindings do not hold the bundle's data; have the host grant that folder as /data")
	}
	notices, err := s.readNotices(ctx, bundled.Notices, nil, o.notices)
	return library, notices, cmp.Or(err, addModules(library, launch.Describe(input), targets, bundled.Modules))
}

func (o *bindOptions) newLibrary(defaultName string) (*bind.Library, error) {
	name := cmp.Or(o.name, defaultName)
	if err := bindLanguages[o.language].checkName(name); err != nil {
		return nil, fmt.Errorf("%w; choose a name with --package", err)
	}
	return &bind.Library{Name: name}, nil
}

// addModules makes sure that one set of bindings fits all the modules.
func addModules(library *bind.Library, input string, targets []*isa.Target, modules [][]byte) error {
	for i, target := range targets {
		declared, image, err := readModule(target, modules[i])
		if err != nil {
			return fmt.Errorf("%s: for %s: %w", input, target.Label(), err)
		}
		if library.Interface = cmp.Or(library.Interface, declared); !reflect.DeepEqual(library.Interface, declared) {
			return fmt.Errorf("%s: the module for %s is of another library; translate the pexe again", input, target.Label())
		}
		library.Modules = append(library.Modules, bind.Module{Target: target, Bytes: modules[i], Image: image})
	}
	return library.Interface.Validate()
}

// readModule validates machine code. WebAssembly is left to the engine that runs it, and has no image.
func readModule(target *isa.Target, file []byte) (_ *cdecl.Interface, image []byte, _ error) {
	if !target.IsWasm() {
		module, err := nexe.ReadModule(file)
		if err != nil {
			return nil, nil, err
		}
		return module.Interface, module.Loadable(), nil
	}
	module, err := wasm.Open(file)
	if err != nil {
		return nil, nil, err
	}
	if !module.IsLibrary() {
		return nil, nil, errors.New("it is not a library; link it with --library")
	}
	declared, err := cdecl.Parse(module.Custom(wasm.InterfaceSection))
	return declared, nil, err
}

// readNotices adds the user's licence files to those of a bundle, or else to those of libc and the components.
func (s *session) readNotices(ctx context.Context, notices map[string][]byte, components []abi.Component, files []string) (_ map[string][]byte, err error) {
	if len(notices) == 0 {
		if files, err = s.listNotices(ctx, true, components, files); err != nil {
			return nil, err
		}
		notices = map[string][]byte{}
	}
	for _, file := range files {
		name := filepath.Base(file)
		if _, taken := notices[name]; taken {
			return nil, fmt.Errorf("two notices would both be licenses/%s; give one another name", name)
		}
		if notices[name], err = s.ReadInput(file); err != nil {
			return nil, err
		}
	}
	return notices, nil
}
