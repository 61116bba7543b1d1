package gemini

import (
	"github.com/go-faster/jx"

	"github.com/llmhost/llmhost/sdk/llm"
)

// schemaField writes a JSON Schema, if there is one. Gemini ignores const, so each
// becomes an enum of one value.
func (e *encoder) schemaField(key string, schema []byte) {
	if len(schema) == 0 {
		return
	}
	e.Key(key)
	if err := e.schema(jx.DecodeBytes(schema)); err != nil {
		e.Refuse(llm.CodeInvalidRequest, "a schema cannot be read: %v", err)
	}
}

// schema copies a schema or a list of them.
func (e *encoder) schema(d *jx.Decoder) (err error) {
	switch d.Next() {
	case jx.Object:
		e.Object(nil, func() { err = e.keywords(d) })
	case jx.Array:
		e.Array(func() { err = d.Arr(e.schema) })
	default:
		err = e.literal(d)
	}
	return err
}

func (e *encoder) keywords(d *jx.Decoder) error {
	var constant, enum jx.Raw
	err := d.Obj(func(d *jx.Decoder, key string) (err error) {
		switch key {
		case "const":
			constant, err = d.Raw()
		case "enum":
			enum, err = d.Raw()
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			e.Key(key)
			err = e.namedSchemas(d)
		case "items", "prefixItems", "additionalProperties", "propertyNames", "contains", "anyOf", "oneOf", "allOf", "not", "if", "then", "else":
			e.Key(key)
			err = e.schema(d)
		default:
			e.Key(key)
			err = e.literal(d)
		}
		return err
	})
	if constant != nil {
		e.Key("enum").Array(func() { e.Raw(constant) })
	} else if enum != nil {
		e.Key("enum").Raw(enum)
	}
	return err
}

// namedSchemas copies an object whose keys are the user's names, not keywords.
func (e *encoder) namedSchemas(d *jx.Decoder) (err error) {
	if d.Next() != jx.Object {
		return e.literal(d)
	}
	e.Object(nil, func() {
		err = d.Obj(func(d *jx.Decoder, name string) error {
			e.Key(name)
			return e.schema(d)
		})
	})
	return err
}

func (e *encoder) literal(d *jx.Decoder) error {
	value, err := d.Raw()
	e.Raw(value)
	return err
}
