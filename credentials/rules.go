package credentials

import (
	"context"
	"slices"

	"github.com/levee/levee/storage"
)

// A Rule lets one principal act on a location and all below it.
type Rule struct {
	Principal Principal
	Location  storage.Location
	Action    Action
}

func (r Rule) allows(req Request) bool {
	return r.Principal == req.Principal && r.Location.Contains(req.Location) &&
		(r.Action == req.Action || r.Action == Write && req.Action == Read)
}

// Rules returns an Authorizer that grants store where a rule allows it, and
// refuses everything else.
func Rules(store storage.Store, rules ...Rule) Authorizer {
	rules = slices.Clone(rules)
	return AuthorizerFunc(func(_ context.Context, req Request) (Grant, error) {
		for _, rule := range rules {
			if rule.allows(req) {
				return Grant{Store: store, Bounds: rule.Location}, nil
			}
		}
		return Grant{}, &DeniedError{req, "no rule allows it"}
	})
}
