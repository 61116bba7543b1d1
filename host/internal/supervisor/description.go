package supervisor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/llmhost/llmhost/internal/protocol"
	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
)

// Description is what a plugin says about itself.
type Description struct {
	Name     string
	Version  string
	Adapter  bool
	Recovery bool
	Offers   []Offer
}

// Offer is a route that a plugin brings along.
type Offer struct {
	Route        string
	KeyEnv       string
	DefaultModel string
	BaseURL      string
	OptIn        bool
}

func descriptionFromProto(p *pb.DescribeResponse) (*Description, error) {
	d := &Description{
		Name:     p.GetName(),
		Version:  p.GetVersion(),
		Adapter:  slices.Contains(p.GetRoles(), pb.PluginRole_PLUGIN_ROLE_ADAPTER),
		Recovery: slices.Contains(p.GetRoles(), pb.PluginRole_PLUGIN_ROLE_RECOVERY),
		Offers: protocol.Each(p.GetOffers(), func(o *pb.Offer) Offer {
			return Offer{Route: o.GetRoute(), KeyEnv: o.GetKeyEnv(), DefaultModel: o.GetDefaultModel(), BaseURL: o.GetBaseUrl(), OptIn: o.GetOptIn()}
		}),
	}
	if !d.Adapter && !d.Recovery {
		return nil, errors.New("describes no role")
	}
	for _, o := range d.Offers {
		if !d.Adapter || o.Route == "" || strings.Contains(o.Route, "/") {
			return nil, fmt.Errorf("offers the route %q: that takes the adapter role, and a name without a slash", o.Route)
		}
	}
	return d, nil
}

// offer looks a route up. A nil description offers nothing.
func (d *Description) offer(route string) (Offer, bool) {
	if d != nil {
		if i := slices.IndexFunc(d.Offers, func(o Offer) bool { return o.Route == route }); i >= 0 {
			return d.Offers[i], true
		}
	}
	return Offer{}, false
}
