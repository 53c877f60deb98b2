package bazel

// A test's test.xml: a case for each ISA, and then the cases that the program itself reported there.

import (
	"encoding/xml"
	"errors"
	"io"
	"os"
	"slices"
)

// A result is a test's run on one ISA, in the shape of a JUnit test case.
type result struct {
	Arch    string   `xml:"name,attr"`
	Label   string   `xml:"classname,attr"`
	Seconds float64  `xml:"time,attr"`
	Failure *failure `xml:"failure"`
	Stdout  string   `xml:"system-out"`

	suites []element
}

type failure struct {
	Message string `xml:"message,attr"`
}

// An element keeps all that a framework wrote. JUnit's format has no text between elements.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []element  `xml:",any"`
}

const largestReport = 256 << 20

// readSuites reads a program's own report, if it wrote one.
func readSuites(path string) ([]element, error) {
	if !isRegular(path) {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return parseSuites(io.LimitReader(file, largestReport))
}

func parseSuites(report io.Reader) ([]element, error) {
	var top element
	if err := xml.NewDecoder(report).Decode(&top); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if top.XMLName.Local == "testsuite" {
		return []element{top}, nil
	}
	return slices.DeleteFunc(top.Children, func(e element) bool { return e.XMLName.Local != "testsuite" }), nil
}

// relabel appends suffix to the names of suites and classes, so that each ISA's cases are told apart.
func (e *element) relabel(suffix string) {
	for i, attr := range e.Attrs {
		if name := e.XMLName.Local + "/" + attr.Name.Local; name == "testsuite/name" || name == "testcase/classname" {
			e.Attrs[i].Value += suffix
		}
	}
	if len(e.Children) > 0 {
		e.Text = "" // the old indentation
	}
	for i := range e.Children {
		e.Children[i].relabel(suffix)
	}
}

func (p *Plan) writeJUnit(path string, results []result, failures int) error {
	if path == "" {
		return nil
	}
	type suite struct {
		Name     string   `xml:"name,attr"`
		Tests    int      `xml:"tests,attr"`
		Failures int      `xml:"failures,attr"`
		Cases    []result `xml:"testcase"`
	}
	suites := []any{suite{p.Label, len(results), failures, results}}
	for _, r := range results {
		suffix := ""
		if len(results) > 1 {
			suffix = " (" + r.Arch + ")"
		}
		for _, own := range r.suites {
			own.relabel(suffix)
			suites = append(suites, own)
		}
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suites  []any    `xml:"testsuite"`
	}{Suites: suites}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append([]byte(xml.Header), text...), 0o666)
}
