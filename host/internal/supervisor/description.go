package supervisor

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

// descriptionCache spares a short-lived host from starting plugins just to ask what they are.
// Losing it costs only time, so its errors are ignored.
type descriptionCache struct{ dir string }

type cachedDescription struct {
	Identity string
	// Description is nil for a file that did not start.
	Description *Description
}

func newDescriptionCache(stateDir string) descriptionCache {
	return descriptionCache{filepath.Join(stateDir, "cache", "descriptions")}
}

func (c descriptionCache) path(f file) string {
	return filepath.Join(c.dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(f.path))))
}

func (c descriptionCache) load(f file) (d *Description, failed bool) {
	var cached cachedDescription
	data, err := os.ReadFile(c.path(f))
	if err != nil || json.Unmarshal(data, &cached) != nil || cached.Identity != f.identity {
		return nil, false
	}
	return cached.Description, cached.Description == nil
}

// store needs no lock: a reader that meets half a file finds no valid JSON.
func (c descriptionCache) store(f file, d *Description) {
	if data, err := json.Marshal(cachedDescription{f.identity, d}); err == nil && os.MkdirAll(c.dir, 0o700) == nil {
		_ = os.WriteFile(c.path(f), data, 0o600)
	}
}
