// Package endpoint turns the network grants that users write into those that the runtime reads, which knows no name
// but localhost.
package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

var hostName = lazy.MustCompile(`^[A-Za-z0-9_][-.\w]{0,253}$`)

// numeric matches what only looks like a name, and some resolvers would take for an address, as 127.1 or 0x7f000001.
var numeric = lazy.MustCompile(`(?i)(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

// Resolve returns the value of PNACL_CONNECT or PNACL_LISTEN. A grant is HOST:PORT or NAME=HOST:PORT, where
// either HOST or PORT may be *. Names are looked up now, and the program finds them with the same addresses.
func Resolve(ctx context.Context, grants []string) (string, error) {
	var entries []string
	for _, grant := range grants {
		resolved, err := resolve(ctx, grant)
		if err != nil {
			return "", fmt.Errorf("cannot grant the address %q: %w", grant, err)
		}
		entries = append(entries, resolved...)
	}
	return strings.Join(entries, ","), nil
}

func resolve(ctx context.Context, grant string) (entries []string, err error) {
	name, place, named := strings.Cut(grant, "=")
	if !named {
		name, place = "", grant
	}
	host, port, err := net.SplitHostPort(place)
	if err != nil || host == "" || named && (!hostName.MatchString(name) || host == "*") {
		return nil, errors.New("write HOST:PORT, as in localhost:8080, [::1]:80 or *:443")
	}
	if number, err := strconv.ParseUint(port, 10, 16); err == nil {
		port = strconv.FormatUint(number, 10)
	} else if port != "*" {
		return nil, errors.New("the port is a number up to 65535, or * for any")
	}
	addresses := []string{strings.ToLower(host)}
	switch address, err := netip.ParseAddr(host); {
	case host == "*" || strings.EqualFold(host, "localhost") || err == nil && address.Zone() == "":
	case !hostName.MatchString(host) || numeric.MatchString(host):
		return nil, errors.New("the host is a name, an IP address without a zone, or * for any")
	default:
		if addresses, err = net.DefaultResolver.LookupHost(ctx, host); err != nil {
			return nil, err
		}
		if !named {
			name = host
		}
	}
	if name != "" {
		name += "="
	}
	for _, address := range addresses {
		if !strings.Contains(address, "%") {
			entries = append(entries, name+net.JoinHostPort(address, port))
		}
	}
	return entries, nil
}
