package chat

import (
	"slices"

	"github.com/go-faster/jx"
)

// Past these limits, a response's further fields are left out.
const (
	maxUnmodelledFields = 32
	maxUnmodelledBytes  = 64 << 10
)

// unmodelled keeps the latest value of each top-level field that a finish has no word for.
// Servers repeat them in every event, so it reuses its buffers.
type unmodelled []Field

func (u *unmodelled) read(d *jx.Decoder, key []byte) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	value, err := d.Raw()
	if err != nil || len(key)+len(value) > maxUnmodelledBytes {
		return err
	}
	for i := range *u {
		if field := &(*u)[i]; field.Name == string(key) {
			field.Value = append(field.Value[:0], value...)
			return nil
		}
	}
	if len(*u) < maxUnmodelledFields {
		*u = append(*u, Field{Name: string(key), Value: slices.Clone([]byte(value))})
	}
	return nil
}

// object returns the fields as JSON, or nil if there are none.
func (u *unmodelled) object() []byte {
	if len(*u) == 0 {
		return nil
	}
	var e jx.Encoder
	e.ObjStart()
	for _, field := range *u {
		e.FieldStart(field.Name)
		e.Raw(field.Value)
	}
	e.ObjEnd()
	return e.Bytes()
}
