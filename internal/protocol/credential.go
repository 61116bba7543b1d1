package protocol

import (
	"time"

	pb "github.com/llmhost/llmhost/proto/llmhost/v1"
	"github.com/llmhost/llmhost/sdk/llm"
)

// CredentialToProto converts a credential. One without a secret is absent.
func CredentialToProto(c llm.Credential) *pb.Credential {
	if c.Secret == "" {
		return nil
	}
	p := &pb.Credential{Id: Text(c.ID), Secret: c.Secret, Fields: c.Fields}
	if !c.Expires.IsZero() {
		p.ExpiresUnixMs = c.Expires.UnixMilli()
	}
	return p
}

// CredentialFromProto converts a credential.
func CredentialFromProto(p *pb.Credential) llm.Credential {
	c := llm.Credential{ID: p.GetId(), Secret: p.GetSecret(), Fields: p.GetFields()}
	if ms := p.GetExpiresUnixMs(); ms != 0 {
		c.Expires = time.UnixMilli(ms)
	}
	return c
}
