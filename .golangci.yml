version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - godox
    - misspell
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        # A failed write to the terminal has nowhere to be reported.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # These return their receivers.
        - (*github.com/rules-pnacl/pnacl/internal/base/diag.Error).Note
        - (*github.com/rules-pnacl/pnacl/internal/base/diag.Error).NoteAt
        - (*github.com/rules-pnacl/pnacl/internal/annotation/acsl.Error).hint
    misspell:
      ignore-rules: [alse, rela] # of the predicates' \false, and ELF's relocations
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  timeout: 20m
  build-tags: [large]
