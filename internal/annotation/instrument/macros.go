package instrument

import (
	"slices"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation/acsl"
	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
)

// macros holds what follows the name in each definition. A predicate is a string to the preprocessor,
// so its macros are expanded here.
type macros map[string]string

func (m macros) apply(directive string) {
	verb, rest, _ := strings.Cut(directive, " ")
	end := strings.IndexAny(rest+" ", " (")
	if delete(m, rest[:end]); verb == "#define" {
		m[rest[:end]] = rest[end:]
	}
}

// An expansion bounds its work, since macros can double at each level.
type expansion struct {
	macros
	work int
}

func (m macros) expand(tokens []ctoken.Token) ([]ctoken.Token, *acsl.Error) {
	return (&expansion{macros: m}).all(tokens, nil)
}

// all gives each token that a macro makes the place of the macro's name.
func (x *expansion) all(tokens []ctoken.Token, active []string) (out []ctoken.Token, err *acsl.Error) {
	for len(tokens) > 0 {
		t := tokens[0]
		if x.work++; x.work > 16*acsl.MaxTokens || len(active) > acsl.MaxDepth {
			return nil, &acsl.Error{At: t.At, Message: "the annotation is too large, with its macros expanded", Hint: "split it into several"}
		}
		definition, isMacro := x.macros[t.Text]
		takesArguments := strings.HasPrefix(definition, "(")
		if tokens = tokens[1:]; !isMacro || slices.Contains(active, t.Text) || takesArguments && (len(tokens) == 0 || tokens[0].Text != "(") {
			out = append(out, t)
			continue
		}
		body := ctoken.Scan(" " + definition)
		body = body[:len(body)-1]
		var params, args [][]ctoken.Token
		if takesArguments {
			params, body = arguments(body)
			args, tokens = arguments(tokens)
		}
		if len(args) != len(params) || strings.Contains(definition, "...") {
			return nil, &acsl.Error{At: t.At, Message: "the macro " + t.Text + " does not take these arguments, or is variadic"}
		}
		for i := range body {
			body[i].At = t.At
		}
		if body, err = x.substitute(body, params, args, active); err == nil {
			body, err = x.all(body, append(slices.Clip(active), t.Text))
		}
		if out = append(out, body...); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// arguments cuts a list in parentheses at its commas. Without a closing one there is no list.
func arguments(tokens []ctoken.Token) (list [][]ctoken.Token, rest []ctoken.Token) {
	depth, start := 0, 1
	for i, t := range tokens {
		switch t.Text {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth == 1 && t.Text == "," || depth == 0 {
			list, start = append(list, tokens[start:i]), i+1
		}
		if depth == 0 {
			return list, tokens[i+1:]
		}
	}
	return nil, tokens
}

func (x *expansion) substitute(body []ctoken.Token, params, args [][]ctoken.Token, active []string) (out []ctoken.Token, err *acsl.Error) {
	for i, t := range body {
		joins, isJoined := i > 0 && body[i-1].Text == "##", i+1 < len(body) && body[i+1].Text == "##"
		piece := body[i : i+1]
		if p := slices.IndexFunc(params, func(p []ctoken.Token) bool { return spell(p) == t.Text }); p >= 0 {
			if piece = args[p]; !joins && !isJoined {
				if piece, err = x.all(piece, append(slices.Clip(active), "")); err != nil {
					return nil, err
				}
			}
		}
		if last := len(out) - 1; joins && last >= 0 && len(piece) > 0 {
			out[last].Text, piece = out[last].Text+piece[0].Text, piece[1:]
			out[last].Kind = ctoken.Scan(out[last].Text)[0].Kind
		}
		if t.Text != "##" {
			out = append(out, piece...)
		}
	}
	return out, nil
}
